"""The ways in which a program can depend on one kind of Spectrum, each with its check."""
