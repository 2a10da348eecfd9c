"""A Spectrum as its connectors show it: keys, EAR, reset and power in; picture and serial out."""

from rig.virtual.machine.machine import Machine

__all__ = ["Machine"]
