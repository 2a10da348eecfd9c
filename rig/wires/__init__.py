"""What both ends of the wires agree on. The host and the virtual far end share nothing else."""
