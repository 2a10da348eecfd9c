"""The step `listen`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from rig.bench.bench import Ability
from rig.bench.health import BenchUse, presses_in
from rig.drivers.keyboard import Stroke
from rig.errors import UsageError
from rig.hearing.sound import Sound
from rig.spectrum.keys import Chord, parse_chords
from rig.testing.outcome import Answer, Given, Outcome, State
from rig.testing.step import Context, Duration, KeyNames, Preflight, Step

_PITCH_TOLERANCE = 0.02


class Listen(Step[Sound]):
    """Listen to what the Spectrum plays from now on.

    Keys to `press` go down as the listening begins, so that no sound of theirs is missed. It fails
    unless the sound is as `silent` says, and has those `notes`, in Hz, one at a time.
    """

    name = "listen"

    seconds: Duration
    press: KeyNames = ""
    silent: bool | None = None
    notes: Sequence[Annotated[float, Field(gt=0)]] | None = None

    def run(self, context: Context) -> Outcome[Sound]:
        sound = self._hear(context)
        outcome = replace(heard(sound), use=BenchUse(presses_in(self.chords()), listened=True))
        if self.notes is not None and sound.has_chords:
            # Any chord would fail again, though a repeat may catch other notes of a tune.
            outcome = replace(outcome, given=Given(measures=(sound.has_chords,)))
        if wrong := self._what_is_wrong(sound):
            return replace(outcome, answer=Answer.NOT_MET, said=f"{wrong} Heard {sound}.")
        return outcome

    def prepare(self, preflight: Preflight, state: State) -> State:
        if self.silent is None and self.notes is None:
            raise UsageError("Say what is to be heard, with `silent` or `notes`.")
        return state

    def chords(self) -> Sequence[Chord]:
        return parse_chords(self.press)

    def needs(self) -> dict[Ability, str]:
        return {Ability.SOUND: self.name, **super().needs()}

    def _hear(self, context: Context) -> Sound:
        bench = context.bench
        bench.require_program()
        began_s = bench.clock.now_s()
        if not self.chords():
            return bench.audio.made_after(began_s, self.seconds)
        context.log.note("keys", f"Pressed {self.press}")
        up_s = context.press([Stroke(chord) for chord in self.chords()])
        sound = bench.audio.arriving(began_s, self.seconds)
        context.sleep_until(up_s)
        return sound

    def _what_is_wrong(self, sound: Sound) -> str | None:
        if self.silent not in (None, sound.silent):
            return "It should be silent." if self.silent else "It should not be silent."
        heard_hz = [note.hz for note in sound.notes]
        if self.notes is None or (_in_tune(heard_hz, self.notes) and not sound.has_chords):
            return None
        pitches = ", ".join(f"{hz:g}" for hz in self.notes)
        if not self.notes:
            return "It should play no notes."
        return f"It should play {pitches} Hz{', one note at a time' if sound.has_chords else ''}."


def heard(sound: Sound) -> Outcome[Sound]:
    """The outcome of giving a test a sound."""
    measures = (sound.silent, *(note.hz for note in sound.notes))
    return Outcome(
        said=f"Listened for {sound.seconds:g} s: {sound}.",
        value=sound,
        kind="sound",
        sound=sound,
        given=Given(measures=measures, may_be_dead_lead=not sound.notes),
        use=BenchUse(listened=True),
    )


def _in_tune(heard_hz: Sequence[float], wanted_hz: Sequence[float]) -> bool:
    return len(heard_hz) == len(wanted_hz) and all(
        math.isclose(one, wanted, rel_tol=_PITCH_TOLERANCE)
        for one, wanted in zip(heard_hz, wanted_hz, strict=True)
    )
