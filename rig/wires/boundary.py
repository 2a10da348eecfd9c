"""All that the host is handed, on any bench: a clock, serial ports, a camera and sound."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Image: TypeAlias = NDArray[np.uint8]
"""Height x width x 3, in OpenCV's order: blue, green, red."""
Samples: TypeAlias = NDArray[np.float32]
"""One channel of sound at SAMPLE_HZ. Full scale is -1 to 1."""
SAMPLE_HZ = 48_000
LONGEST_SOUND_S = 65.0
"""How much of the past an AudioInput keeps."""


class Clock(Protocol):
    """The bench's time. All waiting goes through it, so a virtual run need not be real time."""

    def now_s(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...


class ChoreClock(Clock, Protocol):
    """The Clock of a bench with wires, whose drivers have work to do meanwhile."""

    def repeating(self, period_s: float, chore: Callable[[], None]) -> AbstractContextManager[None]:
        """Do a chore every so often, whatever the host is doing. It must not wait or raise."""
        ...


class Port(Protocol):
    """The part of a pyserial port that the host uses. A dead port raises BenchFault."""

    timeout: float | None
    """Seconds that `read` waits before it returns short."""
    baudrate: int

    @property
    def in_waiting(self) -> int: ...

    def read(self, size: int = 1, /) -> bytes: ...

    def write(self, data: bytes, /) -> int | None: ...

    def reset_input_buffer(self) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture from the grabber. Nobody writes to `image`."""

    image: Image
    arrived_s: float
    """When it reached the host. What it shows is older, by the video's latency."""


class PastFrames(Protocol):
    def since(self, time_s: float) -> Iterator[Frame]:
        """The frame that was showing at a time, and those that came later."""
        ...


class Camera(Protocol):
    def frame(self, after_s: float) -> Frame:
        """The newest frame that arrived later than `after_s`, waiting for one if need be.

        Raises BenchFault when the video stops.
        """
        ...

    def frames(self, after_s: float, until_s: float) -> Iterator[Frame]:
        """Every frame that arrives between two times to come, however slowly they are taken.

        Raises BenchFault when the video stops, or too many are waiting.
        """
        ...

    def keeping(self, seconds: float) -> AbstractContextManager[PastFrames]:
        """Keep the last so many seconds of a block's frames, to be asked for once it has ended.

        It takes none of the host's time, and leaves out frames that show nothing new.
        """
        ...

    def close(self) -> None: ...


class AudioInput(Protocol):
    def samples(self, start_s: float, end_s: float) -> Samples:
        """The sound that reached the host between two times, waiting for it if need be.

        Raises BenchFault if the input stops, or loses some of it.
        """
        ...

    def close(self) -> None: ...
