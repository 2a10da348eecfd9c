"""Tapes: their signal, and loading them in the host's own emulator."""
