"""The steps `listen` and `expect_sound`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from rig.bench.bench import Ability
from rig.bench.health import BenchUse, presses_in
from rig.drivers.keyboard import Stroke
from rig.errors import UsageError
from rig.hearing.golden import golden_sound, why_unfit
from rig.hearing.sound import Sound
from rig.hearing.wav import read_wav
from rig.spectrum.keys import Chord, parse_chords
from rig.testing.files import FileName
from rig.testing.golden_updates import GoldenUpdates
from rig.testing.outcome import Answer, Given, Outcome, State
from rig.testing.step import Context, Duration, File, KeyNames, Preflight, Step
from rig.wires.boundary import LONGEST_SOUND_S

_PITCH_TOLERANCE = 0.02
_LEAD_S = 1.0
"""A golden sound begins so much early. With more, the tune before this one could pass for it."""
_TAIL_S = 5.0
"""It goes on for so much longer, for a run that gets there later."""
_TAIL_BY_FRAME_S = 0.9
"""A test that goes by frames gets there on time, and must not be late for its next step."""
_LOAD_RETURNS_S = 0.3
"""A load through wires returns within so long of the program's start."""
_KEPT_S = LONGEST_SOUND_S - 2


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
        sound = _hear(context, self.press, self.seconds)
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


def _names_a_wav(file: FileName) -> FileName:
    if Path(file).suffix.lower() != ".wav":
        raise UsageError(f"A golden sound is a .wav file, which {file} is not.")
    return file


