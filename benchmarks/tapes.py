"""How long the host takes to turn a whole 48K tape into a snapshot."""

import random
import time
from pathlib import Path

from benchmarks.figure import Figure
from rig.programs.program import program_of
from rig.programs.tape_loading import after_typing
from rig.spectrum.models import ZX48
from tests.support.tapes import code, in_pieces, program, standard, tzx

MOST_S = 2


def _converting_s(data: bytes) -> float:
    after_typing.cache_clear()
    began_s = time.process_time()
    program_of(Path("game.tzx"), data, ZX48)
    return time.process_time() - began_s


def measure() -> list[Figure]:
    noise = random.Random(0).randbytes
    loader = program('CLEAR 24575: LOAD ""CODE : POKE 23739,111: LOAD ""CODE : PAUSE 0')
    files = [*code(16384, noise(6912)), *code(24576, noise(40960))]
    plain_s = _converting_s(tzx(standard([*loader, *files])))
    turbo_s = _converting_s(tzx(standard(loader), *map(in_pieces, files)))
    return [
        Figure(
            "Turning a 48K tape into a snapshot, with its loader run edge by edge",
            f"{turbo_s:.1f} s of CPU time",
            f"{plain_s:.1f} s with the ROM's timing",
            f"at most {MOST_S} s",
            max(plain_s, turbo_s) <= MOST_S,
        )
    ]
