"""Checks that a run of games makes each of its sounds, every time that it should."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rig.bench.bench import Ability, Bench
from rig.bench.health import BenchUse, Health
from rig.boardgames.judge import Judge, Observation, faults_the_picture
from rig.boardgames.result import Result
from rig.boardgames.rules import PASS
from rig.boardgames.sounds import GameSounds, Tone, Tune
from rig.boardgames.view import Flaw
from rig.errors import BenchFault
from rig.evidence.log import EvidenceLog
from rig.hearing.notes import Note, find_melody
from rig.hearing.sound import Sound
from rig.spectrum.models import ZX48

_ARRIVES_S = 1.0
"""A cue is checked this long after its end, so that the referee never waits for the sound."""
_OLDEST_S = 50.0
"""An older cue is skipped: the input no longer holds its sound. A person may think this long."""

_OFF_PITCH = 0.03
"""By what fraction a note's pitch may be off: half a semitone."""
_OFF_LENGTH_S = 0.03
"""By how much a note's length may be off: more than a frame, and less than two."""
_LONGEST_BEFORE_S = 8.0
_AFTER_S = 0.15
_FANFARE_S = 1.0


@dataclass(frozen=True)
class Cue:
    """A stretch of time in which a tune should have been played."""

    event: str
    tune: Tune
    start_s: float
    end_s: float
    """Infinite if the cue lasts until the next observation."""
    rival: Tune = ()
    """The other side's tune, which may also be heard in this time, but not after `tune`."""

    def closed_at(self, time_s: float) -> "Cue":
        return replace(self, end_s=time_s) if math.isinf(self.end_s) else self

    def is_in(self, notes: Sequence[Note]) -> bool:
        place = _last_place(self.tune, notes)
        return place >= 0 and place >= _last_place(self.rival, notes)


def _cues_of(
    sounds: GameSounds, observation: Observation, before: Judge, after: Judge, since_s: float
) -> Iterator[Cue]:
    """What should be heard around an observation. The last screen before it was at `since_s`."""
    if len(after.moves) == len(before.moves):
        return
    rules, side, time_s = after.view.rules, before.position.turn, observation.time_s
    start_s, end_s = max(since_s - _AFTER_S, time_s - _LONGEST_BEFORE_S), time_s + _AFTER_S
    is_over = rules.is_over(after.position)
    if observation.screen and after.moves[-1] != PASS:
        event = f"a claim by {rules.sides[side].name}"
        yield Cue(event, sounds.claims[side], start_s, end_s, rival=sounds.claims[1 - side])
    elif observation.screen and sounds.passing:
        yield Cue("a pass", sounds.passing, start_s, end_s)
    if observation.screen and sounds.result and is_over:
        yield Cue("the result", sounds.result, start_s, end_s + _FANFARE_S)
    if sounds.refusal and not is_over and _is_probed(before, after):
        yield Cue("a refusal", sounds.refusal, time_s, math.inf)


def _is_probed(before: Judge, after: Judge) -> bool:
    """Whether the probes come now: at the rig's first turn after each side has had one."""
    moves = len(after.moves)
    return after.rig_to_move and (moves == 2 or (moves == 3 and not before.rig_to_move))


def _tune_words(tune: Tune) -> str:
    return ", then ".join(f"{tone.hz:.0f} Hz for {tone.seconds:.2f} s" for tone in tune)


def _last_place(tune: Tune, notes: Sequence[Note]) -> int:
    """The index of the note at which the tune last begins, or -1."""
    places = range(len(notes) - len(tune) + 1) if tune else ()
    return max((at for at in places if all(map(_fits, tune, notes[at:]))), default=-1)


def _fits(tone: Tone, note: Note) -> bool:
    is_in_tune = abs(note.hz / tone.hz - 1) < _OFF_PITCH
    return is_in_tune and abs(note.seconds - tone.seconds) < _OFF_LENGTH_S


