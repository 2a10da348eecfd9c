"""Keeps track of the golden screens and sounds of a run that updates them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from rig.errors import UsageError
from rig.evidence.log import EvidenceLog
from rig.hearing.sound import Sound
from rig.hearing.wav import wav_file
from rig.userfiles import write_file
from rig.vision.golden.files import Golden, write_golden
from rig.vision.golden.motion import Motion, write_motion

_G = TypeVar("_G", Golden, Motion, Sound)


class GoldenUpdates:
    """The golden screens and sounds that the tests of one run have matched or replaced.

    A new one is only a draft until its test has ended and the bench has been checked.
    """

    def __init__(self) -> None:
        self._first_users: dict[Path, str] = {}
        self._drafts: dict[Path, tuple[str, Golden | Motion | Sound]] = {}
        self._originals: dict[Path, bytes | None] = {}
        self._refusals: dict[Path, str] = {}
        self._delays: list[tuple[float, float]] = []

    @property
    def written(self) -> list[Path]:
        """The files that now differ from what they were before the run."""
        return list(self._originals)

    @property
    def has_drafts(self) -> bool:
        return bool(self._drafts)

    def current(self, path: Path, read: Callable[[Path], _G]) -> _G | None:
        """What a file stands for, or None if it has yet to be made."""
        if refusal := self._refusals.get(path.resolve()):
            raise UsageError(refusal)
        if draft := self._drafts.get(path.resolve()):
            return cast(_G, draft[1])
        return read(path) if path.exists() else None

    def matched(self, path: Path, test: str) -> None:
        """Note that a test relies on a file as it is."""
        self._first_users.setdefault(path.resolve(), test)

    def draft(self, path: Path, name: str, golden: Golden | Motion | Sound, test: str) -> None:
        """Take new contents for a file. Raises UsageError if this run has seen others for it."""
        path = path.resolve()
        if first := self._first_users.get(path):
            self._put_back(path)
            things, other_cure = "screens", ", or ignore the cells that vary"
            if isinstance(golden, Sound):
                things, other_cure = "sounds", ""
            self._refusals[path] = (
                f"There are two different {things} for {name}: one from {first}, and one from "
                f"{test}. Give each its own file{other_cure}. The file is left as it was before "
                "this run."
            )
            raise UsageError(self._refusals[path])
        self._first_users[path], self._drafts[path] = test, (name, golden)

    def note_delay(self, start_s: float, end_s: float) -> None:
        """Note a time that a test spent on making a draft, and that later runs will not."""
        self._delays.append((start_s, end_s))

    def delay_since(self, time_s: float) -> float:
        """How much later the test is, for the drafts that it has made since a time."""
        return sum(end_s - start_s for start_s, end_s in self._delays if start_s >= time_s)

    def write_drafts(self, log: EvidenceLog[Any]) -> list[str]:
        """Write the drafts of the test that has just ended, and return their names in the test."""
        drafts, self._drafts, self._delays = self._drafts, {}, []
        for path, (name, golden) in drafts.items():
            original = path.read_bytes() if path.exists() else None
            if isinstance(golden, Sound):
                write_file(path, wav_file(golden))
            elif isinstance(golden, Motion):
                write_motion(path, golden)
            else:
                write_golden(path, golden)
            self._originals[path] = original
            log.note("sound" if isinstance(golden, Sound) else "screen", f"Wrote {name}.")
        return [name for name, _ in drafts.values()]

    def drop_drafts(self) -> None:
        """Forget the drafts of a test that came to no verdict."""
        for path in self._drafts:
            del self._first_users[path]
        self._drafts, self._delays = {}, []

    def _put_back(self, path: Path) -> None:
        self._drafts.pop(path, None)
        if path not in self._originals:
            return
        if (original := self._originals.pop(path)) is None:
            path.unlink(missing_ok=True)
        else:
            write_file(path, original)
