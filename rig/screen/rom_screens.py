"""Recognises the screens of the ROM itself, which are where a program that crashes ends up."""

import re

from rig.screen.screen import UNKNOWN_SHAPE, Screen

_LOWER_SCREEN = re.compile(r". 1982 Sinclair Research.*|[0-9A-R] [A-Za-z].*, \d+:\d+|K")
"""What the bottom lines show after a reset, a report such as `0 OK, 0:1`, or in the editor."""
_MENU = re.compile(r"(?s)(Loader|Browser).*BASIC.*Calculator")
"""The start-up menu of the 128 and of later machines."""


def basic_message(screen: Screen) -> str | None:
    """The message that BASIC shows, or None if this is not one of BASIC's screens."""
    lower = "".join(screen.text[-2:]).strip()
    if _LOWER_SCREEN.fullmatch(lower) and (":" in lower or lower == str(screen).strip()):
        return lower
    return "its start-up menu" if _MENU.search(str(screen)) else None


def editor_is_ready(screen: Screen) -> bool:
    """Whether 48 BASIC will take a new line: it shows a lone cursor, or a report."""
    lower = "".join(screen.text[-2:]).strip()
    return lower == UNKNOWN_SHAPE or bool(_LOWER_SCREEN.fullmatch(lower))
