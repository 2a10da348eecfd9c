"""A real sound input: a sound card, or a stream or a file that PyAV decodes.

A thread drains the source, and keeps the last minute of it. Samples are made at an even rate but
read in bursts, so they are dated by counting from the piece that was read with the least delay.
If no later piece is read as promptly, samples have been lost.
"""

from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rig.drivers.alsa import SoundCard
from rig.drivers.devices import is_url, public_name
from rig.drivers.drain import GRACE_S, OPEN_DEADLINE_S, READ_DEADLINE_S, Drain
from rig.drivers.settings import is_sound_file
from rig.errors import BenchFault
from rig.wires.boundary import LONGEST_SOUND_S, SAMPLE_HZ, Clock, Samples

if TYPE_CHECKING:
    from av import AudioFrame

_RUN_UP_S = 0.5
"""Pieces that were read up to this long before a stretch of sound help to date it."""
_UNEVEN_S = 0.02
"""The most by which the delays of promptly read pieces may differ."""
_CLOCK_ERROR = 0.0003
"""A sound card's crystal may run this much faster or slower than the host's."""

_PROMPT = {"probesize": "32", "analyzeduration": "1", "max_probe_packets": "1"}
"""FFmpeg would otherwise listen for seconds, to be sure of the format."""


class _Piece(NamedTuple):
    read_s: float
    end: int
    """The number of samples so far, its own included."""
    samples: Samples

    @property
    def origin_s(self) -> float:
        """When the first sample of all came, if this piece was read at once."""
        return self.read_s - self.end / SAMPLE_HZ


class DrainedAudio:
    """An AudioInput that a Drain fills."""

    def __init__(
        self,
        name: str,
        source: Callable[[], Generator[Samples, None, None]],
        clock: Clock,
        read_deadline_s: float = READ_DEADLINE_S + GRACE_S,
    ) -> None:
        self._name = name
        self._clock = clock
        self._read_deadline_s = read_deadline_s
        self._pieces: deque[_Piece] = deque()
        ended = f"The sound from {name} has ended."
        self._drain = drain = Drain(name, self._dated(source), self._keep, ended)
        with drain.changed:
            drain.changed.wait_for(lambda: self._pieces or drain.failure, OPEN_DEADLINE_S + GRACE_S)
            if not self._pieces:
                drain.close(within_s=0)
                raise drain.failure or self._stopped()

    def samples(self, start_s: float, end_s: float) -> Samples:
        self._clock.sleep(end_s - self._clock.now_s())
        with self._drain.changed:
            self._drain.changed.wait_for(
                lambda: self._first_of(start_s, end_s) is not None or self._drain.failure,
                self._read_deadline_s,
            )
            first, pieces = self._first_of(start_s, end_s), list(self._pieces)
        if first is None:
            has_gone_on = pieces[-1].read_s > end_s
            raise self._drain.failure or (self._lossy() if has_gone_on else self._stopped())
        pieces = [piece for piece in pieces if piece.end > first]
        skipped = max(first - (pieces[0].end - len(pieces[0].samples)), 0)
        whole = np.concatenate([piece.samples for piece in pieces])
        return whole[skipped : skipped + round((end_s - start_s) * SAMPLE_HZ)]

    def close(self) -> None:
        self._drain.close(GRACE_S)

    def _first_of(self, start_s: float, end_s: float) -> int | None:
        """The number of a stretch's first sample, once all of it has come with none lost."""
        pieces = [piece for piece in self._pieces if piece.read_s >= start_s - _RUN_UP_S]
        later = [piece.origin_s for piece in pieces if piece.read_s >= end_s]
        if not later:
            return None
        origin_s = min(piece.origin_s for piece in pieces)
        has_come = pieces[-1].end > (end_s - origin_s) * SAMPLE_HZ
        is_whole = min(later) - origin_s <= _UNEVEN_S + _CLOCK_ERROR * (end_s - start_s)
        return round((start_s - origin_s) * SAMPLE_HZ) if has_come and is_whole else None

    def _dated(
        self, source: Callable[[], Generator[Samples, None, None]]
    ) -> Generator[_Piece, None, None]:
        count = 0
        with closing(source()) as sound:
            for samples in sound:
                count += len(samples)
                yield _Piece(self._clock.now_s(), count, samples)

    def _keep(self, piece: _Piece) -> None:
        self._pieces.append(piece)
        while self._pieces[0].end < piece.end - LONGEST_SOUND_S * SAMPLE_HZ:
            self._pieces.popleft()

    def _stopped(self) -> BenchFault:
        return BenchFault(f"No sound comes from {self._name}. Check its USB lead, or its server.")

    def _lossy(self) -> BenchFault:
        return BenchFault(
            f"Some of the sound from {self._name} was lost. Check that this computer is not "
            "overloaded."
        )


def open_audio(device: str, clock: Clock) -> DrainedAudio:
    return DrainedAudio(_name_of(device), lambda: read_sound(device, clock), clock)


def _name_of(device: str) -> str:
    return f"{public_name(device)} (audio.device)"


def read_sound(device: str, clock: Clock) -> Generator[Samples, None, None]:
    """A device's sound, in pieces as they come. A file is played once, at its own speed."""
    import av  # It takes a tenth of a second, which a bench without sound should not pay.

    resampler, played_s = av.AudioResampler("flt", "mono", SAMPLE_HZ), None
    read_frames = _decoded if is_url(device) or is_sound_file(device) else _recorded
    try:
        with closing(read_frames(device)) as frames:
            for frame in frames:
                for piece in resampler.resample(frame):
                    if is_sound_file(device):
                        played_s = (played_s or clock.now_s()) + piece.samples / SAMPLE_HZ
                        clock.sleep(played_s - clock.now_s())
                    yield np.array(piece.to_ndarray()[0], np.float32)
    except av.FFmpegError as error:
        raise BenchFault(
            f"No sound comes from {_name_of(device)}: {error.strerror}. Check it."
        ) from None


def _decoded(device: str) -> Generator["AudioFrame", None, None]:
    """The sound of a stream or a file."""
    import av

    options, deadlines_s = _PROMPT if is_url(device) else {}, (OPEN_DEADLINE_S, READ_DEADLINE_S)
    with av.open(device, "r", options=options, timeout=deadlines_s) as container:
        if not container.streams.audio:
            raise BenchFault(f"There is no sound in {_name_of(device)}.")
        yield from container.decode(audio=0)


def _recorded(device: str) -> Generator["AudioFrame", None, None]:
    """The sound of a card's first two channels, or of its only one."""
    import av

    with closing(SoundCard(device)) as card:
        layout = "mono" if card.channels == 1 else "stereo"
        while True:
            samples = card.read(READ_DEADLINE_S)[:, :2]
            frame = av.AudioFrame.from_ndarray(samples.ravel()[None], "s16", layout)
            frame.sample_rate = card.sample_hz
            yield frame