class ExpectSound(Step[Sound]):
    """Fail unless the next so many seconds are a stretch of a .wav.

    It allows for where the tune has got to, for the gain, and for the clocks of a 48K and a 128.
    Keys to `press` go down as the listening begins.
    """

    name = "expect_sound"

    file: Annotated[File, AfterValidator(_names_a_wav)]
    seconds: Annotated[Duration, Field(ge=0.5)]
    press: KeyNames = ""

    def run(self, context: Context) -> Outcome[Sound]:
        if updates := context.options.updates:
            return self._update(context, updates)
        self._require_file(context.files.path(self.file), context.options.update_option)
        golden = self._if_fit(context.files.read(self.file, read_wav))
        return self._compare(context, golden, _hear(context, self.press, self.seconds))

    def repeat(self, context: Context, then: Outcome[Any]) -> Outcome[Any]:
        if (updates := context.options.updates) is None:
            return self.run(context)
        # It only compares: a repeat that goes wrong is no reason to update the file.
        golden, sound = self._current(context, updates), _hear(context, self.press, self.seconds)
        if golden is None:
            return self._silence(sound) if sound.silent else Outcome()
        if not then.said:  # It made the draft, and later steps must come as late as they did.
            context.sleep_until(context.bench.clock.now_s() + _tail_s(context.state))
        return self._compare(context, golden, sound)

    def prepare(self, preflight: Preflight, state: State) -> State:
        if not preflight.updating:
            self._require_file(preflight.files.path(self.file), "--update")
            self._if_fit(preflight.files.read(self.file, read_wav))
        elif preflight.files.output(self.file).exists():
            preflight.files.read(self.file, read_wav)
        return state

    def chords(self) -> Sequence[Chord]:
        return parse_chords(self.press)

    def needs(self) -> dict[Ability, str]:
        return {Ability.SOUND: self.name, **super().needs()}

    def inputs(self) -> Sequence[FileName]:
        return (self.file,)

    def _require_file(self, path: Path, update_option: str) -> None:
        if not path.exists():
            raise UsageError(
                f"There is no golden sound {self.file}. Run with {update_option} to make it, and "
                "then listen to it."
            )

    def _if_fit(self, golden: Sound) -> Sound:
        if why := why_unfit(golden, self.seconds):
            raise UsageError(f"{self.file} {why}")
        return golden

    def _current(self, context: Context, updates: GoldenUpdates) -> Sound | None:
        """The golden sound in a run that updates, unless there is none that could match."""
        golden = updates.current(context.files.path(self.file), read_wav)
        return None if golden is None or why_unfit(golden, self.seconds) else golden

    def _compare(self, context: Context, golden: Sound, sound: Sound) -> Outcome[Sound]:
        from rig.hearing.comparing import Resemblance, compare  # SciPy is slow to import.

        found = compare(sound, golden)
        if found.resemblance is Resemblance.SAME:
            said = f"Heard {self.seconds:g} s of {self.file}, from {found.start_s:.1f} s into it."
            return self._outcome(Answer.MET, said, sound)
        answer, said = Answer.NOT_MET, f"The sound is not {self.file}: {found.words}."
        if found.resemblance.is_unsure:
            answer = Answer.CANNOT_TELL
            said = f"Cannot tell whether the sound is {self.file}: {found.words}."
        is_faint = sound.silent or found.resemblance is Resemblance.FAINT
        if not is_faint:
            said += f" If it is right, run with {context.options.update_option}."
        may_be_phase = context.bench.model.has_paging and found.resemblance.is_same_tune
        start_s = min(found.start_s, golden.seconds - self.seconds)
        return replace(
            self._outcome(answer, said, sound),
            expected_sound=golden.between(start_s, start_s + self.seconds),
            given=Given(may_be_dead_lead=is_faint, may_be_ay_phase=may_be_phase),
        )

    def _update(self, context: Context, updates: GoldenUpdates) -> Outcome[Sound]:
        path, began_s = context.files.path(self.file), context.bench.clock.now_s()
        golden, sound = self._current(context, updates), _hear(context, self.press, self.seconds)
        if sound.silent:
            return self._silence(sound)
        if golden:
            outcome = self._compare(context, golden, sound)
            if outcome.met:
                updates.matched(path, context.options.test_name)
            # A faint input must not replace a good recording.
            if outcome.met or (outcome.given and outcome.given.may_be_dead_lead):
                return outcome
        recorded = self._record_around(context, updates, began_s)
        updates.draft(path, str(self.file), recorded, context.options.test_name)
        warning = self._warning_of_delay(context, updates)
        return replace(self._outcome(Answer.MET, "", sound), warning=warning)

    def _record_around(self, context: Context, updates: GoldenUpdates, began_s: float) -> Sound:
        """What was just heard, and what a run that comes a little sooner or later would hear."""
        # Earlier drafts have made this run late, as other runs will not be. That is made up for
        # only since the last key, which may have changed the tune: the old one must not pass.
        late_s = updates.delay_since(context.viewer.last_input_s)
        clock, lead_s = context.bench.clock, min(_LEAD_S, self.seconds / 2) + late_s
        ended_s = clock.now_s()
        last_s = ended_s + _tail_s(context.state)
        first_s = max(
            began_s - lead_s,
            context.viewer.loaded_s - _LOAD_RETURNS_S,
            min(last_s - _KEPT_S, began_s),
        )
        sound = context.bench.audio.around(first_s, min(last_s, first_s + _KEPT_S))
        updates.note_delay(ended_s, clock.now_s())
        return golden_sound(sound, began_s - first_s, self.seconds)

    def _warning_of_delay(self, context: Context, updates: GoldenUpdates) -> str | None:
        viewer = context.viewer
        late_s = updates.delay_since(viewer.loaded_s) - updates.delay_since(viewer.last_input_s)
        if late_s <= _LEAD_S:
            return None
        return (
            f"Writing other files made this test {late_s:.0f} s late. If the tune in {self.file} "
            f"began before the last key, run with {context.options.update_option} once more."
        )

    def _silence(self, sound: Sound) -> Outcome[Sound]:
        said = f"Heard silence for {self.seconds:g} s, so {self.file} is not written."
        return self._outcome(Answer.NOT_MET, said, sound)

    def _outcome(self, answer: Answer, said: str, sound: Sound) -> Outcome[Sound]:
        use = BenchUse(presses_in(self.chords()), listened=True)
        return Outcome(answer, said, sound, kind="sound", sound=sound, given=Given(), use=use)


def _tail_s(state: State) -> float:
    return _TAIL_BY_FRAME_S if state.counts_frames or state.presses.end_frame else _TAIL_S


def _hear(context: Context, press: str, seconds: float) -> Sound:
    """The sound from now on, with any keys pressed as it begins."""
    bench = context.bench
    bench.require_program()
    began_s = bench.clock.now_s()
    if not (chords := parse_chords(press)):
        return bench.audio.made_after(began_s, seconds)
    context.log.note("keys", f"Pressed {press}")
    up_s = context.press([Stroke(chord) for chord in chords])
    sound = bench.audio.arriving(began_s, seconds)
    context.sleep_until(up_s)
    return sound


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
