"""One exploration: the play, the replays on other hardware, and the proof of each fault."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from rig.exploring.activity import Use
from rig.exploring.faults import CrashDetector, Detector, Fault
from rig.exploring.novelty import changed_values
from rig.exploring.routes import FRAMES_PER_S, Route, Setup
from rig.exploring.search import Search, Task
from rig.exploring.shrinking import shrink
from rig.exploring.stalls import EndlessLoop, ends_on_purpose
from rig.exploring.tasks import PlaySegment, TaskResult
from rig.exploring.tracer import Tracer
from rig.exploring.traps.memory import ContendedI, InterruptByte, UnclearedRam
from rig.exploring.traps.paging import On128
from rig.exploring.traps.plus2a import OnPlus2A
from rig.exploring.traps.ports import Issue2, NoFloatingBus, NoKempston
from rig.exploring.traps.trap import Effect, Trap
from rig.exploring.workers import Submit
from rig.programs.basic_roms import foreign_basic_needed
from rig.spectrum.keys import Control, Joy
from rig.spectrum.models import ZX128
from rig.spectrum.presses import NO_KEYS

MOST_FAULTS = 10
_FIRST_STAGE_FRAMES = 120 * FRAMES_PER_S
"""Other hardware is tried after this much play, so that its faults show early, and at the end."""
_FEWEST_TASKS, _MOST_TASKS, _FRAMES_FOR_A_TASK = 4, 64, 4000
"""How many tasks run at once. More keep more cores busy, but are planned with less knowledge."""
_REPLAY_SHARE = 0.2
"""Each trap may replay this share of the time that was played."""
_AFTERMATH_FRAMES = 100
_LOADER_FRAMES = 3
_MOST_REPEATS = 2


@dataclass(frozen=True)
class Target:
    """The program to explore."""

    setup: Setup
    on_48k: Setup | None = None
    """How a 48K loads it, if one can."""
    prefix: Route = field(default_factory=Route)
    """The user's presses, after which play begins."""

    def on_other_model(self, setup: Setup) -> Setup | None:
        """A 48K in place of a 128, or the other way round. None if a 48K cannot load it."""
        if not setup.model.has_paging:
            return replace(setup, model=ZX128)
        if self.on_48k is None:
            return None
        return replace(self.on_48k, hardware=setup.hardware, kempston=setup.kempston)


class Proof(NamedTuple):
    """A fault that a replay has confirmed, and whether it is only the program's ending."""

    fault: Fault
    is_ending: bool


@dataclass(frozen=True)
class ReplaySummary:
    """The result of replaying on one kind of other hardware."""

    title: str
    all_clear: str
    """What to say if they found nothing."""
    reason_to_skip: str | None = None
    """Why nothing was replayed."""
    frames: int = 0
    changes_picture: bool = False


