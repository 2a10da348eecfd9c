"""The far end of the wires, simulated: the machines, the adapter and the video."""
