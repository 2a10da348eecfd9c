"""Rehearses a case whose keys are timed by the clock, and so may land a frame or two out.

It is run with its keys a little off. The cells that then look different, such as those where a
steered sprite comes to rest, are left out of its screen checks.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from rig.evidence.result import RunResult
from rig.recording.checks import cells_unlike, drawn_cells, regions_of
from rig.spectrum.cells import COLUMNS, ROWS, Flags
from rig.suites.scripts import ScriptEntry
from rig.testing.step import Step
from rig.testing.steps.goldens import ExpectScreen, Shot
from rig.testing.steps.keys import PressTimed
from rig.testing.steps.watching import Wait
from rig.vision.golden.comparing import cells_outside
from rig.vision.golden.files import Golden, read_golden
from rig.wording import count

_FRAME_MS = 20
_SLIPS = {"a little late and long": (3, 1), "a little short": (0, -1)}
"""By how many frames the keys go down later, and stay down longer."""
_CATCHING_UP_S = 0.3
"""A screen check would wait for a screen that comes late, so its shot is taken this much later."""


@dataclass(frozen=True)
class Rehearsed:
    case: ScriptEntry
    note: str = ""
    """What was left out of it."""
    doubt: str = ""
    """Why it could still fail a right program."""


def rehearse(case: ScriptEntry, folder: Path, run: Callable[[ScriptEntry], RunResult]) -> Rehearsed:
    """Leave out what depends on exact times. `folder` is the one from which its files are named."""
    if not any(isinstance(step, PressTimed) for step in case.steps):
        return Rehearsed(case)
    checks = {n: step for n, step in enumerate(case.steps) if isinstance(step, ExpectScreen)}
    goldens = {number: read_golden(folder / step.file) for number, step in checks.items()}
    unsteady = {number: np.zeros(ROWS * COLUMNS, np.bool_) for number in checks}
    for how, slip in _SLIPS.items():
        with TemporaryDirectory(prefix="rig-") as scratch:
            shots = {number: Path(scratch, f"{number}.png") for number in checks}
            result = run(case.model_copy(update={"steps": tuple(_slipped(case, slip, shots))}))
            if result.verdict != "pass":
                return Rehearsed(case, doubt=f"With its keys {how}: {result.gist()}")
            for number, step in checks.items():
                shot = read_golden(shots[number])
                unlike = cells_unlike(goldens[number], shot.colours, shot.given)
                unsteady[number] |= _widened(unlike & cells_outside(step.ignore))
                if _is_most_of(goldens[number], step, unsteady[number]):
                    return Rehearsed(case, doubt=f"With its keys {how}, {step.file} did not show.")
    steps, notes = list(case.steps), []
    for number, step in checks.items():
        if (cells := unsteady[number] & cells_outside(step.ignore)).any():
            steps[number] = step.model_copy(update={"ignore": (*step.ignore, *regions_of(cells))})
            notes.append(f"{count(int(cells.sum()), 'more cell')} of {step.file}")
    note = f"It ignores {' and '.join(notes)}, which vary with the keys' timing." if notes else ""
    return Rehearsed(case.model_copy(update={"steps": tuple(steps)}), note)


def _slipped(
    case: ScriptEntry, slip: tuple[int, int], shots: dict[int, Path]
) -> Iterator[Step[Any]]:
    """Its steps with the keys slipped, and with a shot in place of each screen check."""
    for number, step in enumerate(case.steps):
        if isinstance(step, PressTimed):
            yield step.model_copy(update={"presses": list(_slipped_presses(step, *slip))})
        elif number in shots:
            yield from (Wait(seconds=_CATCHING_UP_S), Shot(file=shots[number]))
        else:
            yield step


def _slipped_presses(step: PressTimed, later: int, longer: int) -> Iterator[tuple[str, int, int]]:
    for keys, down_ms, up_ms in step.presses:
        up_ms = max(up_ms + longer * _FRAME_MS, down_ms + _FRAME_MS)
        # A key must be up for a moment before it goes down again.
        again_ms = (at for same, at, _ in step.presses if same == keys and at > down_ms)
        up_ms = min([up_ms, *(at - _FRAME_MS // 2 for at in again_ms)])
        yield keys, down_ms + later * _FRAME_MS, up_ms + later * _FRAME_MS


def _widened(cells: Flags) -> Flags:
    """With their neighbours, since keys may slip further than they were made to."""
    grid = cv2.dilate(cells.reshape(ROWS, COLUMNS).astype(np.uint8), np.ones((3, 3), np.uint8))
    return np.asarray(grid).ravel() > 0


def _is_most_of(golden: Golden, step: ExpectScreen, cells: Flags) -> bool:
    """Whether so much of a check would be left out that it would mean little."""
    compared = cells_outside(step.ignore)
    drawn = drawn_cells(golden) & compared
    return any(2 * (cells & part).sum() > part.sum() for part in (drawn, compared))
