"""The traps in reading a port: an issue 2 board, no Kempston interface, and no floating bus."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from rig.exploring.activity import Activity, Feature, cells_differing, code_without_joystick
from rig.exploring.faults import Fault
from rig.exploring.routes import Route, Setup
from rig.exploring.stalls import EndlessLoop
from rig.exploring.tracer import Tracer, Waypoint
from rig.exploring.traps.trap import SHOWING_FRAMES, DifferenceTrap, frames_of
from rig.programs.code import Instruction, Place, is_own
from rig.spectrum.cells import Flags
from rig.spectrum.keys import Joy, parse_key
from rig.spectrum.presses import NO_KEYS, FramePress, Keys, Presses

_SAMPLES, _SAMPLE_FRAMES = 12, 5
_TRIAL_FRAMES = _SAMPLES * _SAMPLE_FRAMES
_HOLD_FRAMES = _TRIAL_FRAMES // 2
_REFRESH_SHIFTS = (0, 37, 90)
_MOST_EXPERIMENTS = 3
_STEPS_TO_REJOIN = 3000
_MENUS = tuple(tuple(map(parse_key, keys)) for keys in ("12345", "KJS"))
"""Keys among which menus let the player choose keyboard, joystick, Kempston or Sinclair."""


class _Trial(NamedTuple):
    pictures: list[bytes]
    code: set[Place]
    late: Activity
    """Of its second half."""


class _Experiment:
    """Short trials from one moment, on the usual hardware and on the other, with some keys held."""

    def __init__(self, usual: Tracer, differing: Tracer, start: Waypoint, reads: Activity) -> None:
        self.usual, self.differing, self.start, self.reads = usual, differing, start, reads
        self.trial = cache(self._trial)

    def presses(self, keys: Keys) -> Presses:
        frame = self.start.frame
        held = (FramePress(key, frame, frame + _HOLD_FRAMES) for key in keys)
        return Presses.of([*self.start.trail.route.presses, *held])

    def route(self, keys: Keys) -> Route:
        return Route(self.presses(keys), self.start.frame + _TRIAL_FRAMES)

    def differ(self, one: tuple[Tracer, Keys], other: tuple[Tracer, Keys]) -> bool:
        """Whether two trials show different things, whatever R holds, and not by being late."""
        cells: Flags | bool = True
        for shift in _REFRESH_SHIFTS:
            first, second = self.trial(*one, shift).pictures, self.trial(*other, shift).pictures
            cells &= _never_near(first, second) | _never_near(second, first)
            cells &= ~_by_sample(first, self.trial(*one, 0).pictures)
            cells &= ~_by_sample(second, self.trial(*other, 0).pictures)
            if not np.any(cells):
                return False
        return True

    def parting_read(self, keys: Keys, places: set[Place]) -> Instruction:
        """The last of these reads before the two machines take different ways."""
        presses, end = self.presses(keys), self.start.frame + _HOLD_FRAMES
        self.usual.go_to(self.start)
        self.differing.go_to(self.start)
        last = None
        ways = self.usual.steps(presses, end), self.differing.steps(presses, end)
        for place, other in zip(*ways, strict=False):
            if place != other or (last and len(places) == 1):
                break
            if place in places:
                last = self.usual.instruction(place)
        return last or self.usual.instruction(min(places))

    def _trial(self, tracer: Tracer, keys: Keys, shift: int) -> _Trial:
        tracer.go_to(self.start)
        tracer.shift_refresh_register(shift)
        pictures, code = [], set[Place]()
        for held in (keys, NO_KEYS):
            for _ in range(_SAMPLES // 2):
                tracer.play(held, _SAMPLE_FRAMES)
                pictures.append(tracer.picture)
            code |= (late := tracer.take_activity()).own_code
        return _Trial(pictures, code, late)


def _by_sample(one: Sequence[bytes], other: Sequence[bytes]) -> Flags:
    return np.array([cells_differing(*pair) for pair in zip(one, other, strict=True)])


def _never_near(one: Sequence[bytes], other: Sequence[bytes]) -> Flags:
    """For each sample, the cells that the other has neither then, nor just before or after."""
    earlier, later = [other[0], *other[:-1]], [*other[1:], other[-1]]
    cells: Flags = _by_sample(one, other) & _by_sample(one, earlier) & _by_sample(one, later)
    cells[-1] = False
    return cells


@dataclass(frozen=True)
class _InputTrap(DifferenceTrap):
    """A difference that the program may take for the player's doing."""

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        experiments = islice(self._experiments(route), _MOST_EXPERIMENTS)
        return next(filter(None, map(self._judge, experiments)), None) or super().find(route, known)

    def _judge(self, experiment: _Experiment) -> Fault | None:
        raise NotImplementedError

    def _experiments(self, route: Route) -> Iterator[_Experiment]:
        """One for each moment of the route from which the difference changes what runs or shows.

        The way there is on the differing hardware, so that a program can find out what it is on.
        """
        assert self.feature is not None
        usual, differing = Tracer(self.usual, True), Tracer(self.differing, True)
        tried = set[frozenset[Place]]()
        while differing.frame < route.frames and not differing.stop:
            start = differing.save()
            differing.follow(route.presses, start.frame + SHOWING_FRAMES)
            done = differing.take_activity()
            if not (places := done.places_using(self.feature)):
                continue
            usual.go_to(start)
            usual.follow(route.presses, start.frame + SHOWING_FRAMES)
            parted = usual.take_activity().code ^ done.code
            sign = frozenset(places | set(sorted(filter(is_own, parted))[:1]))
            if (parted or usual.picture != differing.picture) and sign not in tried:
                tried.add(sign)
                end = differing.save()
                start = self._before_first_use(differing, start, route.until(end.frame))
                yield _Experiment(usual, differing, start, done)
                differing.go_to(end)

    def _before_first_use(self, tracer: Tracer, start: Waypoint, route: Route) -> Waypoint:
        """Go on as far as can be, since a trial does not press the keys that lead to the read."""
        assert self.feature is not None
        tracer.go_to(start)
        for _ in frames_of(tracer, route):
            if tracer.take_activity().places_using(self.feature):
                break
            start = tracer.save()
        return start


