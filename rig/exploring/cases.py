"""Turns a fault into a case of a suite, which needs only a picture, keys and the frame wire."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rig.bench.emulator.settings import BUILT_IN_EMULATORS, EmulatorSettings
from rig.evidence.claiming import slug
from rig.exploring.faults import CrashDetector, Fault, Symptom
from rig.exploring.routes import Route, Setup
from rig.exploring.steps import ExpectNoError, ExpectResponse
from rig.exploring.tracer import Tracer
from rig.programs.presses_file import SUFFIX, as_written, presses_text
from rig.screen.bitmap import UNREAD
from rig.spectrum.cells import CELL, Flags
from rig.spectrum.display import PAPER_AREA, Shades
from rig.spectrum.hardware import Hardware
from rig.suites.scripts import ScriptEntry
from rig.testing.step import Step
from rig.testing.steps.frames import RequireModel, WaitForFrame
from rig.testing.steps.goldens import ExpectScreen
from rig.testing.steps.loading import Load
from rig.userfiles import write_file
from rig.vision.golden.border import exact_border
from rig.vision.golden.files import PNG, Golden, write_golden

_START_UP_FRAMES = 150
"""A bench that has only the picture knows of a reset once the start-up screen has come."""
_MOST_LISTED = 20
"""More presses than this go in a file."""
_LATER_FRAMES = (0, 50, 200)
"""How long after a fault a golden screen may be taken."""
_WINDOW_FRAMES, _SAMPLE_FRAMES = 48, 4
_GOLDEN_TIMEOUT_S = 0.5
_REFRESH_SHIFTS = (0, 37, 90)


@dataclass(frozen=True)
class CaseSteps:
    """The steps that follow a case's load, and the golden screen that they name, if any."""

    frame: int
    step: Step[Any] | None = None
    golden: Golden | None = None
    needs_model: bool = False
    """Whether the other model of Spectrum could give it a wrong verdict."""


def expectation_for(fault: Fault, on_other_model: Callable[[Setup], Setup | None]) -> CaseSteps:
    """What fails while a fault is there, and passes once it is mended.

    It is tied to the fault's model if the other would miss the crash, or not show the golden.
    """
    frame = fault.route.frames
    if fault.cause and fault.symptom not in (Symptom.RESET, Symptom.ERROR):
        right_on = fault.cause.works_on
        views = [_view(fault, right_on, frame + later) for later in _LATER_FRAMES]
        choices = [(view, view.telling) for view in views]
        if fault.symptom is not Symptom.HANG:
            choices.append((views[0], views[0].steady))
        for view, cells in choices:
            if cells.any():
                other = on_other_model(right_on)
                needs_model = other is not None and not view.shows_on(other, fault.route, cells)
                return CaseSteps(view.frame, None, view.golden(cells), needs_model)
    other = on_other_model(fault.setup)
    needs_model = other is not None and not _crashes_alike(fault, other)
    if fault.symptom is Symptom.RESET:
        return CaseSteps(frame + _START_UP_FRAMES, needs_model=needs_model)
    if fault.symptom is Symptom.ERROR:
        return CaseSteps(frame, ExpectNoError(), needs_model=needs_model)
    return CaseSteps(frame + 1, ExpectResponse(), needs_model=needs_model)


def _crashes_alike(fault: Fault, setup: Setup) -> bool:
    found = CrashDetector(setup).find(fault.route, [fault.stall] if fault.stall else [])
    return found is not None and found.identity == fault.crash_identity


def case_for(fault: Fault, expected: CaseSteps, loading: ScriptEntry, folder: Path) -> ScriptEntry:
    """Complete a case that names only its program. Any files that it needs go in its `folder`."""
    presses, steps = fault.route.presses, list[Step[Any]]()
    stem = slug(f"{Path(loading.program or '').stem} {fault.cause.name if fault.cause else ''}")
    if len(as_written(presses)) > _MOST_LISTED:
        text = presses_text(presses).encode()
        write_file(folder / (name := _named_by_content(stem, text, SUFFIX)), text)
        steps.append(Load(presses=name))
    elif presses:
        steps.append(Load(presses=as_written(presses)))
    if expected.needs_model:
        steps.append(RequireModel.like(fault.setup.model))
    steps.append(WaitForFrame(frame=expected.frame))
    if golden := expected.golden:
        has_border = golden.border is not None
        content = golden.picture().tobytes() + golden.given.tobytes()
        write_golden(folder / (name := _named_by_content(stem, content, PNG)), golden)
        steps.append(ExpectScreen(file=name, timeout_s=_GOLDEN_TIMEOUT_S, border=has_border))
    steps += filter(None, [expected.step])
    usr0 = loading.usr0 or fault.setup.usr0
    return loading.model_copy(update={"steps": tuple(steps), "usr0": usr0})


