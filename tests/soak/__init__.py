"""`make soak`: a long test that the rig finds real faults and raises no false alarms."""
