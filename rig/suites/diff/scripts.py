"""Compares two runs that are made of steps: scripts, `rig load` and Python tests."""

from collections.abc import Iterator, Sequence

from pydantic import TypeAdapter

from rig.evidence.folder import StepMark
from rig.spectrum.cells import COLUMNS, ROWS, Flags, Region
from rig.suites.diff import speeds
from rig.suites.diff.result import Difference, LeftOut
from rig.suites.diff.runs import CaseRun
from rig.suites.diff.screens import (
    ScreenChange,
    compare_movement,
    compare_screens,
    named,
    numbers,
    screen_of_text,
)
from rig.suites.diff.steps import LAST_LOOK, KeptSteps, StepScreen, line_up
from rig.testing.step import Regions
from rig.vision.golden.comparing import cells_outside
from rig.wording import first_few

_MOST_NAMED = 8
_REGIONS: TypeAdapter[Sequence[Region]] = TypeAdapter(Regions)


class StepsComparer:
    """The RunComparer for any run that no other reads."""

    def reads(self, ran: CaseRun) -> bool:
        return True

    def failure(self, ran: CaseRun) -> str:
        return ran.case.gist()

    def differences(
        self, name: str, before: CaseRun, after: CaseRun
    ) -> Iterator[Difference | ScreenChange | LeftOut]:
        one, other = KeptSteps.read(before), KeptSteps.read(after)
        for message in dict.fromkeys([*one.missing, *other.missing]):
            yield LeftOut(kind="evidence", case=name, message=message)
        if any(ran.record and ran.record.predates_events for ran in (before, after)):
            yield from _last_looks(name, before, after)
            return
        pairs = list(line_up(one.marks, other.marks))
        seen = [(a, b) for a, b in pairs if a in one.screens and b in other.screens]
        screens = [(one.screens[a], other.screens[b]) for a, b in seen]
        ignored, is_same_test = _ignored(before) | _ignored(after), before.is_same_test_as(after)
        # A step that fails keeps what it last saw, which may be one frame of something that moves.
        if is_same_test and seen and seen[-1][1].number in (before.failed_step, after.failed_step):
            failed = [screens.pop()[1].step]
            message = f"The screen at {named(failed)}, which failed before it could settle."
            yield LeftOut(kind="timing", case=name, message=message, steps=numbers(failed))
        yield from compare_screens(name, screens, ignored, is_same_test)
        if not before.is_same_test_as(after, on_any_bench=True):
            yield from compare_movement(name, screens, ignored)
        yield from speeds.frame_rates(name, one, other, pairs)
        if not (one.missing or other.missing):
            yield from _without_partner(name, "first", one, [a for a, _ in seen])
            yield from _without_partner(name, "second", other, [b for _, b in seen])
            yield from dict.fromkeys(
                (*_not_kept(name, before, one), *_not_kept(name, after, other))
            )


def _ignored(ran: CaseRun) -> Flags:
    regions = _REGIONS.validate_python(ran.script.get("ignore", ()))
    return ~cells_outside(regions).reshape(ROWS, COLUMNS)


def _without_partner(
    name: str, run: str, kept: KeptSteps, compared: Sequence[StepMark]
) -> Iterator[LeftOut]:
    if alone := [mark for mark in kept.screens if mark not in compared]:
        message = f"The screen that only the {run} run has, at {named(alone)}."
        yield LeftOut(kind="steps", case=name, message=message, steps=numbers(alone))


def _not_kept(name: str, ran: CaseRun, kept: KeptSteps) -> Iterator[LeftOut]:
    """What a run saw or heard, and kept nothing of that can be compared."""
    with_screens = numbers(kept.screens)
    if unkept := tuple(number for number in ran.looking_steps if number not in with_screens):
        message = (
            f"The screen after step {first_few(unkept, _MOST_NAMED)}, which a run did not keep."
        )
        yield LeftOut(kind="steps", case=name, message=message, steps=unkept)
    elif ran.record and ran.record.job == "load":
        if ran.record.request.get("keys") and len(kept.screens) == 1:
            message = "The screens before each key: `rig load` keeps only its last."
            yield LeftOut(kind="screens", case=name, message=message)
    elif not ran.script:
        message = "The screens and frame rates of a Python test. Only its verdict and load count."
        yield LeftOut(kind="screens", case=name, message=message)
    if kept.has_sound:
        message = "The sound, beyond what the test itself checks."
        yield LeftOut(kind="sound", case=name, message=message)


def _last_looks(name: str, before: CaseRun, after: CaseRun) -> Iterator[ScreenChange | LeftOut]:
    yield from compare_screens(name, list(zip(_last_look(before), _last_look(after), strict=False)))
    message = "All but the text of any last look, which is all that release 0.1 kept."
    yield LeftOut(kind="screens", case=name, message=message)


def _last_look(ran: CaseRun) -> Iterator[StepScreen]:
    if ran.result and ran.result.screen and isinstance(text := ran.result.screen.get("text"), list):
        yield screen_of_text(LAST_LOOK.said, [str(line) for line in text])
