"""Finds the notes in samples, and compares a sound with a recording. No devices."""
