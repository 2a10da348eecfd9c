"""Finds the first step after which two runs show different screens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import numpy as np

from rig.evidence.folder import StepMark
from rig.evidence.settled import SettledScreen
from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.screen.screen import COLUMNS, ROWS, UNKNOWN_SHAPE, Colour
from rig.spectrum.cells import cells_with, pixels_in
from rig.spectrum.display import attribute
from rig.suites.diff.result import Difference
from rig.suites.diff.runs import CaseRun
from rig.wires.boundary import Image
from rig.wording import cells_at

BORDER_PX = 8
_MARK = (255, 0, 255)


@dataclass(frozen=True)
class StepScreen:
    """The screen after one step."""

    step: StepMark
    settled: SettledScreen
    picture: Path | None = None
    """Its likeliest pixels, if they were kept."""


@dataclass(frozen=True)
class ScreenChange:
    """Two runs' screens after one step, which differ."""

    before: StepScreen
    after: StepScreen

    def difference(self, case: str) -> Difference:
        step, before, after = self.after.step, self.before.settled, self.after.settled
        cells = [(r, c) for r, c in np.argwhere(cells_with(before.differing(after))).tolist()]
        where = [cells_at(cells)] if cells else []
        if before.border_differs(after):
            where.append("the border")
        when = f"After step {step.number}, {step.said}," if step.number else f"On {step.said}"
        message = f"{when} the screen differs in {', and in '.join(where)}."
        return Difference(
            kind="screen", case=case, message=message, step=step.number or None, cells=tuple(cells)
        )

    def marked(self) -> Image:
        """The later screen in grey, with the cells that differ lit and their pixels in magenta."""
        pixels = self.before.settled.differing(self.after.settled)
        image = self.after.settled.picture(BORDER_PX).mean(axis=2).astype(np.uint8) // 4
        marked: Image = image[..., None].repeat(3, axis=2)
        marked[np.pad(pixels_in(cells_with(pixels)), BORDER_PX)] += np.uint8(90)
        border = self.before.settled.border_differs(self.after.settled)
        marked[np.pad(pixels, BORDER_PX, constant_values=border)] = _MARK
        return marked


def first_change(before: Iterable[StepScreen], after: Iterable[StepScreen]) -> ScreenChange | None:
    """Find the first lasting difference, among the steps that both runs took alike."""
    pairs = takewhile(lambda pair: pair[0].step == pair[1].step, zip(before, after, strict=False))
    change = None
    for one, other in pairs:
        # One run may only have been a little later in getting to the other's screen.
        if change and _differ(change.before, other) and _differ(change.after, one):
            return change
        change = ScreenChange(one, other) if _differ(one, other) else None
    return change


def change_between(before: CaseRun, after: CaseRun) -> ScreenChange | None:
    """Find where two runs' settled screens first differ, or else the text of their last looks."""
    if all(any(event.settled for event in ran.events()) for ran in (before, after)):
        return first_change(settled_screens(before), settled_screens(after))
    return first_change(_last_look(before), _last_look(after))


def settled_screens(ran: CaseRun) -> Iterator[StepScreen]:
    for event in ran.events():
        if ran.folder and event.step and event.settled:
            settled = SettledScreen.read(_within(ran.folder, event.settled))
            picture = event.pictures.get("Read")
            yield StepScreen(event.step, settled, _within(ran.folder, picture) if picture else None)


def steady_in(first: Iterable[StepScreen], second: Iterable[StepScreen]) -> list[StepScreen]:
    """The screens of two runs on one bench, without the parts in which they differ.

    The cells on either side go too: a counter's next digit may just not have turned yet.
    """
    steady = []
    for one, other in zip(first, second, strict=True):
        cells = cells_with(one.settled.differing(other.settled))
        wider = np.pad(cells, ((0, 0), (1, 1)))
        unsteady = pixels_in(wider[:, :-2] | cells | wider[:, 2:])
        steady.append(replace(one, settled=(one.settled | other.settled).without(unsteady)))
    return steady


def _differ(one: StepScreen, other: StepScreen) -> bool:
    return one.settled.differs_from(other.settled)


def _last_look(ran: CaseRun) -> Iterator[StepScreen]:
    if ran.result and ran.result.screen and isinstance(text := ran.result.screen.get("text"), list):
        yield screen_of_text("the last look", [str(line) for line in text])


def screen_of_text(name: str, text: Sequence[str]) -> StepScreen:
    """Draw a text in black on white. Unread shapes and narrow text may be anything."""
    lines = [line if len(line) == COLUMNS else UNKNOWN_SHAPE * COLUMNS for line in text[:ROWS]]
    unread = np.array([list(line) for line in lines]) == UNKNOWN_SHAPE
    plain = [line.replace(UNKNOWN_SHAPE, " ") for line in lines]
    screen = screen_of(compose(plain, attribute(Colour.BLACK, Colour.WHITE)), None)
    return StepScreen(
        StepMark(number=0, said=name), SettledScreen.of(screen).without(pixels_in(unread))
    )


def _within(folder: Path, name: str) -> Path:
    """A picture of the folder's own, whatever path its record gives."""
    return folder / "screens" / Path(name).name
