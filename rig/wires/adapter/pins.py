"""How the adapter is wired to the Spectrum. docs/hardware.md has the whole table."""

KB2_PIN = (6, 3, 2, 1, 4, 5, 7, 8)
"""By half-row: the connector is not in address order. KB2's pin n goes to the chip's X(n-1).

Column `bit` is KB1's pin bit+1, and the chip's Y(bit).
"""
