"""A whole load: plan it, boot the receiver, send the plan, and try again if that fails."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from rig.drivers.adapter.driver import Adapter
from rig.drivers.journal import Journal
from rig.drivers.progress import Progress, no_progress
from rig.errors import UsageError
from rig.loading.boot import Booter
from rig.loading.dot_plan import check_stack, plans_for_dot
from rig.loading.footprint import Placing, Risk, choose_plan
from rig.loading.in_step import InStep
from rig.loading.keys_link import KeysLink
from rig.loading.link import Link, LoadFault, Refused, SetBorder
from rig.loading.machine_kinds import MachineKind
from rig.loading.next_roms import refuse_firmware_calls, refuse_possible_calls, with_sinclair_roms
from rig.loading.picture import UncalibratedVideo
from rig.loading.plan import Plan
from rig.loading.serial_link import SerialLink
from rig.loading.settings import LoaderSettings
from rig.loading.tape_plan import plans_for_tape
from rig.programs.basic_roms import refuse_foreign_basic
from rig.screen.screen import Colour
from rig.spectrum.models import Model
from rig.spectrum.presses import NO_PRESSES, Presses
from rig.spectrum.snapshot import Snapshot
from rig.spectrum.tape import Block
from rig.wires.boundary import Camera, Clock, Port

TimeVideo: TypeAlias = Callable[[SetBorder], None]
"""Called while the receiver listens, to see how soon the video shows a change of the border."""


@dataclass(frozen=True)
class LoadReport:
    seconds: float
    """From reset to the last acknowledgement, or the "go"."""
    bytes_sent: int
    lost: tuple[int, ...]
    """The addresses that may differ from the snapshot."""
    tries: int = 1
    risk: Risk = Risk.NONE
    """Whether the lost bytes could make the program fail."""


class Loader(Protocol):
    """Anything that can reset the machine, and get a snapshot or a tape into it."""

    def check(self, snapshot: Snapshot) -> None:
        """Raise UsageError if this bench cannot run the snapshot. Touches no device."""
        ...

    def reset(self) -> None:
        """Reset the machine, and leave it to its ROM."""
        ...

    def load(
        self,
        snapshot: Snapshot,
        progress: Progress = no_progress,
        time_video: TimeVideo | None = None,
        placing: Placing = Placing.FIRST,
        presses: Presses | None = None,
    ) -> LoadReport:
        """Reset the machine and start the snapshot on it, or raise BenchFault.

        With `presses`, even if there are none, it starts in step. That needs the frame wire.
        """
        ...

    def check_run(self, presses: Presses, frames: int) -> None:
        """Raise BenchFault if the last program, run so far, needed what its load had turned off."""
        ...

    def check_tape(self, blocks: Sequence[Block]) -> None:
        """Raise UsageError if they cannot be played. Touches no device."""
        ...

    def play_tape(self, blocks: Sequence[Block], progress: Progress = no_progress) -> None:
        """Play them into EAR, and return when they are over."""
        ...


_PLANNERS = {"tape": plans_for_tape, "dot": plans_for_dot}
_TRIES = {"boot": 6, "link": 3, "memory": 2}
"""The tries allowed for each stage that can fail. One lost key is enough to spoil a boot."""
_LEAVING_S = 0.04
"""The receiver may wait a frame for an interrupt, and for every key to be up, before it leaves."""
_OUT_OF_STEP = (
    "The program did not start in step with the frames, as its memory is so full that more of it "
    "would have been lost. Give the load some presses, which makes it do so."
)


def check_machine(snapshot: Snapshot, model: Model) -> None:
    """Raise UsageError if such a machine cannot run the snapshot."""
    if snapshot.paging is not None and not model.has_paging:
        raise UsageError(
            "This is a 128K snapshot, and the bench's machine is a 48K. "
            "Choose a 128K bench, or save the snapshot from a 48K."
        )


def check_snapshot(snapshot: Snapshot, settings: LoaderSettings, model: Model) -> None:
    """Raise UsageError if such a loader and machine cannot run the snapshot."""
    check_machine(snapshot, model)
    if settings.roms == "sinclair":
        refuse_foreign_basic(snapshot)
    if settings.boot_kind.from_card:
        check_stack(snapshot)


class SnapshotLoader:
    """The Loader of every bench. `port` is None on the `keys` link.

    `most_tries` makes it give up sooner, for settings that are only a guess.
    """

    def __init__(
        self,
        settings: LoaderSettings,
        machine: MachineKind,
        *,
        adapter: Adapter,
        port: Port | None,
        camera: Camera,
        clock: Clock,
        journal: Journal,
        most_tries: int = max(_TRIES.values()),
    ) -> None:
        self._settings = settings
        self._machine = machine
        self._adapter = adapter
        self._clock = clock
        self._journal = journal
        self._tries = {stage: min(tries, most_tries) for stage, tries in _TRIES.items()}
        picture = UncalibratedVideo(camera, clock)
        self._booter = Booter(settings, machine.startups[settings.boot], adapter, clock, picture)
        self._without_firmware: Snapshot | None = None
        """The user's program that is running, if its load turned the machine's firmware off."""
        self._link: Link
        if port is None:
            self._link = KeysLink(settings, adapter, clock, picture.border_after)
        else:
            self._link = SerialLink(settings, port, clock, picture.border_after, journal)

    @property
    def workarounds(self) -> list[str]:
        """What the latest load had to do about the bench's faults, a sentence for each."""
        sentences = []
        if self._booter.started_afresh:
            sentences.append(
                "The first boot failed, and one with SPACE held worked: esxDOS may have been "
                "left half started by an early reset."
            )
        if (baud := self._link.settings.line_baud) != self._settings.line_baud:
            sentences.append(
                "The serial cable keeps one stop bit, as an old CH340 does, so the link slowed to "
                f"{baud} baud. An FTDI cable runs at {self._settings.line_baud}."
            )
        return sentences

    def check(self, snapshot: Snapshot) -> None:
        check_snapshot(snapshot, self._settings, self._machine.model)

    def reset(self) -> None:
        self._journal.note("load", "reset")
        self._adapter.release_all()
        self._adapter.reset()

    def load(
        self,
        snapshot: Snapshot,
        progress: Progress = no_progress,
        time_video: TimeVideo | None = None,
        placing: Placing = Placing.FIRST,
        presses: Presses | None = None,
    ) -> LoadReport:
        """Load, trying again if need be. The report's seconds and bytes include every try."""
        self.check(snapshot)
        self._without_firmware = None
        step = InStep.NO if presses is None else InStep.YES if presses else InStep.IF_FREE
        plan, risk = self._plan(snapshot, self._settings, placing, step)
        sent_before = self._link.bytes_sent
        failures: Counter[str] = Counter()
        start_s = self._restart(0)
        while True:
            self._booter.start_receiver(plan.receiver, failures["boot"], progress)
            try:
                self._link.connect(plan)
                self._journal.note("load", "the receiver is listening")
                sent = plan
                if self._link.settings != self._settings:
                    sent, risk = self._plan(snapshot, self._link.settings, placing, step)
                self._send(sent, progress, time_video)
                break
            except LoadFault as fault:
                failures[fault.stage] += 1
                if failures[fault.stage] == self._tries[fault.stage] or isinstance(fault, Refused):
                    raise
                self._journal.note("load", f"trying again: {fault}")
                self._restart(failures["boot"])
        seconds = self._clock.now_s() - start_s
        self._journal.note("load", "started")
        if sent.in_step:
            self._adapter.start_in_step(presses or NO_PRESSES, self._machine.model)
        else:
            if presses is not None:
                self._adapter.frames.guess(self._machine.model, _OUT_OF_STEP)
            self._clock.sleep(_LEAVING_S)
        bytes_sent = self._link.bytes_sent - sent_before
        return LoadReport(seconds, bytes_sent, sent.lost, 1 + failures.total(), risk)

    def check_run(self, presses: Presses, frames: int) -> None:
        if self._without_firmware is not None:
            refuse_possible_calls(self._without_firmware, presses, frames)

    def check_tape(self, blocks: Sequence[Block]) -> None:
        self._adapter.check_can_play(blocks)

    def play_tape(self, blocks: Sequence[Block], progress: Progress = no_progress) -> None:
        self._journal.note("load", "playing the tape")
        self._adapter.play_blocks(blocks, progress)

    def _plan(
        self, snapshot: Snapshot, settings: LoaderSettings, placing: Placing, step: InStep
    ) -> tuple[Plan, Risk]:
        model = self._machine.model
        plans = _PLANNERS[settings.boot](snapshot, settings, model, step)
        plan, risk = choose_plan(plans, snapshot, model, placing)
        has_own_roms = self._machine.has_own_roms and settings.boot_kind.from_card
        if has_own_roms and settings.roms == "sinclair":
            if placing is not Placing.FIRST:
                refuse_firmware_calls(snapshot)
                self._without_firmware = snapshot
            return with_sinclair_roms(plan, snapshot), risk
        return plan, risk

    def _restart(self, failed_boots: int) -> float:
        self._journal.note("load", "reset")
        return self._booter.restart(failed_boots)

    def _send(self, plan: Plan, progress: Progress, time_video: TimeVideo | None) -> None:
        """Send a plan to a receiver that is listening."""

        def set_border(colour: Colour) -> float:
            self._link.send_one(plan.border(colour))
            return self._clock.now_s()

        if time_video:
            time_video(set_border)
        self._link.send(plan, progress)
