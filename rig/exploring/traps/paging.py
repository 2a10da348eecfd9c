"""The trap of a 128: what it does to a 48K program."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rig.exploring.activity import A14, Feature, Use
from rig.exploring.faults import Cause, CrashDetector, Fault, Symptom
from rig.exploring.routes import Route, Setup
from rig.exploring.stalls import EndlessLoop
from rig.exploring.tracer import Tracer
from rig.exploring.traps.trap import (
    SHOWING_FRAMES,
    Trap,
    frames_of,
    last_to_run,
    picture_at_end,
)
from rig.programs.paging import free_to_page
from rig.spectrum.models import ZX128
from rig.spectrum.snapshot import BANK_BYTES

_EXTRA_BANKS = (1, 3, 4, 6)
"""Those that a 48K lacks, but for the one that 128 BASIC uses."""
_A_TEST_BYTES = 32
"""The most that a program stores there only to find out which model it is on."""
_DELAYS_FRAMES = (1, 7)
_LOCK = 0x20


def uses_extra_banks(tracer: Tracer) -> bool:
    banks = tracer.machine.snapshot().banks
    used = (BANK_BYTES - banks[number].count(0) for number in _EXTRA_BANKS if number in banks)
    return sum(used) > _A_TEST_BYTES


@dataclass(frozen=True)
class On128(Trap):
    """For a program that a 48K can run, and that keeps nothing in a 128's further banks."""

    name = "128"
    title = "A 128"
    feature = Feature.PAGING

    on_48k: Setup | None = field(default=None, kw_only=True)

    @property
    def on_128(self) -> Setup:
        if self.usual.snapshot.paging is not None:
            return self.usual
        snapshot = free_to_page(self.usual.snapshot)
        return replace(self.usual, snapshot=snapshot, model=ZX128, usr0=True)

    def reason_to_skip(self, uses: Sequence[Use]) -> str | None:
        if self.on_48k is None:
            return "It is a 128's program."
        return None if uses or not self.usual.model.has_paging else "It leaves the paging alone."

    def find(self, route: Route, known: Sequence[EndlessLoop] = ()) -> Fault | None:
        if self.on_48k is None:
            return None
        on_48k = replace(self.on_48k, kempston=self.usual.kempston)
        locked = replace(on_48k, model=ZX128)
        return self._by_paging(route, known, locked) or self._by_model(route, known, on_48k)

    def _by_paging(self, route: Route, known: Sequence[EndlessLoop], locked: Setup) -> Fault | None:
        """Harm that the program does by paging, and does not do if the paging is locked."""
        tracer, stray = Tracer(self.on_128), None
        home, was_empty = tracer.paging, True
        for frame in frames_of(tracer, route):
            if changes := [each for each in tracer.take_activity().paging if each.changed]:
                if not was_empty:
                    break
                stray = frame, changes[-1]
            if changes or frame % SHOWING_FRAMES == 0:
                was_empty = not uses_extra_banks(tracer)
        if stray is None:
            return None
        frame, write = stray
        fault = self._crash_only_on(self.on_128, locked, route, known)
        if fault is None:
            shown = route.until(max(frame + SHOWING_FRAMES, route.frames))
            stays = (tracer.paging ^ home) & ~_LOCK and was_empty and not tracer.stop
            if not stays or picture_at_end(self.on_128, shown) == picture_at_end(locked, shown):
                return None
            fault = Fault(Symptom.PICTURE, None, self.on_128, shown)
        elif not was_empty and fault.route.frames > frame + SHOWING_FRAMES:
            return None
        culprit = last_to_run(self.on_128, route.until(frame + 1), {write.place})
        if culprit and culprit.text.startswith("IN"):
            did, machines = "reads a port that the 128 takes for a write to 7FFD", "the 128 and +2"
        else:
            did = f"writes {write.value:02X} to port {write.port:04X}"
            machines = "the 128, +2, +2A and +3" if write.port & A14 else "the 128 and +2"
        said = f"On a 128 it {{symptom}}: {{culprit}} {did}, which pages memory."
        return fault.blamed_on(culprit, Cause(self.name, said, machines, locked))

    def _by_model(self, route: Route, known: Sequence[EndlessLoop], on_48k: Setup) -> Fault | None:
        """A crash that comes on a 128 however the keys are timed, and never on a 48K."""
        fault = self._crash_only_on(self.on_128, on_48k, route, known)
        if fault is None:
            return None
        tracer = Tracer(self.on_128)
        tracer.follow(route.presses, fault.route.frames - 2)
        if uses_extra_banks(tracer):
            return None
        stalls = [fault.stall] if fault.stall else []
        for frames in (0, *_DELAYS_FRAMES):
            later = fault.route.delayed(frames).then_idle(SHOWING_FRAMES)
            there, here = (
                CrashDetector(each).find(later, stalls) for each in (self.on_128, on_48k)
            )
            if there is None or (here and here.symptom is fault.symptom):
                return None
        said = "On a 128 it {symptom}, at {culprit}. On a 48K it does not."
        return replace(fault, cause=Cause(self.name, said, "the 128 and later models", on_48k))
