"""Types text at the pace of 48 BASIC's editor, and waits for it after each line of a program."""

import re
from collections.abc import Sequence

from rig.drivers.keyboard import Stroke
from rig.screen.rom_screens import editor_is_ready
from rig.spectrum.basic_keys import chords_by_line
from rig.spectrum.keys import Chord, Key
from rig.testing.tester import Tester

_AFTER_ENTER_MS = 400
"""The ROM keeps only the last key that came while it checked a line."""
_PER_TYPED_KEY_MS = 2
"""It also prints the whole line again after each key, so long lines slow it."""
_EDITOR_S = 15
_PROGRAM_LINE = re.compile(r" *[0-9]+ *[A-Z]")


def type_text(tester: Tester, text: str, keywords: bool) -> None:
    __tracebackhide__ = True
    lines = chords_by_line(text, keywords)
    for number, (line, chords) in enumerate(lines, 1):
        tester.press(_at_rom_pace(chords), f"Typed {line!r}")
        if not (keywords and line.endswith("\n")):
            continue
        following = "".join(later for later, _ in lines[number:]).strip()
        if _PROGRAM_LINE.match(line) and following:
            # What follows would be added to a line that the editor has refused.
            tester.wait_for(editor_is_ready, _EDITOR_S, shown=False)
        elif _PROGRAM_LINE.match(line) or _PROGRAM_LINE.match(following):
            tester.await_screen(editor_is_ready, _EDITOR_S)


def _at_rom_pace(chords: Sequence[Chord]) -> list[Stroke]:
    return [
        Stroke(
            chord,
            gap_ms=Stroke.gap_ms
            + _PER_TYPED_KEY_MS * typed
            + _AFTER_ENTER_MS * (chord == (Key.ENTER,)),
        )
        for typed, chord in enumerate(chords, 1)
    ]
