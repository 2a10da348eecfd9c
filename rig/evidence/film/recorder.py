"""Follows a test as it runs, at next to no cost, so that its film can be made afterwards."""

import base64
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from rig.bench.bench import Bench, Footage
from rig.evidence.film.film import Chunk, Film, FilmPress, FilmStep, Take
from rig.evidence.film.packing import HEIGHT, WIDTH, pack
from rig.evidence.pictures import png
from rig.screen.bitmap import COLOURS
from rig.spectrum.display import Shades
from rig.userfiles import printable
from rig.vision.drawing import PALETTE
from rig.wires.boundary import Image

LONGEST_FILM_S = 120
MOST_PICTURE_BYTES = 2_500_000
"""As text. With its steps and keys, a film then adds about 3 MB to a page."""
MOST_STEPS = 500
MOST_PRESSES = 2000
_MOST_WITH_STILLS = 4
_MOST_SAID = 240
_MOST_SAID_OF_A_FAILURE = 4000
_CHUNK_PICTURES = 100


@dataclass(frozen=True)
class Mark:
    """A step that has ended."""

    step: FilmStep
    order: int
    """In which it began. A step ends after its parts."""
    stills: Mapping[str, Image] = field(default_factory=dict)
    """They are not encoded unless the film is made."""
    only_looks: bool = False
    """Whether a row of such steps, as in a loop that polls, can be shown as one."""

    def continues(self, last: "Mark") -> bool:
        ours, theirs = ((each.label, each.number, each.answer) for each in (self.step, last.step))
        return self.only_looks and ours == theirs


@dataclass
class _Take:
    footage: Footage
    start: int
    first_frame: int

    def place_of(self, frame: int) -> int:
        return self.start + frame - self.first_frame

    @property
    def end(self) -> int:
        return self.place_of(max(self.footage.frame, self.first_frame))


class FilmRecorder:
    """Keeps a bench's footage of each program that a test runs, and where each step fell.

    It films only while it `is_on`. Nothing is raised as the test runs: that is left to `make`.
    """

    def __init__(self) -> None:
        self.is_on = False
        self._takes: deque[_Take] = deque()
        self._marks: deque[Mark] = deque(maxlen=MOST_STEPS)
        self._frames_per_s = 0.0
        self._is_rolling = False
        self._error: Exception | None = None

    @property
    def now(self) -> int:
        """The place in the film that the test has reached."""
        with self.deferring_errors():
            return self._takes[-1].end if self._takes else 0
        return 0

    @property
    def next_take(self) -> int:
        """The place at which another take would start."""
        return self.now + 1 if self._takes else 0

    def roll(self, bench: Bench, *, from_load: bool = False) -> None:
        """Film the program that is running, unless that is being done."""
        if self._is_rolling or not self.is_on:
            return
        with self.deferring_errors():
            start, footage = self.next_take, bench.film(LONGEST_FILM_S)
            self._frames_per_s = bench.model.clock_hz / bench.model.frame_t
            self._takes.append(_Take(footage, start, 0 if from_load else footage.frame))
            self._is_rolling = True
            while self._takes[0].end < start - self._longest:
                self._takes.popleft()

    def cut(self) -> None:
        """Stop filming until the next `roll`, since a load or a check is to replace the program."""
        if self._is_rolling:
            self._is_rolling = False
            with self.deferring_errors():
                self._takes[-1].footage.stop()

    def end(self) -> None:
        """Stop filming for good."""
        self.cut()
        self.is_on = False

    def add(self, mark: Mark) -> None:
        if not (self.is_on and self._takes):
            return
        marks = self._marks
        if marks and mark.continues(marks[-1]):
            last = marks.pop().step
            joined = mark.step.model_copy(update={"start": last.start, "times": last.times + 1})
            mark = replace(mark, step=joined)
        marks.append(mark)
        if mark.stills:
            for number in [n for n, each in enumerate(marks) if each.stills][:-_MOST_WITH_STILLS]:
                marks[number] = replace(marks[number], stills={})

    def make(self) -> Film | None:
        """End the film, and make it. None if no program ran."""
        self.end()
        if self._error:
            raise self._error
        earliest = max(self.now - self._longest, 0)
        takes = [take for take in self._takes if take.end >= earliest]
        if not (chunks := _last_chunks(_pictures(takes, earliest))):
            return None
        start = chunks[0].at[0]
        marks = sorted(self._marks, key=lambda mark: mark.order)
        return Film(
            frames_per_s=round(self._frames_per_s, 3),
            is_exact=takes[-1].footage.is_exact,
            start=start,
            end=self.now,
            palette=PALETTE,
            takes=tuple(Take(start=take.start, first_frame=take.first_frame) for take in takes),
            presses=tuple(each for each in _presses(takes) if each.end > start)[-MOST_PRESSES:],
            steps=tuple(_stored(mark) for mark in marks if mark.step.end >= start),
            chunks=chunks,
        )

    @property
    def _longest(self) -> int:
        return round(LONGEST_FILM_S * self._frames_per_s)

    @contextmanager
    def deferring_errors(self) -> Iterator[None]:
        """Do some of the film's work. Any error is kept for `make` to raise."""
        try:
            yield
        except Exception as error:  # noqa: BLE001 - a film must never change a verdict
            self._error = self._error or error


def _pictures(takes: list[_Take], earliest: int) -> Iterator[tuple[int, Shades]]:
    """Each picture that differs from the last, after its place."""
    last = None
    for take in takes:
        first_frame = take.first_frame + max(earliest - take.start, 0)
        for frame, whole in take.footage.pictures(first_frame):
            top, left = (whole.shape[0] - HEIGHT) // 2, (whole.shape[1] - WIDTH) // 2
            picture = whole[top : top + HEIGHT, left : left + WIDTH]
            picture = picture * (picture != COLOURS)  # BRIGHT black is black.
            if last is None or not np.array_equal(picture, last):
                yield take.place_of(frame), picture
            last = picture


def _last_chunks(pictures: Iterator[tuple[int, Shades]]) -> tuple[Chunk, ...]:
    """Pack pictures, and keep as many of the last as there is room for."""
    chunks: deque[Chunk] = deque()
    while batch := dict(islice(pictures, _CHUNK_PICTURES)):
        layout, data = pack(list(batch.values()))
        chunks.append(Chunk(at=tuple(batch), layout=layout, data=_as_text(data)))
        while len(chunks) > 1 and sum(len(each.data) for each in chunks) > MOST_PICTURE_BYTES:
            chunks.popleft()
    return tuple(chunks)


def _presses(takes: list[_Take]) -> Iterator[FilmPress]:
    for take in takes:
        for key, down_frame, up_frame in take.footage.presses:
            start = max(take.place_of(down_frame), take.start)
            if start < (end := min(take.place_of(up_frame), take.end + 1)):
                yield FilmPress(key=str(key), start=start, end=end)


def _stored(mark: Mark) -> FilmStep:
    step, files = mark.step, {name: _as_text(png(image)) for name, image in mark.stills.items()}
    said = step.said[: _MOST_SAID if step.answer == "met" else _MOST_SAID_OF_A_FAILURE]
    words = {"label": printable(step.label), "said": printable(said)}
    return step.model_copy(update={**words, "stills": files})


def _as_text(data: bytes) -> str:
    return base64.b64encode(data).decode()
