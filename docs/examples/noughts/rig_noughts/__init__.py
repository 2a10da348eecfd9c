"""Noughts and crosses, as a game for spectrum-rig."""