class GameSoundCheck:
    """Follows a run's observations. `sounds` is None for a build whose sounds are not known."""

    def __init__(self, bench: Bench, log: EvidenceLog[Result], sounds: GameSounds | None) -> None:
        self._bench = bench
        self._log = log
        speed = bench.model.clock_hz / ZX48.clock_hz
        self._hears = Ability.SOUND in bench.abilities
        self._sounds = sounds.sped_up(speed) if sounds and self._hears else None
        self.skipped = 0
        """How many cues could not be judged."""
        self._since_s = 0.0
        self._waiting: list[Cue] = []
        self._heard: list[str] = []
        self._missed: dict[str, tuple[Cue, Sound]] = {}
        self._reported: list[str] = []

    def begin_game(self) -> None:
        self._waiting, self._missed = [], {}

    def follow(self, observation: Observation, before: Judge, after: Judge) -> None:
        if self._sounds:
            self._close_cues()
            self._waiting += _cues_of(self._sounds, observation, before, after, self._since_s)
            self._listen(until_s=self._bench.clock.now_s() - _ARRIVES_S)
        if observation.screen:
            self._since_s = observation.time_s

    def end_game(self, judge: Judge) -> list[Flaw]:
        """A flaw for each sound that this game failed to make when it had cause to.

        With any, the test card has been loaded to clear the bench, or BenchFault is raised.
        """
        if not self._hears or any(map(faults_the_picture, judge.findings)):
            return []
        self._close_cues()
        self._listen(until_s=math.inf)
        if not self._missed:
            return []
        flaws = [self._flaw(*missed) for missed in self._missed.values()]
        if health := self._bench.check(BenchUse(listened=True)):
            self._clear_bench(health)
        self._reported += self._missed
        return flaws

    def _clear_bench(self, health: Health) -> None:
        [found] = health.also_found
        if health.late_share and set(self._missed) <= set(self._heard):
            raise BenchFault(
                "A sound was not heard when the picture showed its move, but that may be because "
                f"the test card shows {health}. Check the grabber; `rig doctor` tests it."
            )
        self._log.note("check", f"On the test card, {found}.")

    def summary(self) -> str:
        if not self._hears:
            return "Sound was not checked: the bench has no sound input."
        if self._sounds is None:
            return "Sound was not checked: the rig knows of none that this run should make."
        always = [event for event in self._heard if event not in self._reported]
        said = [
            f"{outcome}: {', '.join(events)}."
            for outcome, events in (("Heard", always), ("Not heard", self._reported))
            if events
        ]
        return " ".join(said) or "Sound was not checked: no game got far enough."

    def _close_cues(self) -> None:
        self._waiting = [cue.closed_at(self._bench.clock.now_s()) for cue in self._waiting]

    def _listen(self, until_s: float) -> None:
        due = [cue for cue in self._waiting if cue.end_s <= until_s]
        self._waiting = [cue for cue in self._waiting if cue.end_s > until_s]
        for cue in due:
            if cue.start_s < self._bench.clock.now_s() - _OLDEST_S:
                self.skipped += 1
            elif cue.event not in self._reported:
                self._judge(cue, self._bench.audio.around(cue.start_s, cue.end_s))

    def _judge(self, cue: Cue, sound: Sound) -> None:
        # The games have one voice, and an overtone that was taken for a second must not blame them.
        melody = find_melody(sound.samples).notes
        if not cue.is_in(melody):
            # A picture that was seen late stretches its cue over the other side's next tune.
            if replace(cue, rival=()).is_in(melody) and cue.event in self._heard:
                self.skipped += 1
            else:
                self._missed.setdefault(cue.event, (cue, sound))
        elif cue.event not in self._heard:
            self._heard.append(cue.event)

    def _flaw(self, cue: Cue, sound: Sound) -> Flaw:
        message = f"For {cue.event} the game should play {_tune_words(cue.tune)}. It gave {sound}."
        self._log.note("sound", message, sound=sound)
        return Flaw("sound", f"sound of {cue.event}", message)
