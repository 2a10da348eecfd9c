"""Keeps track of the golden screens of a run that updates them, so that each has one screen."""

from pathlib import Path
from typing import Any

from rig.errors import UsageError
from rig.evidence.log import EvidenceLog
from rig.userfiles import write_file
from rig.vision.golden.files import Golden, read_golden, write_golden


class GoldenUpdates:
    """The golden screens that the tests of one run have matched or replaced.

    A new screen is only a draft until its test has ended and the bench has been checked.
    """

    def __init__(self) -> None:
        self._first_users: dict[Path, str] = {}
        self._drafts: dict[Path, tuple[str, Golden]] = {}
        self._originals: dict[Path, bytes | None] = {}
        self._refusals: dict[Path, str] = {}

    @property
    def written(self) -> list[Path]:
        """The files that now differ from what they were before the run."""
        return list(self._originals)

    @property
    def has_drafts(self) -> bool:
        return bool(self._drafts)

    def current(self, path: Path) -> Golden | None:
        """The screen that a file stands for, or None if it has yet to be made."""
        if refusal := self._refusals.get(path.resolve()):
            raise UsageError(refusal)
        if draft := self._drafts.get(path.resolve()):
            return draft[1]
        return read_golden(path) if path.exists() else None

    def matched(self, path: Path, test: str) -> None:
        """Note that a test relies on a file as it is."""
        self._first_users.setdefault(path.resolve(), test)

    def draft(self, path: Path, name: str, golden: Golden, test: str) -> None:
        """Take a new screen for a file. Raises UsageError if this run has seen another for it."""
        path = path.resolve()
        if first := self._first_users.get(path):
            self._put_back(path)
            self._refusals[path] = (
                f"There are two different screens for {name}: one from {first}, and one from "
                f"{test}. Give each its own file, or ignore the cells that vary. The file is left "
                "as it was before this run."
            )
            raise UsageError(self._refusals[path])
        self._first_users[path], self._drafts[path] = test, (name, golden)

    def write_drafts(self, log: EvidenceLog[Any]) -> list[str]:
        """Write the drafts of the test that has just ended, and return their names in the test."""
        drafts, self._drafts = self._drafts, {}
        for path, (name, golden) in drafts.items():
            original = path.read_bytes() if path.exists() else None
            write_golden(path, golden)
            self._originals[path] = original
            log.note("screen", f"Wrote {name}.")
        return [name for name, _ in drafts.values()]

    def drop_drafts(self) -> None:
        """Forget the drafts of a test that came to no verdict."""
        for path in self._drafts:
            del self._first_users[path]
        self._drafts = {}

    def _put_back(self, path: Path) -> None:
        self._drafts.pop(path, None)
        if path not in self._originals:
            return
        if (original := self._originals.pop(path)) is None:
            path.unlink(missing_ok=True)
        else:
            write_file(path, original)
