"""What a Spectrum shows: the Screen, its text and sprites, and the ways to compare two."""
