"""A test's steps, the session that runs and repeats them, blame, and setting up a run."""
