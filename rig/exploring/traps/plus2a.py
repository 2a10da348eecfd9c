"""The trap of a +2A's paging ports.

A +2A pages for fewer ports than a 128 does, and that is simulated. It also has port 1FFD, which is
not, so a write to that is judged by the code that the program goes on to run.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from rig.exploring.activity import A14, Feature, PagingWrite
from rig.exploring.faults import Cause, Fault, Symptom
from rig.exploring.routes import Route, Setup
from rig.exploring.stalls import EndlessLoop
from rig.exploring.tracer import Tracer
from rig.exploring.traps.paging import uses_extra_banks
from rig.exploring.traps.trap import SHOWING_FRAMES, Trap, frames_of, last_to_run
from rig.programs.code import Place, address_of
from rig.spectrum.snapshot import BANK_BYTES, RAM_START

_LINES_OF_1FFD, _PORT_1FFD = 0xF002, 0x1000
_ALL_RAM, _HIGH_ROM = 0x01, 0x04
_ALL_RAM_BANKS = (0, 1, 2, 3), (4, 5, 6, 7), (4, 5, 6, 3), (4, 7, 6, 3)
"""The banks from address 0 up, for each value of bits 1 and 2."""
_MISSED = "does nothing, though it pages a 128, and then it {}"


class _Harm(NamedTuple):
    write: PagingWrite
    frame: int
    """The frame of the write."""
    effect: str
    """What the write does on a +2A, in words."""
    shown_by_frame: int


@dataclass(frozen=True)
class OnPlus2A(Trap):
    name = "+2a"
    title = "A +2A's paging ports"
    feature = Feature.PAGING
    all_clear = "No harm was seen. Of a +2A, only the ports are simulated."

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        """A program that knows a +2A by its lack of a floating bus, and takes care, is spared."""
        hardware = self.usual.hardware.model_copy(update={"floating_bus": False})
        harm = self._harm_on(self.usual, route, known)
        if harm is None or not self._harm_on(replace(self.usual, hardware=hardware), route, known):
            return None
        write, plus2a = harm.write, replace(self.usual, has_plus2a_ports=True)
        culprit = last_to_run(plus2a, route.until(harm.frame + 1), {write.place})
        said = (
            f"{{culprit}} writes {write.value:02X} to port {write.port:04X}. On a +2A that "
            f"{harm.effect}. Its ROMs are not simulated, so a program that knows a +2A by them may "
            "not make this write there."
        )
        cause = Cause(self.name, said, "the +2A and +3", self.usual)
        shown = route.until(harm.shown_by_frame)
        return Fault(Symptom.UNSEEN, culprit, self.usual, shown, cause=cause)

    def _harm_on(self, on_128: Setup, route: Route, known: Sequence[EndlessLoop]) -> _Harm | None:
        if not on_128.model.has_paging:
            return None
        plus2a = replace(on_128, has_plus2a_ports=True)
        tracer, last_1ffd = Tracer(plus2a, notes_code=True), None
        missed: list[tuple[PagingWrite, int]] = []
        writers = set[tuple[Place, int]]()
        for frame in frames_of(tracer, route):
            done = tracer.take_activity()
            writes = [each for each in done.paging if not each.was_locked]
            to_1ffd = [each for each in writes if each.port & _LINES_OF_1FFD == _PORT_1FFD]
            if to_1ffd:
                last_1ffd = to_1ffd[-1], frame
            elif last_1ffd and (effect := _lost_code(last_1ffd[0].value, done.code, tracer)):
                return _Harm(*last_1ffd, effect, frame + SHOWING_FRAMES)
            writers |= {(each.place, each.value) for each in done.paging}
            missed += [
                (each, frame)
                for each in writes
                if each.changed and not each.port & A14 and each not in to_1ffd
            ]
        if not missed:
            return None
        if fault := self._crash_only_on(plus2a, on_128, route, known):
            before = [each for each in missed if each[1] < fault.route.frames] or missed
            effect = _MISSED.format(fault.symptom.value)
            return _Harm(*before[-1], effect, fault.route.frames + SHOWING_FRAMES)
        if _draws_otherwise(on_128, route, writers, tracer.picture):
            return _Harm(*missed[-1], _MISSED.format(Symptom.PICTURE.value), route.frames)
        return None


def _lost_code(port_1ffd: int, ran: Set[Place], tracer: Tracer) -> str | None:
    """How this value in port 1FFD would have taken away some code that has just run."""
    if not port_1ffd & _ALL_RAM:
        is_lost = not port_1ffd & _HIGH_ROM and any(place < RAM_START for place in ran)
        return "changes ROMs, while the program uses one" if is_lost else None
    banks, numbers = tracer.machine.snapshot().banks, _ALL_RAM_BANKS[port_1ffd >> 1 & 3]
    for address in map(address_of, ran):
        slot, offset = divmod(address, BANK_BYTES)
        if tracer.machine.peek(address)[0] and not banks[numbers[slot]][offset]:
            return "puts empty RAM in the place of code that the program runs"
    return None


def _draws_otherwise(
    on_128: Setup, route: Route, writers: Set[tuple[Place, int]], picture: bytes
) -> bool:
    """Whether a 128 ends on another picture, although the program pages just as on the +2A.

    One that pages otherwise has found that it cannot, and may well say so on the screen.
    """
    tracer = Tracer(on_128)
    tracer.follow(route.presses, route.frames)
    own = {(each.place, each.value) for each in tracer.take_activity().paging}
    return own == writers and uses_extra_banks(tracer) and tracer.picture != picture
