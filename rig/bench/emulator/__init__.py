"""Benches with no wires: the rig's own machine, or anyone's emulator."""
