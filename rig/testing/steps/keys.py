"""The steps that press keys: `press`, `press_timed`, `hold` and `type`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from itertools import groupby
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from rig.bench.bench import Sighting
from rig.bench.health import BenchUse, presses_in
from rig.drivers.keyboard import KeyChange, Stroke
from rig.errors import UsageError
from rig.screen.layers import in_fonts
from rig.screen.questions import require_legible
from rig.screen.rom_screens import editor_is_ready
from rig.screen.screen import Screen
from rig.screen.stillness import alike
from rig.screen.unreadable import Unreadable
from rig.spectrum.basic_keys import chords_by_line
from rig.spectrum.keys import Chord, Control, Key, chord_name, chord_of, parse_chords
from rig.testing.blinking import LONGEST_PHASE_S, BlinkWatch
from rig.testing.outcome import Answer, Outcome, State
from rig.testing.step import TIMEOUT_S, Context, KeyNames, Preflight, Step, Timeout, mistakes_at
from rig.testing.steps import WrittenStep
from rig.testing.steps.watching import (
    ConditionRaised,
    TextOrCondition,
    Wait,
    WaitFor,
    Wanted,
    await_readiness,
)
from rig.testing.viewer import Watched
from rig.wires.adapter import KEY_SLOT_MS
from rig.wording import count

_MOST_TRIES = 5
_SHORTEST_IDLING_S = 1.0
"""A program that has been still for less may only be slow, however short the test's timeout."""
_LEARNING_S = 0.4
"""Long enough to see both phases of FLASH."""
_BLINKING_S = 1.2
"""Long enough to see a text that blinks go and come back."""
_MOST_UNDONE = 0.6
"""A change is undone once this share of its pixels is as before. A moving sprite undoes half."""
_RETURNS_S = 0.7
"""Within so long, a picture that flashes is as it was again."""

LONGEST_SEQUENCE_MS = 60_000
MOST_PRESSES = 1000

_AFTER_ENTER_MS = 400
"""The ROM keeps only the last key that came while it checked a line."""
_PER_TYPED_KEY_MS = 2
"""It also prints the whole line again after each key, so long lines slow it."""
_EDITOR_S = 15
_PROGRAM_LINE = re.compile(r" *[0-9]+ *[A-Z]")

_Milliseconds: TypeAlias = Annotated[
    int, BeforeValidator(lambda ms: round(ms) if isinstance(ms, float) and ms < 1e9 else ms)
]
"""The adapter times keys to the nearest millisecond."""


def _names_a_key(keys: str) -> str:
    if not parse_chords(keys):
        raise UsageError('Name the keys, as in "P" or "Q+SPACE".')
    return keys


_SomeKeys: TypeAlias = Annotated[KeyNames, AfterValidator(_names_a_key)]


class Press(Step[Screen | None]):
    """Press keys in turn, as in `"4 SPACE SYMBOL+P"`, and return when the last is up.

    With `until`, it then waits as `wait_for` does and returns that screen. What was there before
    the keys must go, and return. A bench that can lose keys presses again if nothing happens.
    """

    name = "press"

    keys: KeyNames
    hold_ms: _Milliseconds = Field(default=Stroke.hold_ms, ge=1, le=3000)
    gap_ms: _Milliseconds = Field(default=Stroke.gap_ms, ge=0, le=3000)
    until: TextOrCondition | None = None
    timeout_s: Timeout = TIMEOUT_S

    def run(self, context: Context) -> Outcome[Screen | None]:
        return self._press(context, None)

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        return self._press(context, then)

    def prepare(self, preflight: Preflight, state: State) -> State:
        _names_a_key(self.keys)
        if isinstance(self.until, str):
            require_legible(self.until, state.fonts)
        return state

    def chords(self) -> Sequence[Chord]:
        return parse_chords(self.keys)

    def waits_for(self, screen: Screen) -> bool:
        return self.until is not None and Wanted(self.until).singles_out(screen)

    def without_keys(self) -> WaitFor:
        assert self.until is not None
        return WaitFor(text=self.until, timeout_s=_LEARNING_S + _BLINKING_S + LONGEST_PHASE_S)

    def strokes(self) -> list[Stroke]:
        return [Stroke(chord, self.hold_ms, self.gap_ms) for chord in self.chords()]

    def _press(self, context: Context, then: Outcome[Any] | None) -> Outcome[Screen | None]:
        if self.until is None:
            return Outcome(
                kind="keys", use=_press_all(context, self.strokes(), f"Pressed {self.keys}")
            )
        outcome = self._press_until(context, _Response(self.until, context.state.fonts, then))
        return replace(outcome, use=BenchUse(presses_in(self.chords())))

    def _press_until(self, context: Context, wanted: "_Response") -> Outcome[Screen]:
        bench, began_s = context.bench, context.bench.clock.now_s()
        lost_key = _LostKeyWatch(wanted.watch_before_keys(context))
        # A repeat of a wait that ran out shows what the test would have got from one press.
        may_retry = bench.description.can_lose_keys and (wanted.then is None or wanted.then.met)
        for tries in range(_MOST_TRIES if may_retry else 1):
            again = " again, as nothing happened" if tries else ""
            context.log.note("keys", f"Pressed {self.keys}{again}")
            up_s = context.press(self.strokes())
            timeout_s = max(up_s - bench.clock.now_s(), 0) + self.timeout_s
            watched = wanted.watch(context, timeout_s, lost_key.add)
            context.sleep_until(up_s)
            if watched.met or not wanted.is_telling:
                break
            if self.timeout_s < _SHORTEST_IDLING_S or not lost_key.nothing_happened:
                break
        outcome = wanted.outcome(context, watched, began_s, self.timeout_s)
        return replace(outcome, pressed_again=tries > 0)