@dataclass(frozen=True)
class Issue2(_InputTrap):
    name = "issue-2"
    title = "An issue 2 board"
    feature = Feature.EAR_BIT
    harm = "On an issue 2 board it {symptom}: bit 6 is set in what {culprit} reads."

    def _judge(self, experiment: _Experiment) -> Fault | None:
        """It is a fault if a key that works on the usual board makes no difference on this."""
        usual, differing, trial = experiment.usual, experiment.differing, experiment.trial
        idle = trial(differing, NO_KEYS, 0).pictures
        for key in experiment.reads.controls_read():
            keys = frozenset({key})
            if isinstance(key, Joy) or trial(differing, keys, 0).pictures != idle:
                continue
            if experiment.differ((usual, NO_KEYS), (usual, keys)):
                seems_down = experiment.differ((usual, NO_KEYS), (differing, NO_KEYS))
                keys = NO_KEYS if seems_down else keys
                effect = "a key seems to be down for ever" if seems_down else f"{key} does nothing"
                places = experiment.reads.places_using(Feature.EAR_BIT)
                return self._wrong_picture(
                    experiment.parting_read(keys, places),
                    experiment.route(keys),
                    f"On an issue 2 board {effect}, because bit 6 of what {{culprit}} reads is "
                    "not masked off.",
                )
        return None


