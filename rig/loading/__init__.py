"""Gets a snapshot into the machine: a boot starts the receiver, and a link carries the rest."""