class Exploration:
    """Explores a program for a number of frames. Its results so far can be read at any time."""

    def __init__(self, target: Target, frames: int, seed: int) -> None:
        self.target, self.frames = target, frames
        tracer = Tracer(target.setup, notes_code=True)
        tracer.follow(target.prefix.presses, target.prefix.frames)
        if tracer.is_loading:  # The tape has only just ended.
            tracer.play(NO_KEYS, _LOADER_FRAMES)
            self.target = replace(target, prefix=target.prefix.then_idle(_LOADER_FRAMES))
        start = tracer.save()
        first = PlaySegment(
            start, tracer.take_activity(), changed_values(start.banks, start.banks, 0)
        )
        self.search = Search(target.setup, first, seed)
        self.coverage = self.search.coverage
        self.faults: list[Fault] = []
        self.endings: list[Fault] = []
        """Stalls that seem to be meant."""
        self.doubts: list[Fault] = []
        """Stalls that may be only long work."""
        self.replays: dict[str, ReplaySummary] = {}
        self._suspects = 0
        self._excused: set[object] = set()
        self._replayed: dict[str, set[Route]] = {}
        self._proofs: deque[Future[Proof | None]] = deque()

    def run(self, submit: Submit, progress: Callable[[str], None]) -> Generator[Fault, None, None]:
        """Give each fault as soon as it is proved. `progress` is told what is being done."""
        for stage_end in sorted({min(_FIRST_STAGE_FRAMES, self.frames), self.frames}):
            yield from self._play(stage_end, submit, progress)
            progress("Proving")
            yield from self._proved(wait=True)
            yield from self._try_other_hardware(submit, progress)

    def _play(self, until: int, submit: Submit, progress: Callable[[str], None]) -> Iterator[Fault]:
        search = self.search
        most = min(max(self.frames // _FRAMES_FOR_A_TASK, _FEWEST_TASKS), _MOST_TASKS)
        out: deque[tuple[Task, Future[TaskResult]]] = deque()
        while True:
            while search.suspects:
                route = search.suspects.popleft()
                self._suspects += 1
                if self._suspects <= 3 * MOST_FAULTS:
                    keys, stalls = self.coverage.keys_answered, tuple(search.stalls)
                    self._proofs.append(submit(partial(_judge, self.target, route, stalls, keys)))
            yield from self._proved(wait=False)
            room = min(most, _FEWEST_TASKS + search.frames // 500)
            while len(out) < room and (
                task := search.plan(search.frames + sum(each.frames for each, _ in out) < until)
            ):
                out.append((task, submit(task.run)))
            if not out:
                return
            task, result = out.popleft()
            search.learn(task, result.result())
            progress("Playing")

    def _try_other_hardware(
        self, submit: Submit, progress: Callable[[str], None]
    ) -> Iterator[Fault]:
        running = []
        for trap in self._traps():
            uses = [use for use in self.coverage.uses if use.feature is trap.feature]
            before = self.replays.setdefault(trap.name, ReplaySummary(trap.title, trap.all_clear))
            self.replays[trap.name] = replace(
                before, reason_to_skip=self._reason_to_skip(trap, uses)
            )
            if self.replays[trap.name].reason_to_skip is None:
                routes, stalls = self._routes_for(trap, uses), tuple(self.search.stalls)
                known = {fault.identity for fault in self.faults}
                running.append(
                    (trap, routes, submit(partial(_replay, trap, routes, stalls, known)))
                )
        for trap, routes, replay in running:
            progress(f"Replaying: {trap.title}")
            faults, changes_picture = replay.result()
            before = self.replays[trap.name]
            self.replays[trap.name] = replace(
                before,
                frames=before.frames + sum(route.frames for route in routes),
                changes_picture=before.changes_picture or changes_picture,
            )
            prefix, keys = self.target.prefix, self.coverage.keys_answered
            self._proofs += [
                submit(partial(_prove_trap, trap, each, prefix, keys)) for each in faults
            ]
            yield from self._proved(wait=False)
        progress("Proving")
        yield from self._proved(wait=True)

    def _traps(self) -> list[Trap]:
        usual, excused = self.target.setup, frozenset(self._excused)
        return [
            Issue2(usual, excused),
            NoFloatingBus(usual, excused),
            NoKempston(usual, excused, frozenset(self.coverage.played_by_keys)),
            InterruptByte(usual, excused),
            UnclearedRam(usual, excused),
            ContendedI(usual, excused),
            On128(usual, excused, on_48k=self.target.on_48k),
            OnPlus2A(usual, excused),
        ]

    def _reason_to_skip(self, trap: Trap, uses: Sequence[Use]) -> str | None:
        if isinstance(trap, Issue2) and self.target.on_48k is None:
            return "It is a 128's program."
        return trap.reason_to_skip(uses)

    def _routes_for(self, trap: Trap, uses: Sequence[Use]) -> list[Route]:
        """New routes to replay, as time allows: first to each use of the feature, then to code."""
        search, done = self.search, self._replayed.setdefault(trap.name, set())
        to_uses = sorted((self.coverage.uses[use] for use in uses), key=lambda route: route.frames)
        to_code = [each.route for each in sorted(self.coverage.discoveries, key=lambda t: t.frame)]
        # The nearest and the furthest by turns.
        mixed = [each for pair in zip(to_code, reversed(to_code), strict=True) for each in pair]
        frames_left, routes = _REPLAY_SHARE * search.frames, list[Route]()
        for route in (*to_uses, self.target.prefix.then_idle(_AFTERMATH_FRAMES), *mixed):
            is_needed = route in to_uses and frames_left > -search.frames
            if route not in done and (is_needed or route.frames <= frames_left or not routes):
                done.add(route)
                routes.append(route.then_idle(_AFTERMATH_FRAMES))
                frames_left -= routes[-1].frames - self.target.prefix.frames / 2
        return routes

    def _proved(self, wait: bool) -> Iterator[Fault]:
        """Take in the proofs that have ended, in the order in which they began."""
        while self._proofs and (wait or self._proofs[0].done()):
            if (proof := self._proofs.popleft().result()) is None:
                continue
            fault = proof.fault
            self._excused.add(fault.crash_identity)
            if proof.is_ending:
                kept = self.endings
            else:
                kept = self.doubts if fault.stall and not fault.stall.is_proved else self.faults
            if len(kept) < MOST_FAULTS and not any(fault.is_same_as(each) for each in kept):
                kept.append(fault)
                if kept is self.faults:
                    yield fault


def _judge(
    target: Target, route: Route, stalls: Sequence[EndlessLoop], keys: Sequence[Control]
) -> Proof | None:
    """Replay a route on which play met a fault, and see whether a 48K is spared it."""
    detector = CrashDetector(target.setup)
    if (fault := detector.find(route, stalls)) is None:
        return None
    if foreign_basic_needed(target.setup.snapshot, fault.route.presses, fault.route.frames):
        return Proof(fault, is_ending=True)
    proof = _prove(detector, fault, target.prefix, keys)
    if not proof.is_ending and target.setup.model.has_paging:
        on_128 = On128(proof.fault.setup, on_48k=target.on_48k)
        blamed = on_128.find(proof.fault.route, stalls)
        if blamed and blamed.crash_identity == proof.fault.crash_identity:
            return Proof(blamed, is_ending=False)
    return proof


def _prove(detector: Detector, fault: Fault, prefix: Route, keys: Sequence[Control]) -> Proof:
    fault = _without_joystick(detector, shrink(detector, fault, prefix, keys))
    is_ending = fault.stall and ends_on_purpose(fault.setup, fault.route, fault.stall)
    return Proof(fault, bool(is_ending))


def _prove_trap(trap: Trap, fault: Fault, prefix: Route, keys: Sequence[Control]) -> Proof | None:
    proof = _prove(trap, fault, prefix, keys)
    return None if trap.is_meant(proof.fault) else proof


def _without_joystick(detector: Detector, fault: Fault) -> Fault:
    """The same fault on a machine with no joystick, as the usual benches are, if it shows there."""
    if not fault.setup.kempston or any(
        isinstance(key, Joy) for key in fault.route.presses.controls
    ):
        return fault
    found = detector.unplugged().find(fault.route, [fault.stall] if fault.stall else [])
    return found if found and found.identity == fault.identity else fault


def _replay(
    trap: Trap,
    routes: Sequence[Route],
    stalls: Sequence[EndlessLoop],
    known: set[tuple[object, ...]],
) -> tuple[list[Fault], bool]:
    """The new faults on these routes, and whether the hardware changed any picture."""
    found: dict[object, Fault] = {}
    changes_picture, repeats = False, 0
    for route in routes:
        effect = trap.effect_on(route)
        changes_picture |= effect is Effect.PICTURE
        met = [*stalls, *(each.stall for each in found.values() if each.stall)]
        if effect and (fault := trap.find(route, met)):
            if fault.identity in known or fault.identity in found:
                repeats += 1
            else:
                found[fault.identity] = fault
        # A fault on the way in hides all that lies behind it.
        if repeats == _MOST_REPEATS or len(found) == MOST_FAULTS:
            break
    return list(found.values()), changes_picture
