"""The host's end of real wires: the wall clock, serial ports, the adapter, video and sound."""
