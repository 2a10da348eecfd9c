"""`make soak`: the long proof that the rig misses nothing and cries no wolf."""
