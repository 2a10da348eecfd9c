"""What a test did and saw, and doing it all again from a new load."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rig.bench.bench import Bench
from rig.hearing.sound import Sound
from rig.screen.likeness import alike
from rig.screen.screen import Screen
from rig.spectrum.keys import Chord, Control
from rig.testing.actions import (
    Action,
    ChangeKeys,
    Listen,
    Load,
    Press,
    RecordVideo,
    Transcribe,
    Watch,
    Watched,
    act,
    listen,
    transcribe,
    watch,
)
from rig.testing.recording import Film, film
from rig.testing.update_rate import UpdateRate
from rig.vision.read.reader import NOTHING

_MOST_STEPS = 5000
"""A longer history is not kept, and so cannot be repeated."""
_SAME_MEASURE = 0.03
_LEEWAY_S = 0.4
"""How much later a screen may come when it is waited for again: enough for FLASH to turn."""


@dataclass(frozen=True)
class ActionResult:
    """What an action gave the test. It holds no frame, so that a long history stays small."""

    screen: Screen
    met: bool
    doubtful: bool
    """Whether the screen may be a grabber's, or the video was out during a wait that ran out."""
    measures: tuple[float, ...] = ()
    """The numbers that the test was given beside the screen, such as the notes' pitches."""

    @classmethod
    def of(cls, watched: Watched) -> "ActionResult":
        doubtful = watched.sighting.doubtful if watched.met else watched.blind
        return cls(watched.sighting.screen, watched.met, doubtful)

    @classmethod
    def of_sound(cls, sound: Sound) -> "ActionResult":
        pitches = (note.hz for note in sound.notes)
        return cls(NOTHING, met=True, doubtful=False, measures=(sound.silent, *pitches))

    @classmethod
    def of_film(cls, filmed: Film) -> "ActionResult":
        last = filmed.last
        return cls(last.screen, True, last.doubtful, (filmed.rate.seen_per_s,))

    def is_like(self, other: "ActionResult") -> bool:
        pairs = zip(self.measures, other.measures, strict=False)
        return (
            len(self.measures) == len(other.measures)
            and all(math.isclose(*pair, rel_tol=_SAME_MEASURE) for pair in pairs)
            and alike(self.screen, other.screen)
        )


@dataclass(frozen=True)
class HistoryEntry:
    action: Action
    after_s: float
    """The time that the test spent on its own work before it."""
    seen: ActionResult | None = None
    """None unless the test was given a screen."""


class History:
    """The steps of one test."""

    def __init__(self) -> None:
        self.steps: list[HistoryEntry] = []
        self.presses: Counter[Control] = Counter()
        """How often each key was pressed. A shift is in doubt once, however many keys it shifts."""
        self.looks = 0
        """How often the test took whatever was on the screen, which is when late video matters."""
        self.doubtful = False
        """Whether any of its screens may have been a grabber's."""
        self.ran_out = False
        """Whether any of its waits did."""
        self.recorded: list[UpdateRate] = []
        """How the frames came in each of its recordings."""
        self.listened = False
        self.doubtful_sound = False
        """Whether it heard something without a note in it, as it would through a dead lead."""
        self._whole = True

    def add(self, step: HistoryEntry) -> None:
        for *shifts, key in _chords_of(step.action):
            self._whole &= bool(self.steps)
            self.presses[key] += 1
            self.presses |= Counter(shifts)
        self.looks += step.action == Watch() or isinstance(step.action, RecordVideo)
        self.ran_out |= bool(step.seen and not step.seen.met)
        if step.seen and step.seen.doubtful:
            self.doubtful = True
            self._whole &= bool(self.steps)
        self._whole &= len(self.steps) < _MOST_STEPS
        if self._whole and (self.steps or isinstance(step.action, Load)):
            self.steps.append(step)

    def note_sound(self, sound: Sound) -> None:
        self.listened = True
        self.doubtful_sound |= not sound.notes

    def interrupt(self) -> None:
        """Note that something else has had the machine, so that the steps so far are over."""
        self._whole &= not self.presses
        self.steps, self.doubtful, self.ran_out = [], False, False

    @property
    def can_be_repeated(self) -> bool:
        return self._whole and bool(self.steps)


def _chords_of(action: Action) -> list[Chord]:
    if isinstance(action, ChangeKeys):
        return [(change.key,) for change in action.changes if change.down]
    return (
        [stroke.chord for stroke in action.strokes]
        if isinstance(action, Press | Watch | Listen)
        else []
    )


def repeat(
    bench: Bench, steps: Sequence[HistoryEntry]
) -> Iterator[tuple[ActionResult, ActionResult]]:
    """Do the steps again, and give each screen that the test was given, then and now.

    It ends early with a wait that ran out now but not then, as the rest would mean nothing.
    """
    try:
        yield from _repeat(bench, steps)
    finally:
        # The steps may end in the middle of a hold.
        if any(isinstance(step.action, ChangeKeys) for step in steps):
            bench.keyboard.release_all()


def _repeat(
    bench: Bench, steps: Sequence[HistoryEntry]
) -> Iterator[tuple[ActionResult, ActionResult]]:
    for step in steps:
        bench.clock.sleep(step.after_s)
        if isinstance(step.action, Transcribe):
            now = ActionResult.of(transcribe(bench, step.action)[0])
            yield step.seen or now, now
            if step.seen and step.seen.met and not now.met:
                return
        elif isinstance(step.action, Listen):
            now = ActionResult.of_sound(listen(bench, step.action))
            yield step.seen or now, now
        elif isinstance(step.action, RecordVideo):
            now = ActionResult.of_film(film(bench, step.action.seconds))
            yield step.seen or now, now
        elif not isinstance(step.action, Watch):
            act(bench, step.action)
        elif step.seen is None:
            watch(bench, step.action)
        else:
            now = _watch_again(bench, step.action, step.seen)
            yield step.seen, now
            if step.seen.met and not now.met:
                return


def _watch_again(bench: Bench, action: Watch, then: ActionResult) -> ActionResult:
    def is_as_then(screen: Screen) -> bool:
        return alike(screen, then.screen)

    def will_do(screen: Screen) -> bool:
        # A test's own condition may rest on variables that have changed since, or fail outright.
        with suppress(Exception):
            if action.condition is None or action.condition(screen):
                return True
        return then.met and is_as_then(screen)

    now = ActionResult.of(watch(bench, replace(action, condition=will_do)))
    if then.met and now.met and not is_as_then(now.screen):
        later = watch(bench, Watch(is_as_then, _LEEWAY_S))
        return ActionResult.of(later) if later.met else now
    return now
