"""A Spectrum at its connectors: keys, EAR, reset and power in; picture, sound and serial out."""
