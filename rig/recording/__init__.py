"""`rig record`: play a program in a browser, and keep what was done and seen as a test."""
