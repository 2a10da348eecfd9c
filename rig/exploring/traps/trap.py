"""What every trap has in common: a replay on other hardware, which looks for harm done there.

That the picture differs proves nothing, since the hardware may only have seeded random numbers.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import ClassVar, Self

from rig.exploring.activity import Feature, Use
from rig.exploring.faults import Cause, CrashDetector, Fault, Symptom
from rig.exploring.routes import Route, Setup
from rig.exploring.stalls import EndlessLoop
from rig.exploring.tracer import Tracer
from rig.programs.code import Instruction, Place
from rig.spectrum.hardware import DIFFERENCES, HardwareDifference

SHOWING_FRAMES = 25
"""The time that a difference is given to reach the screen."""


class Effect(IntEnum):
    NONE = 0
    INSIDE = 1
    """The Z80 may have gone another way, with nothing to show for it."""
    PICTURE = 2


@dataclass(frozen=True)
class Trap:
    """A Detector for faults that only some hardware brings out."""

    name: ClassVar[str]
    title: ClassVar[str]
    feature: ClassVar[Feature | None]
    """The feature that a program must use for this hardware to matter."""
    all_clear: ClassVar[str] = "No harm was seen."

    usual: Setup
    excused: frozenset[object] = frozenset()
    """The identities of the faults and endings that show on the usual machine too."""

    def reason_to_skip(self, uses: Sequence[Use]) -> str | None:
        """Why this hardware cannot matter to a program with these uses of the feature."""
        return None if uses else "It was not seen to use this."

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        raise NotImplementedError

    def is_meant(self, fault: Fault) -> bool:
        """Whether a fault that was found is excused after all. It may be slow, so it comes last."""
        return False

    def unplugged(self) -> Self:
        return replace(self, usual=replace(self.usual, kempston=False))

    def effect_on(self, route: Route) -> Effect:
        """What difference the hardware makes, harmless or not. It is quicker than `find`."""
        return Effect.INSIDE

    def _crash_only_on(
        self, setup: Setup, works_on: Setup, route: Route, known: Sequence[EndlessLoop]
    ) -> Fault | None:
        fault = CrashDetector(setup).find(route, known)
        if fault is None or fault.identity in self.excused:
            return None
        if fault.stall and not fault.stall.is_proved:
            return None
        stalls = [*known, fault.stall] if fault.stall else known
        there = CrashDetector(works_on).find(fault.route, stalls)
        return None if there and there.identity == fault.identity else fault


@dataclass(frozen=True)
class DifferenceTrap(Trap):
    """A trap that is the one of DIFFERENCES with the same name."""

    harm: ClassVar[str]
    """The sentence for a crash, with {culprit} and {symptom}."""

    @property
    def difference(self) -> HardwareDifference:
        return next(each for each in DIFFERENCES if each.name == self.name)

    @property
    def differing(self) -> Setup:
        return self.usual.differing(self.difference)

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        if fault := self._crash_only_on(self.differing, self.usual, route, known):
            return fault.blamed_on(self._culprit(fault), self._cause(self.harm))
        return None

    def effect_on(self, route: Route) -> Effect:
        effect = Effect.NONE
        for _, usual, differing in _in_step(self.usual, self.differing, route):
            if usual.picture != differing.picture:
                return Effect.PICTURE
            if usual.registers != differing.registers:
                effect = Effect.INSIDE
        return effect

    def _culprit(self, fault: Fault) -> Instruction | None:
        """The instruction that met the difference. By default it is the last that used it."""
        assert self.feature is not None
        if fault.stall and (places := fault.stall.activity.places_using(self.feature)):
            return last_to_run(fault.setup, fault.route.then_idle(2), places)
        return last_use(fault.setup, fault.route, self.feature)

    def _cause(self, said: str) -> Cause:
        return Cause(self.name, said, self.difference.machines, self.usual)

    def _wrong_picture(self, culprit: Instruction | None, route: Route, said: str) -> Fault:
        return Fault(Symptom.PICTURE, culprit, self.differing, route, cause=self._cause(said))


def frames_of(tracer: Tracer, route: Route) -> Iterator[int]:
    """Follow a route, and pause after each frame. It gives that frame's number."""
    while tracer.frame < route.frames and not tracer.stop:
        tracer.follow(route.presses, tracer.frame + 1)
        yield tracer.frame - 1


def picture_at_end(setup: Setup, route: Route) -> bytes:
    tracer = Tracer(setup, notes_reads=False)
    tracer.follow(route.presses, route.frames)
    return tracer.picture


def _in_step(one: Setup, other: Setup, route: Route) -> Iterator[tuple[int, Tracer, Tracer]]:
    """Follow a route on two machines, and pause after each frame."""
    first, second = Tracer(one, notes_reads=False), Tracer(other, notes_reads=False)
    for frame, _ in zip(frames_of(first, route), frames_of(second, route), strict=False):
        yield frame, first, second


def first_difference(one: Setup, other: Setup, route: Route) -> int | None:
    """The first frame that ends with different pictures."""
    pairs = _in_step(one, other, route)
    return next((frame for frame, first, second in pairs if first.picture != second.picture), None)


def last_use(setup: Setup, route: Route, feature: Feature) -> Instruction | None:
    tracer, places, last = Tracer(setup), set[Place](), 0
    for frame in frames_of(tracer, route):
        if used := tracer.take_activity().places_using(feature):
            places, last = used, frame
    return last_to_run(setup, route.until(last + 1), places)


def last_to_run(setup: Setup, route: Route, places: set[Place]) -> Instruction | None:
    """Which of some instructions ran last, as the route ended."""
    tracer, last = Tracer(setup), None
    tracer.follow(route.presses, route.frames - 3)
    for place in tracer.steps(route.presses, route.frames):
        if place in places:
            last = tracer.instruction(place)
    return last or next(map(tracer.instruction, sorted(places)), None)


def instruction_causing(
    setup: Setup, route: Route, holds: Callable[[Tracer], bool], since_frame: int = 0
) -> Instruction | None:
    """The instruction after which something came to hold. None if it did from the start."""
    tracer, last = Tracer(setup, notes_reads=False), None
    tracer.follow(route.presses, since_frame)
    before = tracer.save()
    for _ in frames_of(tracer, route):
        if holds(tracer):
            break
        before = tracer.save()
    tracer.go_to(before)
    for place in tracer.steps(route.presses, tracer.frame + 1):
        if not holds(tracer):
            last = place
    return None if last is None else tracer.instruction(last)
