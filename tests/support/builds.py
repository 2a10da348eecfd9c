"""The project's own games, each assembled once per process and set of options."""

from functools import cache
from pathlib import Path

from rig.programs.build import build_program
from rig.programs.formats import sna_bytes
from rig.sources import ASM

PROGRAMS = Path(__file__).with_name("programs")


@cache
def inkwar(**defines):
    return build_program(ASM / "inkwar" / "main.asm", defines)


@cache
def hexareversi(**defines):
    return build_program(ASM / "hexareversi" / "main.asm", defines)


def save(program, path):
    path.write_bytes(sna_bytes(program.snapshot))
    return path


@cache
def program(name):
    """The snapshot of one of the small programs beside this file."""
    return build_program(PROGRAMS / name).snapshot
