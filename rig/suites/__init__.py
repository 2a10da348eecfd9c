"""Many tests on one bench or many: `rig regress`, `rig diff`, and the runs of the pytest plugin."""