class _Response(Wanted):
    """A key's `until`. It proves that the key worked only if it was absent before."""

    _was_absent = False
    _was_absent_on_live_video = False
    """Whether it was absent from a picture that a lost signal could not have made."""
    _comes_by_itself = False
    _unclear_before: Screen | None = None
    """The screen before the keys, if no frame could tell whether it was there."""
    _last_without: Screen
    """The last screen that did not show it."""

    @property
    def is_telling(self) -> bool:
        """Whether it would mean anything, if it showed now."""
        return self._was_absent and not self._comes_by_itself

    def watch_before_keys(self, context: Context) -> list[Sighting]:
        """See whether it is there already, and return the frames that were watched."""
        frames: list[Sighting] = []
        answers: list[bool] = []

        def note(sighting: Sighting) -> None:
            frames.append(sighting)
            if len(frames) == 1 or sighting.screen is not frames[-2].screen:
                # A condition may be written only for the screens that follow the keys.
                try:
                    answer = self.answer_of(sighting)
                except ConditionRaised:
                    answer = False
                if isinstance(answer, bool):
                    answers.append(answer)

        context.viewer.watch(note, _LEARNING_S, context.state.fonts)
        if True in answers:
            context.viewer.watch(note, _BLINKING_S, context.state.fonts)
            changes = [answer for answer, _ in groupby(answers[answers.index(True) :])]
            self._comes_by_itself = changes.count(True) > 1
        self._was_absent = answers[-1:] == [False]
        self._was_absent_on_live_video = self._was_absent and not frames[-1].dark
        self._unclear_before = None if answers else frames[-1].screen
        self._last_without = frames[-1].screen
        return frames

    def accepts(self, sighting: Sighting, answer: bool | Unreadable) -> bool:
        has_changed = self._unclear_before and not alike(sighting.screen, self._unclear_before)
        if answer is False:
            self._last_without = sighting.screen
        if answer is False or has_changed:
            self._was_absent = True
            self._was_absent_on_live_video |= not sighting.dark
        return super().accepts(sighting, answer) and self.is_telling

    def outcome(
        self, context: Context, watched: Watched, began_s: float, timeout_s: float
    ) -> Outcome[Screen]:
        outcome = super().outcome(context, watched, began_s, timeout_s)
        if outcome.met:
            watch = BlinkWatch(self._recogniser(watched.sighting.screen), watched.sighting.shown_s)
            outcome = replace(outcome, blink_watch=watch)
        if outcome.met and outcome.given and not self._was_absent_on_live_video:
            return replace(outcome, given=replace(outcome.given, may_be_no_signal=True))
        if self.is_telling or (self._unclear_before and outcome.answer is Answer.CANNOT_TELL):
            return outcome
        if self._comes_by_itself:
            how = "came and went by itself before the keys"
        else:
            how = f"{'may have been' if self._unclear_before else 'was'} there before the keys"
            how += " and never went"
        said = (
            f"It cannot be told whether the keys did anything, as {self} {how}. Give `until` "
            "something that only the keys bring about. If they should leave the screen as it is, "
            "press without `until`, and then use `wait_for`."
        )
        return replace(outcome, answer=Answer.CANNOT_TELL, said=said)

    def _recogniser(self, met: Screen) -> Callable[[Screen], bool]:
        """Make a function that tells whether a later screen still shows what `met` does.

        A test's own condition must not be called once its step has ended, so that goes by pixels.
        """
        what, fonts, before = self.what, self._fonts, self._last_without
        if isinstance(what, str):
            return lambda screen: what in in_fonts(screen, fonts)
        changed = np.flatnonzero(met.bitmap.differs_from(before.bitmap))
        old_colours, old_border = before.pixels.take(changed), before.border
        if before.border != met.border or not changed.size:
            return lambda screen: screen.border != old_border
        return lambda screen: (screen.pixels.take(changed) == old_colours).mean() < _MOST_UNDONE


