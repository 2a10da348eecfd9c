"""Finds the first step after which two runs show different screens, and what it cannot see."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from rig.evidence.folder import StepMark
from rig.evidence.settled import SettledScreen, Trace
from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.screen.screen import COLUMNS, ROWS, UNKNOWN_SHAPE, Colour
from rig.spectrum.cells import Flags, cells_with, pixels_in
from rig.spectrum.display import attribute
from rig.suites.diff.result import Difference, LeftOut
from rig.suites.diff.steps import StepScreen
from rig.wires.boundary import Image
from rig.wording import cells_at, count, first_few

BORDER_PX = 8
_MARK = (255, 0, 255)
_MOST_NAMED = 4

Pair: TypeAlias = tuple[StepScreen, StepScreen]


@dataclass(frozen=True)
class ScreenChange:
    """Two runs' screens after one step, which differ."""

    before: StepScreen
    after: StepScreen
    is_gone: bool = False
    """Whether the second run stayed as it was, and never showed the first's screen."""

    def difference(self, case: str) -> Difference:
        step, before, after = self.after.step, self.before.settled, self.after.settled
        differing = cells_with(before.differing(after))
        where = cells_and_border(differing, before.border_differs(after))
        when = f"After step {step.number}, {step.said}," if step.number else f"On {step.said}"
        said = [f"{when} the screen differs in {where}."]
        for one, other, run in ((before, after, "first"), (after, before, "second")):
            if cells := int((differing & one.flashing_cells() & ~other.flashing_cells()).sum()):
                said.append(f"Only the {run} run has FLASH in {count(cells, 'cell')}.")
        if self.is_gone:
            said.append("The first run's screen no longer appears.")
        if self.before.step != step:
            said.append(f"In the first run that was {named([self.before.step])}.")
        return Difference(
            kind="screen",
            case=case,
            message=" ".join(said),
            step=step.number or None,
            cells=places_of(differing),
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


def compare_screens(
    case: str, pairs: Sequence[Pair], ignored: Flags | None = None, is_same_test: bool = False
) -> Iterator[ScreenChange | LeftOut]:
    """Find the first difference that timing cannot explain, and list what was left out until then.

    With `is_same_test`, one build ran twice, so any screen that one run saw only in passing is
    put down to timing.
    """
    late, compared = [], pairs
    for number, (one, other) in enumerate(pairs):
        if not _differ(one, other):
            continue
        if _is_only_late(pairs, number, is_same_test):
            late.append(other.step)
            continue
        has_stayed = number > 0 and not _differ(pairs[number - 1][1], other)
        yield ScreenChange(one, other, has_stayed and all(_differ(one, each) for _, each in pairs))
        compared = pairs[: number + 1]
        break
    if late:
        message = f"The screen after {named(late)}, which one run reached only a step later."
        yield LeftOut(kind="timing", case=case, message=message, steps=numbers(late))
    yield from _left_out(
        case, compared, np.zeros((ROWS, COLUMNS), bool) if ignored is None else ignored
    )


def compare_movement(case: str, pairs: Sequence[Pair], ignored: Flags) -> Iterator[LeftOut]:
    """Find the first step at which what moved or blinked was not the same in two runs.

    That proves no difference, as one run may only be ahead. But it rules out calling them alike.
    """
    for one, other in pairs:
        if not (one.trace or other.trace) or _differ(one, other):
            continue
        ours, theirs = (each.trace or Trace.of([], [each.settled]) for each in (one, other))
        cells, in_border = ours.unlike(theirs)
        cells &= (one.settled.unsure_cells() | other.settled.unsure_cells()) & ~ignored
        in_border &= one.settled.has_unsure_border or other.settled.has_unsure_border
        if cells.any() or in_border:
            message = (
                f"What was moving or blinking at {named([other.step])} is not the same in both "
                f"runs, in {cells_and_border(cells, in_border)}. That may be only their timing. "
                "Compare their films, or put it in the case's `ignore`."
            )
            steps, places = numbers([other.step]), places_of(cells)
            yield LeftOut(kind="movement", case=case, message=message, steps=steps, cells=places)
            return


def named(steps: Sequence[StepMark]) -> str:
    """Some steps, as in `step 2 (press Z), step 3 (wait 1)`."""
    names = [f"step {each.number} ({each.said})" if each.number else each.said for each in steps]
    return first_few(names, _MOST_NAMED)


def numbers(steps: Iterable[StepMark]) -> tuple[int, ...]:
    return tuple(each.number for each in steps if each.number)


def _is_only_late(pairs: Sequence[Pair], number: int, is_same_test: bool) -> bool:
    """Whether one run was still on the screen before, and had the other's by the next step."""
    if number + 1 == len(pairs):
        return False
    for late, early in ((0, 1), (1, 0)):
        is_behind = number > 0 and not _differ(pairs[number][late], pairs[number - 1][early])
        catches_up = not _differ(pairs[number + 1][late], pairs[number][early])
        if catches_up and (is_behind or is_same_test):
            return True
    return False


def _left_out(case: str, pairs: Sequence[Pair], ignored: Flags) -> Iterator[LeftOut]:
    if pairs and ignored.any():
        message = f"What the case ignores: {cells_at(places_of(ignored))}."
        yield LeftOut(kind="ignored", case=case, message=message, cells=places_of(ignored))
    unsure = {
        other.step: cells
        for one, other in pairs
        if (cells := (one.settled.unsure_cells() | other.settled.unsure_cells()) & ~ignored).any()
    }
    if unsure:
        places = places_of(np.any(list(unsure.values()), axis=0))
        message = f"What was moving or unclear at {named(list(unsure))}: {cells_at(places)}."
        yield LeftOut(
            kind="moving", case=case, message=message, steps=numbers(unsure), cells=places
        )
    if steps := [
        b.step for a, b in pairs if a.settled.has_unsure_border or b.settled.has_unsure_border
    ]:
        message = f"The border, which was changing or unclear at {named(steps)}."
        yield LeftOut(kind="moving", case=case, message=message, steps=numbers(steps))


def places_of(cells: Flags) -> tuple[tuple[int, int], ...]:
    return tuple((row, column) for row, column in np.argwhere(cells).tolist())


def cells_and_border(cells: Flags, in_border: bool) -> str:
    """Where two screens differ, in words that follow "in"."""
    where = [cells_at(places_of(cells))] if cells.any() else []
    return ", and in ".join([*where, "the border"] if in_border else where)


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


def screen_of_text(name: str, text: Sequence[str]) -> StepScreen:
    """Draw a text in black on white. Unread shapes and narrow text may be anything."""
    lines = [line if len(line) == COLUMNS else UNKNOWN_SHAPE * COLUMNS for line in text[:ROWS]]
    unread = np.array([list(line) for line in lines]) == UNKNOWN_SHAPE
    plain = [line.replace(UNKNOWN_SHAPE, " ") for line in lines]
    screen = screen_of(compose(plain, attribute(Colour.BLACK, Colour.WHITE)), None)
    return StepScreen(
        StepMark(number=0, said=name), SettledScreen.of(screen).without(pixels_in(unread))
    )
