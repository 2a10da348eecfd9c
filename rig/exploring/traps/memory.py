"""The traps in memory: the vector of IM 2, RAM that was never set, and I in contended memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rig.exploring.activity import Feature, Use
from rig.exploring.faults import Cause, CrashDetector, Fault, Symptom
from rig.exploring.routes import Route, Setup
from rig.exploring.stalls import EndlessLoop
from rig.exploring.tracer import Tracer
from rig.exploring.traps.trap import (
    SHOWING_FRAMES,
    DifferenceTrap,
    Trap,
    first_difference,
    frames_of,
    instruction_causing,
    picture_at_end,
)
from rig.programs.code import Instruction
from rig.spectrum.snapshot import RAM_START

_FILLS = (0xFF, 0x55, 0xAA, 0x3C, 0x81, 0x07)
_FEWEST_SHOWN = 8
_LASTING_FRAMES = 25


@dataclass(frozen=True)
class InterruptByte(DifferenceTrap):
    name = "interrupt-byte"
    title = "Another byte on the bus at an interrupt"
    feature = Feature.VECTOR
    harm = (
        "With another byte than FF on the bus at an interrupt it {symptom}: after {culprit}, I "
        "does not point to a table of 257 equal bytes."
    )

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        if fault := super().find(route, known):
            return fault
        if (frame := first_difference(self.usual, self.differing, route)) is None:
            return None
        route = route.until(frame + SHOWING_FRAMES)
        return self._wrong_picture(self._setter(route), route, self.harm)

    def _culprit(self, fault: Fault) -> Instruction | None:
        return self._setter(fault.route)

    def _setter(self, route: Route) -> Instruction | None:
        return instruction_causing(self.usual, route, lambda tracer: tracer.has_uneven_vectors)


@dataclass(frozen=True)
class UnclearedRam(DifferenceTrap):
    name = "uncleared-ram"
    title = "Other RAM at power-on"
    feature = None
    harm = "If RAM was not cleared it {symptom}: {culprit} reads memory that nothing has set."

    def reason_to_skip(self, uses: Sequence[Use]) -> str | None:
        if self.usual.snapshot.unset:
            return None
        return "Not tried: a snapshot does not show which bytes the program leaves unset."

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        if fault := super().find(route, known):
            return fault
        if (frame := first_difference(self.usual, self.differing, route)) is None:
            return None
        for part in (route.until(frame + SHOWING_FRAMES), route):
            if self._needs_zeros(part):
                fault = self._wrong_picture(None, part, self.harm)
                return replace(fault, culprit=self._culprit(fault))
        return None

    def _needs_zeros(self, route: Route) -> bool:
        """Whether the picture differs in a way that random numbers from that RAM would not.

        Either all that is not zero gives one same picture, or the bytes themselves are shown.
        """
        cleared, *others = (
            np.frombuffer(picture_at_end(setup, route), np.uint8)
            for setup in (self.usual, self.differing, *map(self._filled, _FILLS))
        )
        if all((each == others[0]).all() for each in others):
            return bool((others[0] != cleared).any())
        shown = np.all([each == fill for each, fill in zip(others[1:], _FILLS, strict=True)], 0)
        return int(shown.sum()) >= _FEWEST_SHOWN

    def _filled(self, byte: int) -> Setup:
        hardware = self.usual.hardware.model_copy(update={"power_on_ram": byte})
        return replace(self.usual, hardware=hardware)

    def _culprit(self, fault: Fault) -> Instruction | None:
        """Find the bytes that matter by halving, and then the first instruction to read them."""
        addresses = [address for gap in self.usual.snapshot.unset for address in gap]
        while len(addresses) > 1:
            halves = addresses[: len(addresses) // 2], addresses[len(addresses) // 2 :]
            if not (half := next((each for each in halves if self._shows(fault, each)), None)):
                break
            addresses = half
        cleared, other = Tracer(self.usual), Tracer(self._unset_only(addresses))
        starts = cleared.save(), other.save()
        for _ in zip(frames_of(cleared, fault.route), frames_of(other, fault.route), strict=False):
            if cleared.picture != other.picture or _has_spread(cleared, other, addresses):
                break
            starts = cleared.save(), other.save()
        cleared.go_to(starts[0])
        other.go_to(starts[1])
        last, presses = None, fault.route.presses
        ways = (each.steps(presses, each.frame + 1) for each in (cleared, other))
        for place, _ in zip(*ways, strict=False):
            if cleared.registers != other.registers:
                break
            last = place
            # A block move takes bytes through no register.
            is_source = addresses[0] <= cleared.hl <= addresses[-1]
            if is_source and cleared.instruction(place).text.startswith(("LDI", "LDD")):
                break
        return None if last is None else cleared.instruction(last)

    def _shows(self, fault: Fault, addresses: Sequence[int]) -> bool:
        setup = self._unset_only(addresses)
        if fault.symptom is Symptom.PICTURE:
            return picture_at_end(setup, fault.route) != picture_at_end(self.usual, fault.route)
        found = CrashDetector(setup).find(fault.route, [fault.stall] if fault.stall else [])
        return found is not None and found.symptom is fault.symptom

    def _unset_only(self, addresses: Sequence[int]) -> Setup:
        first, end = addresses[0], addresses[-1] + 1
        gaps = (range(max(g.start, first), min(g.stop, end)) for g in self.usual.snapshot.unset)
        snapshot = replace(self.usual.snapshot, unset=tuple(filter(None, gaps)))
        return replace(self.differing, snapshot=snapshot)


def _has_spread(one: Tracer, other: Tracer, addresses: Sequence[int]) -> bool:
    """Whether two machines differ in more than these addresses."""
    first, second = (np.frombuffer(each.machine.snapshot().ram, np.uint8) for each in (one, other))
    differing = np.flatnonzero(first != second) + RAM_START
    is_within = (differing >= addresses[0]) & (differing <= addresses[-1])
    return one.registers != other.registers or not is_within.all()


@dataclass(frozen=True)
class ContendedI(Trap):
    name = "snow"
    title = "I in contended memory"
    feature = Feature.CONTENDED_I

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        """Find snow that lasts. A moment of it, as while a bank is being filled, is no fault."""
        tracer, clear_frame = Tracer(self.usual, notes_reads=False), -1
        for frame in frames_of(tracer, route):
            if not tracer.has_snow:
                clear_frame = frame
            elif frame - clear_frame == _LASTING_FRAMES:
                break
        else:
            return None
        shown = route.until(tracer.frame)
        culprit = instruction_causing(
            self.usual, shown, lambda each: each.has_snow, max(clear_frame, 0)
        )
        said = (
            f"Register I points into contended memory, at {tracer.machine.core.registers.i:02X}00, "
            "after {culprit}. That puts snow on the picture, and can crash a 128."
        )
        clear = replace(self.usual, hardware=self.usual.hardware.model_copy(update={"snow": False}))
        cause = Cause(self.name, said, "the 16K, 48K, 128 and +2", clear)
        return Fault(Symptom.PICTURE, culprit, self.usual, shown, cause=cause)