@dataclass(frozen=True)
class NoKempston(_InputTrap):
    name = "no-kempston"
    title = "No Kempston interface"
    feature = Feature.KEMPSTON
    harm = "With no Kempston interface it {symptom}: nothing answers {culprit}."

    played_by_keys: frozenset[Place] = frozenset()
    """Code that has been seen to run on and on without any read of the joystick."""

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        fault = super().find(route, known)
        return (
            None if fault is None or _code_after_chosen_read(fault) & self.played_by_keys else fault
        )

    def is_meant(self, fault: Fault) -> bool:
        """Whether a menu chose the joystick: other keys there reach the same code without it."""
        if not (after_read := _code_after_chosen_read(fault)):
            return False
        routes = _with_other_choices(fault.route)
        return any(after_read & _code_played_by_keys(self.usual, each) for each in routes)

    def _judge(self, experiment: _Experiment) -> Fault | None:
        """It is a fault if the program keeps reading the port, and acts as if the stick moved."""
        usual, differing, trial = experiment.usual, experiment.differing, experiment.trial
        at_rest, without = trial(usual, NO_KEYS, 0), trial(differing, NO_KEYS, 0)
        places = experiment.reads.places_using(Feature.KEMPSTON)
        if not places & at_rest.late.places_using(Feature.KEMPSTON):
            return None
        if not experiment.differ((usual, NO_KEYS), (differing, NO_KEYS)):
            return None
        for keys in (frozenset(Joy), *(frozenset({switch}) for switch in Joy)):
            pushed = trial(usual, keys, 0)
            half = _SAMPLES // 2
            looks_pushed = pushed.pictures[:half] == without.pictures[:half]
            if (looks_pushed or pushed.code & without.code - at_rest.code) and experiment.differ(
                (usual, NO_KEYS), (usual, keys)
            ):
                return self._wrong_picture(
                    experiment.parting_read(NO_KEYS, places),
                    experiment.route(NO_KEYS),
                    "With no Kempston interface the joystick seems to move by itself, because "
                    "{culprit} reads its port all the same.",
                )
        return None


def _code_after_chosen_read(fault: Fault) -> set[Place]:
    """The code that a faulty read of the joystick returns to. It is empty if no key led there.

    If that code also runs without the read, then a menu chose the joystick, which is no fault.
    """
    if fault.culprit is None:
        return set()
    tracer, read = Tracer(fault.setup), fault.culprit.place
    reading = (
        frame
        for frame in frames_of(tracer, fault.route)
        if read in tracer.take_activity().places_using(Feature.KEMPSTON)
    )
    frame = next(reading, 0)
    if not fault.route.until(frame + 1).presses:
        return set()
    tracer = Tracer(fault.setup)
    tracer.follow(fault.route.presses, frame)
    steps = tracer.steps(fault.route.presses, frame + 2)
    next((place for place in steps if place == read), None)
    depth, code = tracer.sp, set[Place]()
    for place in islice(steps, _STEPS_TO_REJOIN):
        if tracer.sp >= depth:
            depth = tracer.sp
            code.add(place)
    return set(filter(is_own, code))


def _with_other_choices(route: Route) -> Iterator[Route]:
    """The route with one key changed for another that a menu may offer, or else left out."""
    pressed = list(dict.fromkeys(press.key for press in route.presses))
    for menu in _MENUS:
        for key, other in product(pressed, menu):
            if key in menu and other is not key:
                changed = (p._replace(key=other) if p.key is key else p for p in route.presses)
                yield Route(Presses.of(changed), route.frames)
    for key in pressed:
        yield Route(Presses.of(p for p in route.presses if p.key is not key), route.frames)


def _code_played_by_keys(setup: Setup, route: Route) -> set[Place]:
    """The code that keeps running after a route, unless the joystick is read then."""
    tracer = Tracer(setup, notes_reads=False)
    tracer.follow(route.presses, route.frames)
    with tracer.noting_code():
        tracer.play(NO_KEYS, SHOWING_FRAMES)
        first = tracer.take_activity()
        tracer.play(NO_KEYS, SHOWING_FRAMES)
        return code_without_joystick(first, tracer.take_activity())


@dataclass(frozen=True)
class NoFloatingBus(DifferenceTrap):
    name = "no-floating-bus"
    title = "No floating bus"
    feature = Feature.FLOATING_BUS
    harm = "With no floating bus it {symptom}: {culprit} always reads FF."
