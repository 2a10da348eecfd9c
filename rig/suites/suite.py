"""A suite file, and the cases that it asks for."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from rig.suites.entry import Entry
from rig.suites.scripts import ScriptEntry
from rig.userfiles import VersionedModel, mistake_at, parse_yaml, read_text
from rig.userfiles.words import folded

FORMAT = 2
MOST_CASES = 2000
LIMIT_BYTES = 2 << 20
_CHECKED_FOR_CUTS = ("wait_for", "until", "transcript", "type", "equals", "wait_for_frame")
"""A script's keys whose value would still be valid with a part missing, but would test less."""


@cache
def entry_kinds() -> Mapping[str, type[Entry]]:
    added = {each.name: each.load() for each in metadata.entry_points(group="rig.cases")}
    return {**added, "script": ScriptEntry}


def _as_its_kind(written: object) -> object:
    """Read an entry as the kind that has most of its keys, and of those the first."""
    if isinstance(written, Entry):
        return written
    keys = {folded(str(key)) for key in written} if isinstance(written, Mapping) else set()
    kind = max(entry_kinds().values(), key=lambda kind: len(keys & kind.model_fields.keys()))
    return kind.model_validate(written)


class ListedCase(NamedTuple):
    """One case of a suite, before it is opened."""

    number: int
    """Which of the file's entries it comes from."""
    name: str
    """No other case of the suite has it."""
    entry: Entry


class Suite(VersionedModel):
    """A suite file, as it is written."""

    format: Literal[1, 2] = 1
    cases: tuple[Annotated[SerializeAsAny[Entry], BeforeValidator(_as_its_kind)], ...] = Field(
        min_length=1
    )

    def entries(self) -> list[Entry]:
        """Its entries as today's format would write them."""
        return [entry.from_format_1() if self.format == 1 else entry for entry in self.cases]

    def listed(self, folder: Path) -> Iterator[ListedCase]:
        """The cases that it stands for. Files are found from `folder`."""
        uses: Counter[str] = Counter()
        for number, entry in enumerate(self.entries()):
            for written_name, case in entry.cases(folder):
                unique = name = " ".join(written_name.split())
                while uses[unique]:
                    uses[name] += 1
                    unique = f"{name} #{uses[name]}"
                uses[unique] += 1
                yield ListedCase(number, unique, case)

    @model_validator(mode="after")
    def _within_format_and_limit(self) -> Self:
        try:
            self.entries()
        except ValueError as error:
            raise mistake_at("format", str(error)) from None
        if next(islice(self.listed(Path()), MOST_CASES, None), None):
            raise mistake_at("cases", f"That is too many cases; the limit is {MOST_CASES:,}.")
        return self


def parse_suite(text: str, path: Path) -> Suite:
    return parse_yaml(text, Suite, str(path), _CHECKED_FOR_CUTS)


def read_suite(path: Path) -> Suite:
    return parse_suite(read_text(path, LIMIT_BYTES), path)
