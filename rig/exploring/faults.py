"""What can be wrong with a program, and the replay that finds a reset, a hang or an error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple, Protocol

from rig.exploring.routes import FRAMES_PER_S, Route, Setup
from rig.exploring.stalls import STILL_FRAMES, EndlessLoop, stall_at
from rig.exploring.tracer import Stop, StopKind, Tracer
from rig.programs.code import Instruction, Place, address_of, is_own
from rig.programs.symbols import Symbols

_TRAIL_FRAMES = 4
"""How far back the program's last instruction is sought, before a stop in the ROM."""


class Symptom(Enum):
    RESET = "resets the machine"
    ERROR = "goes back to BASIC with an error"
    HANG = "hangs"
    PICTURE = "shows a wrong picture"
    UNSEEN = "does something that harms no simulated machine"


class Cause(NamedTuple):
    """The hardware on which a fault depends."""

    name: str
    said: str
    """A sentence, in which {culprit} stands for the instruction."""
    machines: str
    works_on: Setup
    """Where the same presses do no harm."""


@dataclass(frozen=True)
class Fault:
    """Something that goes wrong at the end of a route."""

    symptom: Symptom
    culprit: Instruction | None
    """The instruction to blame. None if the program starts with the fault."""
    setup: Setup
    route: Route
    report: str = ""
    """The error report that BASIC printed."""
    stall: EndlessLoop | None = None
    cause: Cause | None = None
    crashed_at: Instruction | None = None
    """Where the symptom showed, if that is not the culprit."""

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for two sightings of one fault."""
        return (self.cause.name if self.cause else self.symptom), _where(self.culprit)

    @property
    def crash_identity(self) -> tuple[object, ...]:
        """Its identity as a plain crash, whatever hardware causes it."""
        return self.symptom, _where(self.crashed_at or self.culprit)

    def is_same_as(self, other: "Fault") -> bool:
        """Whether one change mends both, as when a write breaks a 128 and a +2A alike."""
        are_traps = self.cause and other.cause and self.culprit
        return self.identity == other.identity or bool(are_traps and self.culprit == other.culprit)

    def blamed_on(self, culprit: Instruction | None, cause: Cause) -> "Fault":
        return replace(
            self, culprit=culprit, cause=cause, crashed_at=self.crashed_at or self.culprit
        )

    def message(self, symbols: Symbols) -> str:
        culprit = self.culprit.in_words(symbols) if self.culprit else "its load"
        if self.cause:
            said = self.cause.said.format(culprit=culprit, symptom=self.symptom.value)
            return f"{said[0].upper()}{said[1:]} This affects {self.cause.machines}."
        frame = self.route.frames - 1
        when = f"in frame {frame} ({frame / FRAMES_PER_S:.1f} s)"
        if self.symptom is Symptom.ERROR:
            return f"It goes back to BASIC {when} with the error `{self.report}`, from {culprit}."
        if self.symptom is Symptom.RESET:
            return f"It resets the machine {when}, from {culprit}."
        assert self.stall is not None
        if self.stall.culprit.text == "HALT" and len(self.stall.loop) == 1:
            return f"It hangs {when}, with interrupts off, on {culprit}."
        said = f"It hangs {when}, in a loop that no key ends. The loop closes with {culprit}."
        return f"{said} Only its interrupt handler still draws." if self.stall.moving else said


def _where(instruction: Instruction | None) -> object:
    return instruction and (
        instruction.basic_line,
        0 if instruction.basic_line else instruction.place,
    )


class Detector(Protocol):
    """Looks for one kind of fault, by replaying a route from a new load."""

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        """The first such fault. `known` stalls need not be proved again."""
        ...

    def unplugged(self) -> "Detector":
        """The same detector, on machines with no Kempston interface."""
        ...


@dataclass(frozen=True)
class CrashDetector:
    """Finds a reset, a return to BASIC with an error, or a stall, on one machine."""

    setup: Setup

    def unplugged(self) -> "CrashDetector":
        return CrashDetector(replace(self.setup, kempston=False))

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        tracer = Tracer(self.setup, notes_reads=False)
        places: list[Place] = []
        while tracer.frame < route.frames + STILL_FRAMES and not tracer.stop:
            tracer.follow(route.presses, tracer.frame + 1)
            places.append(tracer.pc)
        stop, still_from = tracer.stop, tracer.frame - tracer.pace.still_frames
        if stop and stop.kind is not StopKind.HALT:
            return self._stopped(stop, route)
        is_still = tracer.pace.still_frames >= STILL_FRAMES // 2
        if not (stop or is_still or tracer.save().has_own_handler):
            return None
        if (stall := stall_at(tracer, known)) is None:
            return None
        while places and places[-1] in stall.loop:
            places.pop()
        frame = stop.frame if stop else max(len(places), 0 if stall.moving else still_from - 1)
        return Fault(Symptom.HANG, stall.culprit, self.setup, route.until(frame + 1), stall=stall)

    def _stopped(self, stop: Stop, route: Route) -> Fault | None:
        if stop.kind is StopKind.END:
            return None
        route = route.until(stop.frame + 1)
        culprit = self._last_own_instruction(stop, route)
        if stop.kind is StopKind.RESET:
            return Fault(Symptom.RESET, culprit, self.setup, route)
        return Fault(Symptom.ERROR, culprit, self.setup, route, stop.said)

    def _last_own_instruction(self, stop: Stop, route: Route) -> Instruction:
        """The instruction that last sent the Z80 into the ROM, or into empty memory."""
        if stop.instruction and is_own(stop.place) and stop.instruction.text != "NOP":
            return stop.instruction
        tracer, last = Tracer(self.setup, notes_reads=False), None
        tracer.follow(route.presses, stop.frame - _TRAIL_FRAMES)
        peek, trail = tracer.machine.peek, dict[Place, Instruction]()
        for place in tracer.steps(route.presses, stop.frame + 1):
            if tracer.stop or (place, tracer.frame) == (stop.place, stop.frame):
                break
            if is_own(place) and peek(address_of(place)) != b"\0":
                last = trail[place] = trail.get(place) or tracer.instruction(place)
        return last or tracer.instruction(stop.place)
