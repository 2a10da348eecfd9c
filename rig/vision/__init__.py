"""From a video frame to a Screen."""

import numpy  # noqa: F401  (its BLAS must be loaded before it can be limited)
from threadpoolctl import threadpool_limits

# The matrices here are so small that BLAS's threads only wait for each other, spinning. On a busy
# host, such as one with several benches, that made a frame cost five times as much.
threadpool_limits(1, user_api="blas")
