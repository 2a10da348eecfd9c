"""The `z80` package's Z80, which runs a DivMMC's firmware. Its API is used only here.

It has one flat 64K, which banks are copied into and out of. It is held up for its reads and writes
of contended memory and ports, but not for the idle cycles in which it leaves such an address out.
"""

from collections.abc import Callable, Collection

from rig.errors import BenchFault
from rig.programs.emulating import set_registers
from rig.spectrum.snapshot import (
    BANK_BYTES,
    FIXED_BANKS,
    PAGED_START,
    RAM_START,
    Registers,
    banks_in_view,
    is_contended,
)
from rig.virtual.machine.contended_core import ContendedCore
from rig.virtual.machine.simulator import HALT, MEMPTR, T
from rig.virtual.machine.timing import timing_of

_TICKS_WRAP = 100_000
_NAMES = {"af2": "alt_af", "bc2": "alt_bc", "de2": "alt_de", "hl2": "alt_hl"}
_PLAIN = ("pc", "sp", "af", "bc", "de", "hl", "ix", "iy", "i", "r", *_NAMES)
_INTO_ACCESS_T, _INTO_PORT_T = 2, 3
"""How far into a cycle the package calls back."""
_PORT_T = 4


class FlatZ80:
    """Takes turns with a ContendedCore, whose banks hold the RAM that is not in view.

    The callbacks are for IN and OUT, each with its time, and for writes below 4000.
    """

    def __init__(
        self,
        plain: ContendedCore,
        read_port: Callable[[int, int], int],
        write_port: Callable[[int, int, int], None],
        write_bottom: Callable[[int, int], None],
    ) -> None:
        try:
            import z80
        except ImportError:
            raise BenchFault(
                "A virtual bench with a DivMMC needs the z80 package, which has no wheel for this "
                "computer. Install g++ and Python's headers, then `spectrum-rig[divmmc]`."
            ) from None
        self._plain = plain
        self._timing = timing_of(plain.model)
        self._write_bottom = write_bottom
        self._cpu = cpu = z80.Z80Machine()
        self.memory = memoryview(cpu.memory)
        # The package has no property for some of these, and slow ones for the others.
        fields = vars(cpu)
        self._interrupt_mode: memoryview = fields["_Z80State__int_mode"]
        self._after_ei: memoryview = fields["_Z80State__int_disabled"]
        self._prefix: memoryview = fields["_Z80State__index_rp_kind"]
        self._memptr: memoryview = fields["_StateBase__wz"].cast("H")
        self._tick: memoryview = fields["_StateBase__frame_tick"].cast("I")
        self._ticks_to_stop: memoryview = fields["_StateBase__ticks_to_stop"].cast("I")
        self._pc: memoryview = fields["_StateBase__pc"].cast("H")
        self._then_t = self._then_tick = self._paging = 0
        self._stops: Collection[int] = ()
        cpu.set_input_callback(lambda port: read_port(port, self._wait_for_port(port)))
        cpu.set_output_callback(
            lambda port, value: write_port(port, value, self._wait_for_port(port))
        )
        cpu.set_read_callback(self._read_marked)
        cpu.set_write_callback(self._write_marked)
        cpu.set_get_int_vector_callback(lambda: plain.hardware.interrupt_byte)
        cpu.mark_addrs(0, BANK_BYTES, cpu.WRITE_MARK)
        self._marked: int | None = None
        self._mark()

    @property
    def now_t(self) -> int:
        return self._then_t + (self._tick[0] - self._then_tick) % _TICKS_WRAP

    @now_t.setter
    def now_t(self, now_t: int) -> None:
        self._then_t, self._then_tick = now_t, self._tick[0]

    @property
    def pc(self) -> int:
        return self._pc[0]

    @property
    def is_at_rest(self) -> bool:
        """Whether its registers are its whole state, and no interrupt is due."""
        is_due = self.now_t % self._timing.frame_t < self._timing.interrupt_t
        return not (is_due or self._after_ei[0] or self._prefix[0])

    @property
    def registers(self) -> Registers:
        """As with SkoolKit, PC stays at a HALT."""
        plain = {name: getattr(self._cpu, _NAMES.get(name, name)) for name in _PLAIN}
        if self._cpu.halted:
            plain["pc"] = self.pc - 1 & 0xFFFF
        mode = self._interrupt_mode[0]
        return Registers(**plain, interrupt_mode=mode, interrupts_on=self._cpu.iff1)

    @registers.setter
    def registers(self, registers: Registers) -> None:
        cpu = self._cpu
        for name in _PLAIN:
            setattr(cpu, _NAMES.get(name, name), getattr(registers, name))
        cpu.iff1 = cpu.iff2 = registers.interrupts_on
        cpu.halted = False
        self._after_ei[0] = self._prefix[0] = 0
        self._interrupt_mode[0] = registers.interrupt_mode

    def is_at(self, address: int | None) -> bool:
        return self._pc[0] == address and not self._cpu.halted

    def take_over(self, paging: int) -> None:
        plain, state = self._plain, self._plain.z80.registers
        self.registers, self.now_t, self._memptr[0] = plain.registers, state[T], state[MEMPTR]
        if state[HALT]:
            self._cpu.halted, self._pc[0] = True, self.pc + 1 & 0xFFFF
        self._paging = paging
        self._mark()
        for slot, number in enumerate(banks_in_view(paging), start=1):
            self.memory[slot * BANK_BYTES : (slot + 1) * BANK_BYTES] = plain.bank(number)

    def hand_back(self) -> None:
        state = self._plain.z80.registers
        set_registers(state, self.registers)
        state[T], state[MEMPTR], state[HALT] = self.now_t, self._memptr[0], self._cpu.halted
        for number in banks_in_view(self._paging):
            self._plain.bank(number)[:] = self.bank(number)

    def run(self, end_t: int) -> None:
        """Run until that time, which is within a frame, or until one of the stops."""
        self.now_t = now_t = self.now_t
        self._ticks_to_stop[0] = end_t - now_t
        self._cpu.run()

    def step(self) -> None:
        self.now_t, self._ticks_to_stop[0] = self.now_t, 0
        self._cpu.step_over_breakpoint()

    def interrupt(self) -> bool:
        """Take an interrupt, if it can."""
        return bool(self._cpu.on_handle_active_int())  # type: ignore[func-returns-value]

    def stop_at(self, addresses: Collection[int]) -> None:
        for address in self._stops:
            self._cpu.clear_breakpoint(address)
        for address in addresses:
            self._cpu.set_breakpoint(address)
        self._stops = addresses

    def bank(self, number: int) -> memoryview:
        start = FIXED_BANKS.get(number, PAGED_START if number == self._paging & 7 else None)
        if start is None:
            return self._plain.bank(number)
        return self.memory[start : start + BANK_BYTES]

    def page(self, paging: int) -> None:
        old, new = self._paging & 7, paging & 7
        if old != new:
            top = self.memory[PAGED_START:]
            self._plain.bank(old)[:] = top
            top[:] = self.bank(new)
        self._paging = paging
        self._mark()

    def _mark(self) -> None:
        """Ask to be called for contended memory, and for writes to a bank that is in two places."""
        cpu, top = self._cpu, self._paging & 7
        if top != self._marked:
            self._marked, both = top, cpu.READ_MARK | cpu.WRITE_MARK
            cpu.unmark_addrs(RAM_START, 3 * BANK_BYTES, both)
            if top in FIXED_BANKS:
                for start in (FIXED_BANKS[top], PAGED_START):
                    cpu.mark_addrs(start, BANK_BYTES, cpu.WRITE_MARK)
            for start in (RAM_START, PAGED_START):
                if is_contended(start, top):
                    cpu.mark_addrs(start, BANK_BYTES, both)

    def _wait(self, delay_t: int) -> None:
        if delay_t:
            self._then_t += delay_t
            if left_t := self._ticks_to_stop[0]:
                self._ticks_to_stop[0] = max(1, left_t - delay_t)

    def _wait_for_port(self, port: int) -> int:
        """Hold the Z80 up as the ULA would, and return the time at which the port is reached."""
        began_t = self.now_t - _INTO_PORT_T
        end_t = self._timing.after_port(began_t, port, self._paging)
        self._wait(end_t - began_t - _PORT_T)
        return end_t - 1

    def _read_marked(self, address: int) -> int:
        self._wait(self._timing.delay(self.now_t - _INTO_ACCESS_T))
        return self.memory[address]

    def _write_marked(self, address: int, value: int) -> None:
        if address < RAM_START:
            self._write_bottom(address, value)
            return
        if is_contended(address, self._paging):
            self._wait(self._timing.delay(self.now_t - _INTO_ACCESS_T))
        self.memory[address] = value
        twin = FIXED_BANKS.get(self._paging & 7)
        if twin is not None and address - address % BANK_BYTES in (twin, PAGED_START):
            for start in (twin, PAGED_START):
                self.memory[start + address % BANK_BYTES] = value
