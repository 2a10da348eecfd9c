"""A virtual bench in real time, behind ptys and an MJPEG stream."""
