"""The adapter at the far end: a twin of its firmware, and what its pins are wired to."""