def bench_for(setup: Setup) -> dict[str, Any]:
    """The section of a config that makes an emulator bench of a setup's machine."""
    like = next(name for name, model in BUILT_IN_EMULATORS.items() if model == setup.model)
    traits = {name: getattr(setup.hardware, name) for name in Hardware.model_fields}
    machine = {"like": like, **Hardware(**traits).model_dump(exclude_defaults=True)}
    return {"emulator": machine} | (
        {"keyboard": {"joystick": "kempston"}} if setup.kempston else {}
    )


def settings_for(setup: Setup) -> EmulatorSettings:
    return EmulatorSettings.model_validate(bench_for(setup))


def _named_by_content(stem: str, content: bytes, suffix: str) -> str:
    """A name that no other file has, so that none of the user's is replaced."""
    return f"{stem}-{hashlib.sha256(content).hexdigest()[:8]}{suffix}"


@dataclass(frozen=True)
class _View:
    """The picture on a machine that has no fault, from some frame on.

    Its flags are for each 8 x 8 pixels, the border's too.
    """

    frame: int
    shades: Shades
    steady: Flags
    """Where it stands still for a while, whatever random numbers R gives."""
    telling: Flags
    """Of that, where the faulty machine never shows the same."""

    def shows_on(self, setup: Setup, route: Route, cells: Flags) -> bool:
        """Whether another machine has the same picture in these cells, at the same time."""
        there = np.array(list(_pictures(setup, Route(route.presses, self.frame), 0)))
        return not (_by_cell(there != self.shades) & cells).any()

    def golden(self, cells: Flags) -> Golden:
        pixels = cells.repeat(CELL, axis=0).repeat(CELL, axis=1)
        paper = Golden.of_phases(self.shades[PAPER_AREA], self.shades[PAPER_AREA])
        given = np.broadcast_to(pixels[PAPER_AREA][::CELL, ::CELL].ravel(), paper.given.shape)
        golden = Golden.of_picture(paper.colours, paper.bright, given)
        if given.any():
            return golden
        return replace(golden, border=np.where(pixels, exact_border(self.shades), np.int8(UNREAD)))


def _view(fault: Fault, works_on: Setup, frame: int) -> _View:
    route = Route(fault.route.presses, frame)
    sound = np.array([each for by in _REFRESH_SHIFTS for each in _pictures(works_on, route, by)])
    faulty = np.array(list(_pictures(fault.setup, route, 0)))
    steady = np.asarray(~_by_cell(sound != sound[0]).any(axis=0))
    differing = _by_cell(faulty != sound[0]) & steady
    # Snow falls on other cells in every frame.
    always = differing.all(axis=0)
    telling = always if always.any() else differing.any(axis=0) & differing.any(axis=(1, 2)).all()
    return _View(frame, sound[0], steady, np.asarray(telling))


def _pictures(setup: Setup, route: Route, refresh_shift: int) -> Iterator[Shades]:
    """The pictures from the end of a route on, with FLASH held still."""
    tracer = Tracer(setup, notes_reads=False)
    tracer.shift_refresh_register(refresh_shift)
    for frame in range(route.frames + 1, route.frames + _WINDOW_FRAMES, _SAMPLE_FRAMES):
        tracer.follow(route.presses, frame + 1, past_stops=True)
        raster = tracer.machine.raster_at(tracer.machine.now_s)
        assert raster is not None
        yield replace(raster, flash_swapped=False).shades()


def _by_cell(pixels: NDArray[np.bool_]) -> Flags:
    count, lines, _ = pixels.shape
    return np.asarray(pixels.reshape(count, lines // CELL, CELL, -1, CELL).any(axis=(2, 4)))
