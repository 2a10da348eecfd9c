"""A machine that has been switched on and told to load, and is waiting for the tape."""

from functools import cache

from rig.programs.emulating import NO_KEY, CpuState, Emulator
from rig.programs.tapes.deck import LD_START
from rig.programs.tapes.files import FileKind, files_on
from rig.programs.tapes.signal import Tape
from rig.spectrum.basic_keys import basic_chords
from rig.spectrum.keys import Chord, keys_among
from rig.spectrum.models import ZX48, Model
from rig.spectrum.snapshot import BANK_BYTES, Registers, Snapshot

_START_UP_FRAMES = 100
_HOLD_FRAMES, _GAP_FRAMES = 3, 7


def waiting_for(tape: Tape, model: Model) -> Snapshot:
    """After `LOAD ""`, or the 128's Tape Loader; or `LOAD ""CODE`, if the tape has no program."""
    kinds = {file.kind for file in files_on(tape)}
    if FileKind.CODE in kinds and FileKind.PROGRAM not in kinds:
        return after_typing('LOAD ""CODE\n', ZX48)
    return after_typing("\n" if model.has_paging else 'LOAD ""\n', model)


@cache
def after_typing(command: str, model: Model) -> Snapshot:
    """The machine at the point where that command first listens to the tape."""
    banks = dict.fromkeys(range(8), bytes(BANK_BYTES))
    emulator = Emulator(model, Snapshot(Registers(), banks, paging=0 if model.has_paging else None))
    down: Chord = ()

    def read_port(_state: CpuState, port: int) -> int:
        if port & 1:
            return emulator.read_odd_port(port)
        keys = keys_among(down)
        return NO_KEY & ~sum({1 << key.bit for key in keys if not port >> 8 + key.half_row & 1})

    def run(frames: int) -> bool:
        end_t = emulator.now_t + frames * model.frame_t
        while emulator.run(end_t, LD_START):
            if emulator.has_48_rom_in:
                return True
        return False

    emulator.connect(read_port)
    run(_START_UP_FRAMES)
    for chord in basic_chords(command):
        down = ()
        run(_GAP_FRAMES)
        down = chord
        if run(_HOLD_FRAMES):
            break
    else:
        down = ()
        run(_START_UP_FRAMES)
    return emulator.snapshot()