class _LostKeyWatch:
    """Tells whether a program has gone on after a key just as before, as if the key were lost."""

    def __init__(self, before: Sequence[Sighting]) -> None:
        self._last = before[-1].screen
        self._known = list(dict.fromkeys(sighting.screen for sighting in reversed(before)))
        self._as_it_was_s = self._latest_s = before[-1].shown_s
        self._has_changed = False

    def add(self, sighting: Sighting) -> None:
        self._latest_s = sighting.shown_s
        if self._has_changed:
            return
        if sighting.fault is None and alike(sighting.screen, self._last):
            self._as_it_was_s = sighting.shown_s
        elif sighting.fault or not any(alike(sighting.screen, known) for known in self._known):
            self._has_changed = True

    @property
    def nothing_happened(self) -> bool:
        """Whether every frame was legible and known, and the picture is still as it was."""
        return not self._has_changed and self._latest_s - self._as_it_was_s <= _RETURNS_S


class PressTimed(Step[None]):
    """Play presses of (keys, down_ms, up_ms), which may overlap, timed by the adapter."""

    name = "press_timed"

    presses: Sequence[tuple[_SomeKeys, int, int]]

    def run(self, context: Context) -> Outcome[None]:
        changes = [each._replace(key=context.bench.wired(each.key)) for each in self.changes()]
        _refuse_clashes(changes, context.state.held)
        keys = count(len(changes) // 2, "key")
        said = f"Pressed {keys} in a sequence of {changes[-1].at_ms} ms"
        return Outcome(kind="keys", use=_change_keys(context, changes, Stroke.gap_ms, said))

    def chords(self) -> Sequence[Chord]:
        return [_together(keys) for keys, _, _ in self.presses]

    def changes(self) -> list[KeyChange]:
        each = [(key, down, up) for keys, down, up in self.presses for key in _together(keys)]
        ups = [KeyChange(up_ms, key, False) for key, _, up_ms in reversed(each)]
        downs = [KeyChange(down_ms, key, True) for key, down_ms, _ in each]
        return sorted([*ups, *downs], key=lambda change: change.at_ms)

    @field_validator("presses", mode="before")
    @classmethod
    def _as_list(cls, presses: object) -> object:
        if isinstance(presses, str) or not isinstance(presses, Iterable):
            raise UsageError(f"Give a list of (keys, down_ms, up_ms), not {presses!r:.60}.")
        return list(presses)

    @field_validator("presses")
    @classmethod
    def _can_be_played(cls, presses: Sequence[tuple[str, int, int]]) -> object:
        for press in presses:
            if not 0 <= press[1] < press[2] <= LONGEST_SEQUENCE_MS:
                raise UsageError(
                    "A timed press is (keys, down_ms, up_ms), with whole numbers that rise from 0 "
                    f"to {LONGEST_SEQUENCE_MS} at most, not {press!r:.60}."
                )
        changes = cls.model_construct(presses=presses).changes()
        if not 1 <= (total := len(changes) // 2) <= MOST_PRESSES:
            raise UsageError(f"A sequence takes 1 to {MOST_PRESSES} presses, not {total}.")
        _refuse_clashes(changes, held=())
        return presses


class Hold(Step[AbstractContextManager[None]]):
    """Keep keys down for a `with` block, which may press others, look and wait.

    Given `steps` or `seconds`, as in a script, it holds them for those instead, in that order.
    """

    name = "hold"

    keys: _SomeKeys
    seconds: Timeout = 0
    steps: tuple[WrittenStep, ...] = ()

    def run(self, context: Context) -> Outcome[AbstractContextManager[None]]:
        if not (self.seconds or self.steps):
            return Outcome(value=self._holding(context))
        with self._holding(context):
            for step in [*self.steps, Wait(seconds=self.seconds)] if self.seconds else self.steps:
                if not (outcome := context.do(step)).met:
                    return outcome
        return Outcome()

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        # The keys go down and come up in steps of their own.
        return then

    def prepare(self, preflight: Preflight, state: State) -> State:
        if not (self.seconds or self.steps):
            raise UsageError("Say for how long, with `seconds`; or for which `steps`.")
        within = replace(state, held=(*state.held, *_together(self.keys)))
        for number, step in enumerate(self.steps):
            with mistakes_at("steps", number, step.name):
                within = preflight.check(step, within)
        return replace(within, held=state.held)

    def chords(self) -> Sequence[Chord]:
        return [_together(self.keys)]

    def parts(self) -> Sequence[Step[Any]]:
        return self.steps

    @contextmanager
    def _holding(self, context: Context) -> Iterator[None]:
        pushed = context.do(_PushDown(chord=_together(self.keys)))
        try:
            yield
        finally:
            context.do(LetGo(chord=pushed.value or ()))


class _PushDown(Step[Chord]):
    """Put keys down, and return those that were not being held already."""

    chord: Chord

    def run(self, context: Context) -> Outcome[Chord]:
        held, wired = context.state.held, dict.fromkeys(map(context.bench.wired, self.chord))
        keys = tuple(key for key in wired if key not in held)
        changes = [KeyChange(n * KEY_SLOT_MS, key, True) for n, key in enumerate(keys)]
        use = _change_keys(context, changes, 0, f"Held {chord_name(self.chord)} down")
        return Outcome(
            value=keys, kind="keys", use=use, state=replace(context.state, held=held + keys)
        )


class LetGo(Step[None]):
    """Let go of those keys that are still held. It is a bench fault if they had been dropped."""

    needs_program = False

    chord: Chord

    def run(self, context: Context) -> Outcome[None]:
        held = context.state.held
        if keys := [key for key in self.chord if key in held]:
            changes = [KeyChange(n * KEY_SLOT_MS, key, False) for n, key in enumerate(keys[::-1])]
            _change_keys(context, changes, Stroke.gap_ms, f"Let go of {chord_name(tuple(keys))}")
        still_held = tuple(key for key in held if key not in keys)
        return Outcome(kind="keys", state=replace(context.state, held=still_held))


class Type(Step[None]):
    """Type at the ROM's pace; a newline is ENTER. Without `keywords`, letter by letter."""

    name = "type"

    text: str
    keywords: bool = True

    def run(self, context: Context) -> Outcome[None]:
        lines, use = chords_by_line(self.text, self.keywords), BenchUse()
        for number, (line, chords) in enumerate(lines, 1):
            use += _press_all(context, _at_rom_pace(chords), f"Typed {line!r}")
            following = "".join(later for later, _ in lines[number:]).strip()
            is_entered = self.keywords and line.endswith("\n")
            if is_entered and (_PROGRAM_LINE.match(line) or _PROGRAM_LINE.match(following)):
                taken = await_readiness(
                    context, "the editor to be ready", editor_is_ready, _EDITOR_S
                )
                # What follows would be added to a line that the editor has refused.
                if _PROGRAM_LINE.match(line) and following and not taken.met:
                    return replace(taken, use=use)
        return Outcome(kind="keys", use=use)

    def chords(self) -> Sequence[Chord]:
        return [chord for _, line in chords_by_line(self.text, self.keywords) for chord in line]

    @model_validator(mode="after")
    def _can_be_typed(self) -> Self:
        try:
            self.chords()
        except UsageError as error:
            raise ValueError(str(error)) from None
        return self


def _at_rom_pace(chords: Sequence[Chord]) -> list[Stroke]:
    strokes = []
    for typed, chord in enumerate(chords, 1):
        after_enter_ms = _AFTER_ENTER_MS if chord == (Key.ENTER,) else 0
        gap_ms = Stroke.gap_ms + _PER_TYPED_KEY_MS * typed + after_enter_ms
        strokes.append(Stroke(chord, gap_ms=gap_ms))
    return strokes


def _press_all(context: Context, strokes: Sequence[Stroke], said: str) -> BenchUse:
    if strokes:
        context.log.note("keys", said)
        context.sleep_until(context.press(strokes))
    return BenchUse(presses_in(stroke.chord for stroke in strokes))


def _change_keys(
    context: Context, changes: Sequence[KeyChange], gap_ms: int, said: str
) -> BenchUse:
    context.log.note("keys", said)
    context.sleep_until(context.change_keys(changes, gap_ms))
    return BenchUse(presses_in((change.key,) for change in changes if change.down))


def _together(keys: str) -> Chord:
    """Read keys that are all down at once, as in `P+SPACE` or `P SPACE`."""
    return chord_of(key for chord in parse_chords(keys) for key in chord)


def _refuse_clashes(changes: Sequence[KeyChange], held: Iterable[Control]) -> None:
    """Raise UsageError if a key is to go down before it has been up for a moment."""
    down = set(held)
    came_up_ms: dict[Control, int] = {}
    for at_ms, key, goes_down in changes:
        if not goes_down:
            down.discard(key)
            came_up_ms[key] = at_ms
        elif key in down or came_up_ms.get(key) == at_ms:
            raise UsageError(f"{key} cannot go down at {at_ms} ms: it is down already.")
        else:
            down.add(key)
