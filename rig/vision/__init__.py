"""From a video frame to a Screen."""

import cv2
from threadpoolctl import threadpool_limits

# The arrays here are so small that extra threads only wait for each other, spinning. On a busy
# host, such as one with several benches, that makes a frame cost up to five times as much.
cv2.setNumThreads(1)
threadpool_limits(1, user_api="blas")
