"""The referee's one loop: no other part of it takes a frame, presses a key or tells the time."""

from collections.abc import Callable
from typing import TypeVar, cast

from rig.bench.bench import Bench, Sighting
from rig.boardgames.judge import Judge, Observation
from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import (
    AskJudge,
    CheckVideo,
    LoopAction,
    SendKeys,
    StateMachine,
    TakeFrame,
)

_T = TypeVar("_T")


class Listener:
    """Told of a game as it goes. Override what is of interest."""

    def sighted(self, sighting: Sighting) -> None:
        """A frame was read."""

    def judged(self, observation: Observation, judge: Judge, sighting: Sighting | None) -> None:
        """An observation was recorded. `judge` already includes it."""


class Loop:
    """Runs state machines on a bench, one after another, for one game."""

    def __init__(self, bench: Bench, judge: Judge, listener: Listener) -> None:
        self._bench = bench
        self._listener = listener
        self.state = GameState.first(judge, self._look(), bench.clock.now_s())

    def run(self, start: Callable[[GameState], StateMachine[_T]]) -> _T:
        """Do what a machine asks until it ends, and return its result."""
        machine = start(self.state)
        try:
            action = next(machine)
            while True:
                self.do(action)
                action = machine.send(self.state)
        except StopIteration as end:
            return cast(_T, end.value)

    def do(self, action: LoopAction) -> None:
        now_s = self._bench.clock.now_s
        match action:
            case TakeFrame(after_s):
                self.state = self.state.after_frame(self._look(after_s), now_s())
            case SendKeys(strokes, cursor_to):
                sent_s, up_s = now_s(), self._bench.press(strokes)
                self.state = self.state.after_press(cursor_to, up_s, sent_s, now_s())
            case AskJudge(observation, sighting):
                self.state = self.state.after_record(observation)
                self._listener.judged(observation, self.state.judge, sighting)
            case CheckVideo():
                self._bench.check()

    def _look(self, after_s: float | None = None) -> Sighting:
        sighting = self._bench.video.look(after_s)
        self._listener.sighted(sighting)
        return sighting
