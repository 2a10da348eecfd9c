"""Small programs to explore, with `|` between their statements."""

from rig.bench.choice import BenchChoice
from rig.exploring.exploration import Exploration
from rig.exploring.routes import FRAMES_PER_S, Route
from rig.exploring.run import ExploreRequest, open_target
from rig.exploring.workers import workers
from rig.programs.presses_file import presses_of

_LIBRARY = (
    # Prints the letter in A.
    "show: push af | ld a,2 | call 0x1601 | pop af | rst 16 | ret"
    " | await_q: halt | ld a,0xFB | in a,(254) | rra | jr c,await_q | ret"
    # For ever shows whether P is down.
    " | idle: halt | ld a,0xDF | in a,(254) | and 1 | add a,7 | ld (0x5800),a | jr idle"
)


def animated(drawing="ld hl,0x4100 | inc (hl)"):
    """Statements that set up an IM 2 handler, which runs `drawing` in every frame."""
    return (
        "ld hl,0x9100 | ld de,0x9101 | ld bc,256 | ld (hl),0x93 | ldir | ld a,0xC3 | ld (0x9393),a"
        " | ld hl,handler | ld (0x9394),hl | ld a,0x91 | ld i,a | im 2 | jr past"
        f" | handler: push af | push hl | {drawing} | pop hl | pop af | ei | ret | past: nop"
    )


def source(folder, statements, name="program"):
    """A file that starts with these statements, and may go on to `idle`."""
    path = folder / f"{name}.asm"
    lines = f"org 0x8000 | start: | {statements} | jp idle | {_LIBRARY}".split("|")
    path.write_text("".join(f" {line.strip()}\n" for line in lines))
    return path


def listing(folder, *lines):
    (path := folder / "program.bas").write_text("\n".join(lines) + "\n")
    return path


def target_of(path, bench=None):
    return open_target(ExploreRequest(path, 1), BenchChoice(bench))[1]


def route(*presses, frames=40):
    return Route(presses_of(presses), frames)


def explored(target, seconds, seed=0, cores=1):
    exploration = Exploration(target, seconds * FRAMES_PER_S, seed)
    with workers(cores) as submit:
        list(exploration.run(submit, lambda _: None))
    return exploration
