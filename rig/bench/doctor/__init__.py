"""Checks a bench in the order in which it is brought up, and names the likely wire or setting."""

from rig.bench.doctor.examination import examine, examine_wires
from rig.bench.doctor.results import Check, Diagnosis, Status

__all__ = ["Check", "Diagnosis", "Status", "examine", "examine_wires"]
