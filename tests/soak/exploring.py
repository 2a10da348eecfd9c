"""Plants faults by seed, in our own games and in any that RIG_PROGRAMS names, and explores each."""

import os
import time
from contextlib import closing
from functools import cache
from pathlib import Path

from rig.exploring.exploration import Exploration
from rig.exploring.routes import FRAMES_PER_S
from rig.exploring.workers import workers
from rig.sources import ASM
from tests.support.docs import ROOT
from tests.support.planting import HARMS, Ground

FAULTS, LEAST_FOUND = 30, 24
MOST_CPU_S = 300
_SECONDS = 900
_OWN = (
    ASM / "inkwar/main.asm",
    ASM / "hexareversi/main.asm",
    ROOT / "docs/examples/starfall/starfall.asm",
)
_ground = cache(Ground)


def planted(seed):
    """Each harm in turn, in the next program that suits it."""
    files = [*_OWN, *map(Path, filter(None, os.environ.get("RIG_PROGRAMS", "").split(os.pathsep)))]
    harm = list(HARMS)[seed % len(HARMS)]
    grounds = (_ground(files[(seed + step) % len(files)]) for step in range(len(files)))
    return next(ground for ground in grounds if ground.suits(harm)).plant(harm, seed)


def planted_fault(seed, _out=None):
    """Explore on one core, as the command does by default, until the fault is found."""
    fault, found = planted(seed), None
    began_s = time.process_time()
    exploration = Exploration(fault.target, _SECONDS * FRAMES_PER_S, seed)
    with workers(1) as submit, closing(exploration.run(submit, lambda _: None)) as faults:
        found = next(filter(fault.is_found_by, faults), None)
    cpu_s = round(time.process_time() - began_s, 1)
    return {
        "fault": fault.said,
        "cpu_s": cpu_s,
        "presses": found and len(list(found.route.presses)),
        "others": [each.message({}) for each in exploration.faults if each is not found],
        "ok": found is not None and cpu_s <= MOST_CPU_S,
    }
