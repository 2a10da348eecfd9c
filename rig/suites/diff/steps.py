"""Reads what a run kept of each of its steps, and lines up the steps of two runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from rig.errors import UsageError
from rig.evidence.folder import EVENTS, RUN, LaterFormat, LogEvent, Rate, StepMark
from rig.evidence.settled import SettledScreen, Trace
from rig.suites.diff.runs import CaseRun
from rig.wording import count

LAST_LOOK = StepMark(number=0, said="the last look")

_SAME_WORDS, _SAME_NAME, _ANY_PARTNER, _SAME_NUMBER = 10**9, 10**6, 10**3, 1
"""What a pair of steps is worth. Each outweighs as many of the next as a script can have."""


@dataclass(frozen=True)
class StepScreen:
    """The screen after one step."""

    step: StepMark
    settled: SettledScreen
    picture: Path | None = None
    """Its likeliest pixels, if they were kept."""
    trace: Trace | None = None
    """What moved on it, if anything did."""


@dataclass
class KeptSteps:
    """All of a run's events that can still be read."""

    marks: list[StepMark] = field(default_factory=list)
    """The steps of which anything was kept, in order."""
    screens: dict[StepMark, StepScreen] = field(default_factory=dict)
    rates: dict[StepMark | None, list[Rate]] = field(default_factory=dict)
    """A Python test's are under None."""
    has_sound: bool = False
    missing: list[str] = field(default_factory=list)
    """A sentence for each piece of evidence that the run should have, and has not."""

    @classmethod
    def read(cls, ran: CaseRun, fewest_events: int = 1) -> Self:
        """Read a run. One that did not count its events must still have `fewest_events`."""
        kept, lines = cls(), 0
        if ran.folder is None:
            return kept
        try:
            if ran.record is None:
                raise UsageError(f"{ran.folder / RUN} is missing or damaged.")
            if ran.record.predates_events:
                return kept
            for event in ran.events():
                lines += 1
                kept._add(event, ran.folder)
        except LaterFormat:
            raise
        except UsageError as damage:
            kept.missing.append(str(damage))
        else:
            if not _is_whole(ran, lines, kept.marks, fewest_events):
                path = ran.folder / EVENTS
                ends = (
                    f"is cut short after {count(lines, 'line')}" if path.exists() else "is missing"
                )
                kept.missing.append(f"{path} {ends}.")
        return kept

    def _add(self, event: LogEvent, folder: Path) -> None:
        self.has_sound |= event.kind == "sound"
        if event.step and event.step not in self.marks[-1:]:
            self.marks.append(event.step)
        if event.rate:
            self.rates.setdefault(event.step, []).append(event.rate)
        if event.step and event.settled:
            picture = _within(folder, name) if (name := event.pictures.get("Read")) else None
            try:
                settled = SettledScreen.read(path := _within(folder, event.settled))
                trace = Trace.read(path := _within(folder, event.trace)) if event.trace else None
            except UsageError as damage:
                self.missing.append(str(damage) if path.exists() else f"{path} is missing.")
            else:
                self.screens[event.step] = StepScreen(event.step, settled, picture, trace)


def _is_whole(ran: CaseRun, lines: int, marks: Sequence[StepMark], fewest: int) -> bool:
    """Whether a run has all its events. One that did not count them must have its last screen."""
    assert ran.record is not None
    if ran.record.events is not None:
        return lines >= ran.record.events
    if ran.record.job == "load":
        return LAST_LOOK in marks
    if (numbers := ran.looking_steps) and ran.script.get("settle_s") != 0:
        return any(mark.number == numbers[-1] for mark in marks)
    return lines >= fewest or not (ran.result and ran.result.load)


def _within(folder: Path, name: str) -> Path:
    """A picture of the folder's own, whatever path its record gives."""
    return folder / "screens" / Path(name).name


def line_up(
    before: Sequence[StepMark], after: Sequence[StepMark]
) -> Iterator[tuple[StepMark, StepMark]]:
    """Pair the steps of a script with those of an edited one, in order.

    Steps that read the same are paired first, then steps of one name, and then any that stand in
    each other's place. difflib would pair the longest run, and so mistake one `press` for the next.
    """
    best = [[0] * (len(after) + 1) for _ in range(len(before) + 1)]
    for i in reversed(range(len(before))):
        for j in reversed(range(len(after))):
            paired = best[i + 1][j + 1] + _worth(before[i], after[j])
            best[i][j] = max(paired, best[i + 1][j], best[i][j + 1])
    i = j = 0
    while i < len(before) and j < len(after):
        if best[i][j] == best[i + 1][j + 1] + _worth(before[i], after[j]):
            yield before[i], after[j]
            i, j = i + 1, j + 1
        elif best[i][j] == best[i + 1][j]:
            i += 1
        else:
            j += 1


def _worth(one: StepMark, other: StepMark) -> int:
    name, other_name = (mark.said.partition(" ")[0] for mark in (one, other))
    worth = (
        _SAME_WORDS
        if one.said == other.said
        else _SAME_NAME
        if name == other_name
        else _ANY_PARTNER
    )
    return worth + _SAME_NUMBER if one.number == other.number else worth
