"""Runs the rig's own machine a frame at a time, and notes what the program does."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from rig.exploring import basic
from rig.exploring.activity import A14, KEY_SCAN, PAGING_LINES, Activity, PagingWrite, Read
from rig.exploring.routes import Setup, Trail
from rig.programs.code import NOWHERE, ROM_48, Banks, Instruction, Place, is_own, place_at
from rig.programs.emulating import CpuState, ReadPort
from rig.spectrum.display import DISPLAY_BYTES
from rig.spectrum.hardware import IDLE_BUS
from rig.spectrum.models import KEYS_LEAD_T
from rig.spectrum.presses import Keys, Presses
from rig.spectrum.snapshot import PAGING_LOCK, is_contended, shown_bank
from rig.virtual.machine.contended_core import ContendedCore
from rig.virtual.machine.machine import Checkpoint, Machine
from rig.virtual.machine.simulator import IFF, IM, PC, REGISTER_I, REGISTER_R, SP
from rig.virtual.machine.ula import SPEAKER

_MIC_AND_SPEAKER, _MIC = 0x18, 0x08
_MAPPING = 0x1F
"""The bits of port 7FFD that say what is paged in."""
_DI = 0xF3
_OTHER_BYTE = 0x40
_INTERRUPT_WITHIN_T = 40
_HALF_ROWS = 8
_TAPE_LOADER = range(0x0556, 0x0605)
_TAPE_FRAMES = 10
_SLOWEST_POLL_FRAMES = 25


class StopKind(Enum):
    RESET = auto()
    HALT = auto()
    """With interrupts off."""
    ERROR = auto()
    """A return to BASIC with an error."""
    END = auto()
    """The program is over, through no fault."""


class Stop(NamedTuple):
    """Why a run cannot go on."""

    kind: StopKind
    frame: int
    instruction: Instruction | None = None
    """The one that reset or halted the machine."""
    said: str = ""
    """BASIC's report, or how the program ended."""

    @property
    def place(self) -> Place:
        return self.instruction.place if self.instruction else NOWHERE


@dataclass(frozen=True)
class SignsOfLife:
    """How long ago a program last showed signs of life."""

    still_frames: int = 0
    """Since the picture changed."""
    deaf_frames: int = 0
    """Since the program itself read the keys. The ROM's interrupt does not count."""
    poll_frames: int = 0
    """Between such reads, lately. It is 0 if there has been none."""
    tape_frames: int = 0
    """For how long it has been in the ROM's tape loader."""

    def after_frame(self, has_drawn: bool, has_listened: bool, is_loading: bool) -> "SignsOfLife":
        poll_frames = self.poll_frames
        if has_listened:
            # A long silence was a piece of work, and says nothing of how often it polls.
            is_usual = poll_frames and self.deaf_frames < _SLOWEST_POLL_FRAMES
            poll_frames = self.deaf_frames + 1 if is_usual else max(poll_frames, 1)
        return SignsOfLife(
            0 if has_drawn else self.still_frames + 1,
            0 if has_listened else self.deaf_frames + 1,
            poll_frames,
            self.tape_frames + 1 if is_loading else 0,
        )


@dataclass(frozen=True)
class Waypoint:
    """A saved machine between two frames, and the keys that led to it."""

    checkpoint: Checkpoint
    trail: Trail
    picture: bytes
    pace: SignsOfLife
    stop: Stop | None

    @property
    def frame(self) -> int:
        return self.trail.frame

    @property
    def banks(self) -> Banks:
        return self.checkpoint.present.start.banks

    @property
    def pc(self) -> Place:
        state = self.checkpoint.present.start
        return place_at(state.registers[PC], state.paging if len(state.roms) > 1 else ROM_48)

    @property
    def sp(self) -> int:
        return self.checkpoint.present.start.registers[SP]

    @property
    def has_own_handler(self) -> bool:
        """Whether interrupts run the program's own code, which may draw while the rest is stuck."""
        return self.checkpoint.present.start.registers[IM] == 2


