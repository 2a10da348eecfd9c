"""Encodes a snapshot as a file."""

from dataclasses import asdict

from rig.programs.formats.sna import sna_bytes
from rig.spectrum.models import START_T
from rig.spectrum.snapshot import Snapshot

SNAPSHOT_SUFFIXES = (".z80", ".szx", ".sna")
_Z80_HARDWARE_FLAGS, _Z80_AY_FITTED = 37, 0x04


def snapshot_file(snapshot: Snapshot, suffix: str) -> bytes:
    """The file with one of the SNAPSHOT_SUFFIXES. A .sna has no place for the sound chip."""
    if suffix == ".sna":
        return sna_bytes(snapshot)
    from skoolkit.snapshot import SZX, Z80

    banks = snapshot.banks
    ram = list(snapshot.ram) if snapshot.paging is None else [list(banks[n]) for n in range(8)]
    encoder = (Z80 if suffix == ".z80" else SZX)(ram=ram)
    encoder.set_registers_and_state(_registers(snapshot), _state(snapshot))
    if suffix == ".z80" and snapshot.ay_registers:
        encoder.header[_Z80_HARDWARE_FLAGS] |= _Z80_AY_FITTED
    return bytes(encoder.data())


def _registers(snapshot: Snapshot) -> list[str]:
    """The registers as SkoolKit names them: `^` marks an alternate, and A and F stand apart."""
    values = asdict(snapshot.registers)
    del values["interrupt_mode"], values["interrupts_on"]
    for two in ("", "2"):
        values[f"a{two}"], values[f"f{two}"] = divmod(values.pop(f"af{two}"), 256)
    return [
        f"^{name[:-1]}={value}" if name.endswith("2") else f"{name}={value}"
        for name, value in values.items()
    ]


def _state(snapshot: Snapshot) -> list[str]:
    registers = snapshot.registers
    state = {
        "iff": int(registers.interrupts_on),
        "im": registers.interrupt_mode,
        "border": snapshot.border,
        "tstates": START_T,
        "7ffd": snapshot.paging or 0,
    }
    if snapshot.ay_registers:
        state["fffd"] = snapshot.ay_selected
        state |= {f"ay[{number}]": value for number, value in enumerate(snapshot.ay_registers)}
    return [f"{name}={value}" for name, value in state.items()]
