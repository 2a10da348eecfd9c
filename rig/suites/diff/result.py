"""What a diff finds: the form that `--json` prints."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, Self, TypeAlias

from rig.evidence.result import StoredModel, Verdict, exit_status
from rig.wording import count, first_few

DifferenceKind: TypeAlias = Literal[
    "newly-failing", "fixed", "flaky", "added", "removed", "screen", "moves", "load-time", "pace",
    "frame-rate", "reset",
]  # fmt: skip
LeftOutKind: TypeAlias = Literal[
    "evidence", "case", "steps", "moving", "ignored", "timing", "screens", "sound", "frame-rate",
    "moves", "speed", "movement",
]  # fmt: skip
_DOUBTS: dict[LeftOutKind, str] = {
    "evidence": "too little evidence to compare",
    "movement": "movement that may differ",
}
"""What a case had, if it leaves this out. Two runs cannot then be called alike."""
_MOST_NAMED = 5


class Difference(StoredModel):
    kind: DifferenceKind
    case: str
    message: str
    step: int | None = None
    frame: int | None = None
    """The first that differs, in a comparison of benches by frame."""
    causes: tuple[str, ...] | None = None
    """The names of the differences of hardware, any one of which explains it."""
    cells: tuple[tuple[int, int], ...] = ()
    """The row and the column of each that differs, on a screen."""
    before: float | None = None
    after: float | None = None


class LeftOut(StoredModel):
    """Something that was not compared, and so may differ."""

    kind: LeftOutKind
    case: str
    message: str
    steps: tuple[int, ...] = ()
    cells: tuple[tuple[int, int], ...] = ()


class DiffSide(StoredModel):
    """One of the two things that are compared."""

    name: str
    started: datetime | None = None
    commits: tuple[str, ...] = ()
    benches: tuple[str, ...] = ()

    def __str__(self) -> str:
        when = [f"{self.started:%Y-%m-%d %H:%M}"] if self.started else []
        details = [*when, *(f"commit {commit}" for commit in self.commits[:3])]
        return f"{self.name} ({', '.join(details)})" if details else self.name


class DiffResult(StoredModel):
    """The differences between two runs, two suites or two benches."""

    format: Literal[1] = 1
    verdict: Verdict
    """`fail` if they differ; `error` if no difference is proved, but one may be hidden."""
    error: str | None = None
    before: DiffSide
    after: DiffSide
    compared: int
    """How many cases had a verdict in both."""
    differences: tuple[Difference, ...]
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    folder: str = ""

    @classmethod
    def of(
        cls,
        sides: tuple[DiffSide, DiffSide],
        compared: int,
        differences: Sequence[Difference],
        left_out: Sequence[LeftOut],
        unjudged: Sequence[str] = (),
    ) -> Self:
        """Give the verdict on what was found. `unjudged` names the cases that had none."""
        doubts = [(unjudged, "no verdict to compare")]
        for kind, what in _DOUBTS.items():
            doubts.append(
                (list(dict.fromkeys(each.case for each in left_out if each.kind == kind)), what)
            )
        errors = [
            f"{count(len(cases), 'case')} had {what}: {first_few(cases, _MOST_NAMED)}."
            for cases, what in doubts
            if cases
        ]
        return cls(
            verdict="fail" if differences else "error" if errors else "pass",
            error=" ".join(errors) or None,
            before=sides[0],
            after=sides[1],
            compared=compared,
            differences=tuple(differences),
            left_out=tuple(sorted(left_out, key=lambda each: each.kind not in _DOUBTS)),
        )

    @property
    def exit_status(self) -> int:
        return exit_status(self.verdict, "bench" if self.verdict == "error" else None)

    def headline(self) -> str:
        if self.verdict == "error":
            return "Cannot tell whether they differ."
        found = count(len(self.differences), "difference") if self.differences else "No difference"
        unpaired = sum(each.kind in ("added", "removed") for each in self.differences)
        said = f"{found} in {count(self.compared + unpaired, 'case')}."
        return f"{said} Not all was compared." if self.left_out and not self.differences else said

    def left_out_by_message(self) -> list[tuple[str, str]]:
        """Each thing that was left out, once: the cases that it concerns, and its message."""
        cases: dict[str, list[str]] = {}
        for each in self.left_out:
            cases.setdefault(each.message, []).append(each.case)
        return [(first_few(names, _MOST_NAMED), message) for message, names in cases.items()]

    def to_json(self) -> str:
        return self.model_dump_json(exclude_none=True)
