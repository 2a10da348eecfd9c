"""Real time."""

import time


class WallClock:
    """A Clock that counts from when it was made, and that setting the date does not disturb."""

    def __init__(self) -> None:
        self._origin_s = time.monotonic()

    def now_s(self) -> float:
        return time.monotonic() - self._origin_s

    def sleep(self, seconds: float) -> None:
        time.sleep(max(0.0, seconds))
