"""A wired bench's picture: calibrating it, reading it and proving it healthy."""
