"""The host's end of the wires. The same code runs on every bench."""
