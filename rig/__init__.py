"""A hardware-in-the-loop test rig for real and FPGA ZX Spectrums."""
