"""Facts and formats of the ZX Spectrum. No devices."""
