"""Checks a bench in the order in which it is brought up, and names the likely wire or setting."""
