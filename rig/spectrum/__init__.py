"""Facts about the ZX Spectrum: its keys, memory, timing and ROMs. No devices."""