class Tracer:
    """A machine with a program just loaded. It keeps time as the emulator bench does.

    With `notes_code` it notes each instruction that runs, and is a third as fast. Without
    `notes_reads` it is faster still on a program that polls.
    """

    def __init__(self, setup: Setup, notes_code: bool = False, notes_reads: bool = True) -> None:
        self.setup = setup
        self.machine = Machine(setup.model, kempston=setup.kempston, hardware=setup.hardware)
        assert isinstance(self.machine.core, ContendedCore)
        self._core = self.machine.core
        self._executed: set[Any] = set()
        self._core.executed = self._executed if notes_code else None
        self._core.watch_writes(self._note_write)
        self._reads: list[int] = []
        self._has_listened, self._rows_scanned = False, 0
        self._notes_reads = False
        if notes_reads:
            self._note_reads()
        self.machine.start(setup.snapshot)
        self.frame, self.pace, self.picture = 0, SignsOfLife(), self.picture_now()
        self.stop: Stop | None = None
        self._trail = Trail()
        self._activity, self._code_paging = Activity(), self.paging
        self._taken_paging = self.paging
        """What port 7FFD held before the write that is being noted."""
        self.machine.watch(basic.report_address(self.machine.peek), self._note_report)
        if basic.is_in_editor(self.machine.peek):
            self.stop = Stop(StopKind.END, 0, said="is in BASIC's editor from the start")

    @property
    def paging(self) -> int:
        return self._core.paging if self.setup.model.has_paging else ROM_48

    @property
    def pc(self) -> Place:
        return place_at(self._core.z80.registers[PC], self.paging)

    @property
    def sp(self) -> int:
        return self._core.z80.registers[SP]

    @property
    def hl(self) -> int:
        return self._core.registers.hl

    @property
    def registers(self) -> bytes:
        """All that the Z80 holds, and the time, for comparing with another's."""
        return self._core.z80.registers.tobytes()

    @property
    def has_snow(self) -> bool:
        """Whether I points into contended memory, on a machine where that causes snow."""
        page = self._core.z80.registers[REGISTER_I] << 8
        return self.setup.hardware.snow and is_contended(page, self.paging)

    @property
    def is_loading(self) -> bool:
        """Whether it is in the ROM's tape loader, which takes SPACE for BREAK."""
        return self.pc in _TAPE_LOADER

    @property
    def has_uneven_vectors(self) -> bool:
        """Whether an interrupt would go elsewhere if another byte were on the bus."""
        z80 = self._core.z80
        if z80.registers[IM] != 2:
            return False
        table = z80.registers[REGISTER_I] << 8
        return z80.peek_word(table | IDLE_BUS) != z80.peek_word(table | _OTHER_BYTE)

    def picture_now(self) -> bytes:
        """The display file, followed by the border's colour."""
        display = self._core.bank(shown_bank(self.paging))[:DISPLAY_BYTES]
        return display.tobytes() + bytes([self.machine.ula.border])

    def instruction(self, place: Place) -> Instruction:
        """The instruction that is now at a place."""
        if not is_own(place):
            return Instruction(place, basic_line=basic.line_being_run(self.machine.peek))
        return Instruction.at(place, self._core.z80.save().banks)

    def play(self, keys: Keys, frames: int) -> None:
        """Run with these keys down, for so many frames or until the program stops."""
        self._set_keys(keys)
        for _ in range(frames):
            if self.stop:
                return
            self._finish_frame()

    def follow(self, presses: Presses, until_frame: int, past_stops: bool = False) -> None:
        while self.frame < until_frame and (past_stops or not self.stop):
            self._set_keys(presses.down_in(self.frame))
            self._finish_frame()

    def play_outside_interrupts(self, keys: Keys, frames: int) -> Activity:
        """As `play`, and return what was done meanwhile by all but the interrupt's handler."""
        self.take_activity()
        self._set_keys(keys)
        with self.noting_code():
            for _ in range(frames):
                if not self.stop:
                    self._pass_over_interrupt()
                    picture = self.picture_now()
                    self._finish_frame()
                    self._activity.has_drawn |= self.picture != picture
        return self.take_activity()

    @contextmanager
    def noting_code(self) -> Iterator[None]:
        self._note_reads()
        before, self._core.executed = self._core.executed, self._executed
        try:
            yield
        finally:
            self._core.executed = before

    def steps(self, presses: Presses, until_frame: int) -> Iterator[Place]:
        """Follow presses an instruction at a time, and give the place of each before it runs."""
        while self.frame < until_frame and not self.stop:
            self._set_keys(presses.down_in(self.frame))
            end_t, handler = self._edge_t(self.frame + 1), basic.report_address(self.machine.peek)
            while self._core.now_t < end_t:
                yield self.pc
                self._advance(self._step_end_t(end_t), handler)
            self._finish_frame()

    def take_activity(self) -> Activity:
        """What has been done since this was last called."""
        self._file_notes()
        activity, self._activity = self._activity, Activity()
        return activity

    def resume_activity(self, taken: Activity) -> None:
        """Go on adding to what was last taken."""
        self._activity = taken

    def has_beeped_since(self, frame: int) -> bool:
        latches = self.machine.ula.latches(self._edge_t(frame), self._core.now_t)[1]
        return len(set((latches & SPEAKER).tolist())) > 1

    def shift_refresh_register(self, by: int) -> None:
        """Change R, as a few more instructions would. It changes the numbers that R seeds."""
        registers = self._core.z80.registers
        registers[REGISTER_R] = registers[REGISTER_R] & 0x80 | registers[REGISTER_R] + by & 0x7F
        self._core.cut()

    def save(self) -> Waypoint:
        trail = self._trail._replace(frame=self.frame)
        return Waypoint(self.machine.checkpoint(), trail, self.picture, self.pace, self.stop)

    def go_to(self, waypoint: Waypoint) -> None:
        """Go on from a waypoint, which may be from other hardware of the same model."""
        self.machine.go_back(waypoint.checkpoint)
        self._trail, self.frame = waypoint.trail, waypoint.frame
        self.picture, self.pace, self.stop = waypoint.picture, waypoint.pace, waypoint.stop
        self._taken_paging = self.paging
        self.take_activity()

    def _edge_t(self, frame: int) -> int:
        return frame * self.setup.model.frame_t - KEYS_LEAD_T

    def _step_end_t(self, edge_t: int) -> int:
        """The time to run to for one instruction. All the waiting of a HALT counts as one."""
        now_t, frame_t = self._core.now_t, self.setup.model.frame_t
        if not self.machine.is_halted or now_t % frame_t < _INTERRUPT_WITHIN_T:
            return now_t + 1
        return min(edge_t, now_t - now_t % frame_t + frame_t)

    def _set_keys(self, keys: Keys) -> None:
        if keys == self._trail.keys:
            return
        self._trail = self._trail.then(self.frame, keys)
        self.machine.set_keys(keys)

    def _advance(self, end_t: int, report_address: int) -> None:
        """Run towards a time. It ends early at a write that a +2A would miss, and undoes that."""
        if self._core.advance(end_t, report_address):
            self._note_report()
        z80 = self._core.z80
        if self.setup.has_plus2a_ports and z80.map(self._taken_paging, z80.roms):
            self._core.cut()

    def _finish_frame(self) -> None:
        while self.setup.has_plus2a_ports and self._core.now_t < self._edge_t(self.frame + 1):
            self._advance(self._edge_t(self.frame + 1), basic.report_address(self.machine.peek))
        self.machine.run_until(self._edge_t(self.frame + 1) / self.setup.model.clock_hz)
        pace, pc = self.pace, self.pc
        self._file_reads()
        # The interrupt scans the keyboard once, so a second scan is such as INKEY$ makes.
        has_listened = self._has_listened or self._rows_scanned >= 2 * _HALF_ROWS
        self._has_listened, self._rows_scanned = False, 0
        picture, self.picture = self.picture, self.picture_now()
        self.pace = pace.after_frame(picture != self.picture, has_listened, self.is_loading)
        if not is_own(pc) and (line := basic.line_being_run(self.machine.peek)):
            self._activity.basic_lines.add(line)
        self._activity.has_uneven_vectors |= self.has_uneven_vectors
        self._activity.has_snow |= self.has_snow
        if not self.stop and (crash := self.machine.crash):
            kind = StopKind.RESET if crash.is_reset else StopKind.HALT
            before = crash.snapshot or self.machine.snapshot()
            place = place_at(crash.address, before.port_7ffd)
            self.stop = Stop(kind, crash.frame, Instruction.at(place, before.banks))
        if not self.stop and self.pace.tape_frames > _TAPE_FRAMES:
            self.stop = Stop(StopKind.END, self.frame, said="waits for a tape")
        self.frame += 1

    def _pass_over_interrupt(self) -> None:
        """Run to the end of this frame's interrupt, and note nothing of its handler."""
        core, start_t = self._core, self.frame * self.setup.model.frame_t
        core.run(start_t - _INTERRUPT_WITHIN_T, None)
        while core.now_t < start_t + _INTERRUPT_WITHIN_T:
            could_be_taken = core.z80.registers[IFF] and core.peek(self.pc & 0xFFFF) != _DI
            core.run(core.now_t + 1, None)
            if could_be_taken and not core.z80.registers[IFF]:
                kept, sp = self.take_activity(), self.sp
                back = core.z80.peek_word(sp)
                while core.run(self._edge_t(self.frame + 1), back) and self.sp < sp:
                    pass
                self.take_activity()
                self._activity = kept
                return

    def _note_reads(self) -> None:
        note, ula = self._reads.append, self.machine.ula

        def noting(answer: ReadPort) -> ReadPort:
            def read_port(state: CpuState, port: int) -> int:
                # One number for each, since a program may read the keys 100,000 times a second.
                note(state[PC] << 17 | port << 1 | (ula.written & _MIC_AND_SPEAKER == _MIC))
                return answer(state, port)

            return read_port

        if not self._notes_reads:
            self._notes_reads = True
            self._core.z80.wrap_reads(noting)

    def _file_reads(self) -> None:
        if not self._reads:
            return
        paging, noted = self._code_paging, set(self._reads)
        reads = {Read(place_at(n >> 17, paging), n >> 1 & 0xFFFF, bool(n & 1)) for n in noted}
        self._activity.reads |= reads
        self._has_listened |= any(read.wants_keys for read in reads)
        if not self._has_listened:
            self._rows_scanned += sum(n >> 17 == KEY_SCAN for n in self._reads)
        self._reads.clear()

    def _file_notes(self) -> None:
        """Add the addresses that ran to the activity, each with the page that it was in."""
        self._file_reads()
        paging, code = self._code_paging, self._activity.code
        if paging & (ROM_48 | 7) == ROM_48:
            code |= self._executed
        else:
            code.update(place_at(address, paging) for address in self._executed)
        self._executed.clear()
        self._code_paging = self.paging

    def _note_write(self, port: int, value: int) -> None:
        if port & 0xC002 == 0x8000:
            self._activity.wrote_sound = True
        if port & PAGING_LINES:
            return
        place = place_at(self._core.z80.registers[PC], self._code_paging)
        changed = bool((self.paging ^ self._code_paging) & _MAPPING)
        if is_own(place):
            write = PagingWrite(place, port, value, changed, bool(self._taken_paging & PAGING_LOCK))
            self._activity.paging.pop(write, None)
            self._activity.paging[write] = None
        if self.setup.has_plus2a_ports and not port & A14:
            self._core.pause()
            return
        self._taken_paging = self.paging
        if changed:
            self._file_notes()

    def _note_report(self) -> None:
        peek = self.machine.peek
        if self.stop or not basic.is_reporting(self.pc, peek):
            return
        if basic.is_error(peek):
            self.stop = Stop(StopKind.ERROR, self.frame, said=basic.report(peek))
        else:
            said = f"goes back to BASIC, with the report `{basic.report(peek)}`"
            self.stop = Stop(StopKind.END, self.frame, said=said)
