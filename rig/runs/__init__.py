"""Whole jobs, from opening a bench to a finished run folder."""
