"""Hands screens to a test, each with the later frames that can clear up what it left unread."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast, overload

from rig.screen.font import Font
from rig.screen.questions import StrictScreen
from rig.screen.screen import Screen
from rig.screen.unknowns import UnknownsGiven
from rig.testing.outcome import Outcome
from rig.testing.viewer import Viewer
from rig.wires.boundary import Clock

_R = TypeVar("_R")
_CLEARING_S = 0.7
"""For so long after a frame, others may fill its gaps. FLASH is then back in the same phase."""
_RECORDED_NEIGHBOURS = 3


class LatestScreen:
    """The screen of a test's latest call. Its questions may look again, until the test moves on."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._outcome: Outcome[Any] | None = None
        self.unknowns = UnknownsGiven()

    def hand_over(
        self, outcome: Outcome[_R], viewer: Viewer, fonts: tuple[Font, ...]
    ) -> Outcome[_R]:
        """The outcome with strict screens, as its value and for its error."""
        self._outcome, end_s = outcome, self._clock.now_s() + _CLEARING_S

        def later_frames() -> Iterator[Screen]:
            while self._outcome is outcome and self._clock.now_s() < end_s:
                yield viewer.look().sighting.screen

        strict, seen = outcome, outcome.sighting
        if isinstance(outcome.value, Screen):
            value = StrictScreen.of(outcome.value, fonts, later_frames, self.unknowns)
            strict = replace(strict, value=cast(_R, value))
        if isinstance(recorded := getattr(outcome.value, "screens", None), RecordedScreens):
            recorded.unknowns = self.unknowns
        if seen and not outcome.met:
            screen = StrictScreen.of(seen.screen, fonts, later_frames, self.unknowns)
            strict = replace(strict, sighting=replace(seen, screen=screen))
        return strict

    def move_on(self) -> None:
        self._outcome = None


class RecordedScreens(Sequence[Screen]):
    """A recording's screens. Each can be cleared up by the next few, or at the end by the last."""

    def __init__(self, screens: Sequence[Screen], fonts: tuple[Font, ...]) -> None:
        self._screens, self._fonts = screens, fonts
        self.unknowns: UnknownsGiven | None = None
        """Those of the test that the recording was handed to."""

    def __len__(self) -> int:
        return len(self._screens)

    @overload
    def __getitem__(self, index: int) -> Screen: ...

    @overload
    def __getitem__(self, index: slice) -> list[Screen]: ...

    def __getitem__(self, index: int | slice) -> Screen | list[Screen]:
        numbers = range(len(self))
        if isinstance(index, slice):
            return [self[each] for each in numbers[index]]
        after = numbers[numbers[index] + 1 :][:_RECORDED_NEIGHBOURS]
        before = numbers[: numbers[index]][::-1][: _RECORDED_NEIGHBOURS - len(after)]
        return StrictScreen.of(
            self._screens[index],
            self._fonts,
            lambda: (self._screens[each] for each in (*after, *before)),
            self.unknowns,
        )
