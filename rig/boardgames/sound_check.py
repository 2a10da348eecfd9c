"""Listens to a run of games for each sound that they should make, until it has been heard once."""

import math

from rig.bench.bench import Bench
from rig.boardgames.judge import Judge, Observation, faults_the_picture
from rig.boardgames.result import Result
from rig.boardgames.sounds import Cue, GameSounds, cues_of, tune_words
from rig.boardgames.view import Flaw
from rig.evidence.log import EvidenceLog
from rig.hearing.sound import Sound
from rig.spectrum.models import ZX48

_ARRIVES_S = 1.0
"""By so long after a cue its sound has come, and listening does not hold up the referee."""
_OLDEST_S = 50.0
"""The input forgets its sound while a person is thinking."""


class SoundCheck:
    """Follows a run's observations. `sounds` is None for a build whose sounds are not known."""

    def __init__(self, bench: Bench, log: EvidenceLog[Result], sounds: GameSounds | None) -> None:
        self._bench = bench
        self._log = log
        speed = bench.model.clock_hz / ZX48.clock_hz
        self._sounds = sounds.sped_up(speed) if sounds and bench.audio else None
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
            self._waiting += cues_of(self._sounds, observation, before, after, self._since_s)
            self._listen(until_s=self._bench.clock.now_s() - _ARRIVES_S)
        if observation.screen:
            self._since_s = observation.time_s

    def end_game(self, judge: Judge) -> list[Flaw]:
        """A flaw for each sound that this game never made, though it had cause to.

        With any, the test card has been loaded to clear the bench, or BenchFault is raised.
        """
        if self._bench.audio is None or any(map(faults_the_picture, judge.findings)):
            return []
        self._close_cues()
        self._listen(until_s=math.inf)
        if not self._missed:
            return []
        flaws = [self._flaw(*missed) for missed in self._missed.values()]
        self._bench.video.show_card()
        self._log.note("check", f"On the test card, {self._bench.audio.check()}.")
        self._reported += self._missed
        return flaws

    def summary(self) -> str:
        if self._bench.audio is None:
            return "Sound was not checked: the bench has no sound input."
        if self._sounds is None:
            return "Sound was not checked: the rig knows of none that this run should make."
        said = [
            f"{outcome}: {', '.join(events)}."
            for outcome, events in (("Heard", self._heard), ("Not heard", self._reported))
            if events
        ]
        return " ".join(said) or "Sound was not checked: no game got far enough."

    def _close_cues(self) -> None:
        self._waiting = [cue.closed_at(self._bench.clock.now_s()) for cue in self._waiting]

    def _listen(self, until_s: float) -> None:
        due = [cue for cue in self._waiting if cue.end_s <= until_s]
        self._waiting = [cue for cue in self._waiting if cue.end_s > until_s]
        for cue in due:
            is_decided = cue.event in self._heard or cue.event in self._reported
            is_forgotten = cue.start_s < self._bench.clock.now_s() - _OLDEST_S
            if self._bench.audio and not (is_decided or is_forgotten):
                self._judge(cue, self._bench.audio.around(cue.start_s, cue.end_s))

    def _judge(self, cue: Cue, sound: Sound) -> None:
        if cue.is_in(sound.notes):
            self._heard.append(cue.event)
            self._missed.pop(cue.event, None)
        else:
            self._missed.setdefault(cue.event, (cue, sound))

    def _flaw(self, cue: Cue, sound: Sound) -> Flaw:
        message = f"For {cue.event} the game should play {tune_words(cue.tune)}. It gave {sound}."
        self._log.heard(message, sound)
        return Flaw("sound", f"sound of {cue.event}", message)
