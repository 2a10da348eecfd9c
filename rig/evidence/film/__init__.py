"""A run's film: its screens, keys and steps, frame by frame."""
