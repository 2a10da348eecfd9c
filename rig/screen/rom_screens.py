"""Recognises the screens of the ROM itself, which are where a program that crashes ends up."""

import re

from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Colour, Screen
from rig.spectrum.cells import COLUMNS, ROWS

_REPORT = r"[0-9A-R] [A-Za-z].*, \d+:\d+"
_LOWER_SCREEN = re.compile(rf". 1982 Sinclair Research.*|{_REPORT}|K")
"""What the bottom lines show after a reset, a report such as `0 OK, 0:1`, or in the editor."""
_MENU = re.compile(r"(?s)(Loader|Browser).*BASIC.*Calculator")
"""The start-up menu of the 128 and of later machines."""
_COPYRIGHTS = ("© 1982 Sinclair Research Ltd", "© 1982 Amstrad")
_UPPER_ROWS = ROWS - 2
_MOST_UNREAD, _MOST_MISREAD = 0.4, 2
"""Noisy video may leave that share of a line's characters unknown, and get so many wrong."""
_FEWEST_CHANGED = 8
_MEMORY_TEST_S = 1.0
"""The 48K ROM prints its message within so long of the last sight of its memory test."""


def basic_message(screen: Screen) -> str | None:
    """The message that BASIC shows, or None if this is not one of BASIC's screens."""
    lower = _lower_screen(screen)
    if _LOWER_SCREEN.fullmatch(lower) and (":" in lower or lower == str(screen).strip()):
        return lower
    return "its start-up menu" if _is_menu(screen) else None


def basic_report(screen: Screen) -> str | None:
    """The report with which a BASIC program has stopped, such as `2 Variable not found, 10:1`."""
    lower = _lower_screen(screen)
    return lower if re.fullmatch(_REPORT, lower) else None


def editor_is_ready(screen: Screen) -> bool:
    """Whether 48 BASIC will take a new line: it shows a lone cursor, or a report."""
    lower = _lower_screen(screen)
    return lower == UNKNOWN_SHAPE or bool(_LOWER_SCREEN.fullmatch(lower))


def is_start_up_screen(screen: Screen) -> bool:
    """Whether it is what a machine shows when it has been reset, before any key."""
    return _is_copyright(screen) or _is_menu(screen)


class ResetCounter:
    """Counts the machine's resets, from its screens. They need not be every frame's."""

    def __init__(self, first: Screen | None = None) -> None:
        """`first` is the screen that the program starts with, if it is known."""
        self.resets = 0
        self.may_be_resetting = False
        """Whether the last screen could be the ROM's memory test, or the moment after it."""
        self._is_running = first is not None and not (
            is_start_up_screen(first) or _is_loader(first)
        )
        """Whether the machine has been seen to do something else since it last started up."""
        self._began_in_loader = first is not None and _is_loader(first)
        """A program that was loaded from the menu runs behind that screen until it draws."""
        self._has_stopped = False
        """Whether BASIC has shown a report. In 128 BASIC, a key then leads to the menu."""
        self._has_used_menu = first is None or _is_menu(first)
        """A user of the menu can go back to it without a reset."""
        self._memory_test_s = float("-inf")

    def add(self, screen: Screen, shown_s: float) -> None:
        follows_memory_test = shown_s - self._memory_test_s < _MEMORY_TEST_S
        self.may_be_resetting = False
        if _is_menu(screen) or _is_loader(screen):
            self._is_running |= self._began_in_loader and _is_menu(screen)
            self._count(is_reset=not (self._has_used_menu or self._has_stopped))
            self._has_used_menu |= _is_menu(screen)
        elif _is_copyright(screen):
            self._count(is_reset=True)
        elif _could_be_memory_test(screen):
            self._memory_test_s, self._is_running, self.may_be_resetting = shown_s, True, True
        elif _is_printing_copyright(screen):
            self._is_running = self.may_be_resetting = True
        elif follows_memory_test and _has_bare_upper_screen(screen):
            # A key that is down takes the message away at once, and leaves the editor.
            if _could_be_first_keys(screen):
                self._count(is_reset=True)
            else:
                self.may_be_resetting = True
        elif all(_misread(screen.text[-1], line) >= _FEWEST_CHANGED for line in _COPYRIGHTS):
            self._is_running = True
            self._has_stopped |= basic_report(screen) is not None
            if any(map(str.isalnum, "".join(screen.text[:_UPPER_ROWS]))):
                self._memory_test_s = float("-inf")

    def _count(self, is_reset: bool) -> None:
        self.resets += is_reset and self._is_running
        self._is_running, self._memory_test_s = False, float("-inf")


def _lower_screen(screen: Screen) -> str:
    return "".join(screen.text[-2:]).strip()


def _could_be_first_keys(screen: Screen) -> bool:
    """Whether the lower screen could be a line begun in the editor: not a report, nor a prompt."""
    lower = _lower_screen(screen)
    return bool(re.match(r"(?![A-Z]?[a-z])[^©\ufffd]", lower)) and not basic_report(screen)


def _is_menu(screen: Screen) -> bool:
    return bool(_MENU.search("".join(screen.text)))


def _is_loader(screen: Screen) -> bool:
    """Whether it is where the 128's menu leads if ENTER is pressed, which may be at once."""
    return "To cancel - press BREAK twice" in _lower_screen(screen)


def _is_copyright(screen: Screen) -> bool:
    bottom = screen.text[-1]
    return _has_bare_upper_screen(screen) and any(
        _misread(bottom, line) <= _MOST_MISREAD
        and bottom[: len(line)].count(UNKNOWN_SHAPE) <= _MOST_UNREAD * len(line)
        for line in _COPYRIGHTS
    )


def _is_printing_copyright(screen: Screen) -> bool:
    """Whether the frame was drawn when the ROM had printed only some of its message."""
    begun = screen.text[-1].rstrip(f" {UNKNOWN_SHAPE}")
    is_a_start = len(begun) > 1 and any(line.startswith(begun) for line in _COPYRIGHTS)
    return is_a_start and _has_bare_upper_screen(screen)


def _misread(row: str, line: str) -> int:
    """In how many places a row is known not to hold a line."""
    return sum(seen not in (right, UNKNOWN_SHAPE) for seen, right in zip(row, line, strict=False))


def _has_bare_upper_screen(screen: Screen) -> bool:
    return _is_bare(screen, _UPPER_ROWS, Colour.WHITE)


def _could_be_memory_test(screen: Screen) -> bool:
    return _is_bare(screen, ROWS, Colour.BLACK)


def _is_bare(screen: Screen, rows: int, paper: Colour) -> bool:
    """Whether the top rows have that paper and no text, within a white border."""
    if screen.border is not Colour.WHITE:
        return False
    papers, text = "".join(screen.paper[:rows]), "".join(screen.text[:rows])
    return (
        set(papers) <= {str(paper.value), UNKNOWN}
        and papers.count(UNKNOWN) < rows * COLUMNS / 2
        and set(text) <= {" ", UNKNOWN_SHAPE}
    )
