"""Presses as users write them: `(keys, down_frame, up_frame)`, and the file with one on each line.

format: 1
# keys, the frame in which they go down, and the frame in which they are up again
SPACE       50     75
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from rig.errors import UsageError
from rig.spectrum.keys import parse_chords
from rig.spectrum.presses import FramePress, Presses
from rig.userfiles import read_text

WrittenPress: TypeAlias = tuple[str, int, int]

FORMAT = 1
SUFFIX = ".presses"
MOST_FRAMES = 180_000
"""An hour."""
_LIMIT_BYTES = 8 << 20
_HEADING = "# keys, the frame in which they go down, and the frame in which they are up again"
_FORMAT_LINE = re.compile(r"format\s*:?\s*([0-9]{1,9})", re.IGNORECASE)
_PRESS_LINE = re.compile(r"(.*\S)\s+(-?[0-9]{1,12})\s+(-?[0-9]{1,12})")


def presses_of(written: Iterable[WrittenPress]) -> Presses:
    """Raises UsageError for a press that makes no sense."""
    return Presses.of(press for each in written for press in _one_for_each_key(*each))


def as_written(presses: Presses) -> tuple[WrittenPress, ...]:
    return tuple((str(key), down_frame, up_frame) for key, down_frame, up_frame in presses)


def presses_text(presses: Presses) -> str:
    """The file. Each line stands alone, so a change to one press changes one line."""
    lines = (f"{key:<9} {down:>6} {up:>6}" for key, down, up in as_written(presses))
    return "\n".join([f"format: {FORMAT}", _HEADING, *lines]) + "\n"


def presses_sha256(presses: Presses) -> str:
    """The hash of their file, or an empty string if there are no presses."""
    return hashlib.sha256(presses_text(presses).encode()).hexdigest() if presses else ""


def read_presses(path: Path) -> Presses:
    """Read a file of presses. Raises UsageError."""
    if path.suffix.lower() == ".rzx":
        raise UsageError(f"{path} holds a program as well as its keys. Give it as the program.")
    lines = _lines(read_text(path, _LIMIT_BYTES))
    number, line = next(lines, (1, ""))
    presses: list[FramePress] = []
    try:
        _check_format(line)
        for number, line in lines:  # noqa: B007 - a mistake is reported by its line's number
            presses += _read_press(line)
    except UsageError as mistake:
        raise UsageError(f"{path}:{number}: {mistake}") from None
    return Presses.of(presses)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is more than a comment, after its number."""
    for number, line in enumerate(text.split("\n"), 1):
        if words := line.partition("#")[0].split():
            yield number, " ".join(words)


def _check_format(line: str) -> None:
    if not (found := _FORMAT_LINE.fullmatch(line)) or int(found[1]) == 0:
        raise UsageError(f"A file of presses begins with the line `format: {FORMAT}`.")
    if int(found[1]) > FORMAT:
        raise UsageError(f"This rig reads formats up to {FORMAT} only. Upgrade spectrum-rig.")


def _read_press(line: str) -> list[FramePress]:
    # Keys are joined by + alone, or else `1 2 50 75` could as well be a slip as two keys.
    found = _PRESS_LINE.fullmatch(line)
    if not found or len(parse_chords(keys := re.sub(" ?[+] ?", "+", found[1]))) > 1:
        raise UsageError(
            f"A press is its keys and two frames, as in `CAPS+5 50 75`, not {line!r:.60}."
        )
    return _one_for_each_key(keys, int(found[2]), int(found[3]))


def _one_for_each_key(keys: str, down_frame: int, up_frame: int) -> list[FramePress]:
    if not (chords := parse_chords(keys)):
        raise UsageError('Name the keys, as in "P" or "Q+SPACE".')
    if not 0 <= down_frame < up_frame <= MOST_FRAMES:
        raise UsageError(
            f"{keys} cannot be down from frame {down_frame} to frame {up_frame}. The second must "
            f"be later than the first, and both from 0 to {MOST_FRAMES:,}."
        )
    return [FramePress(key, down_frame, up_frame) for chord in chords for key in chord]
