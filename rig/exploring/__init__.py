"""`rig explore`: plays a program by itself, to find its crashes and what hardware it depends on."""
