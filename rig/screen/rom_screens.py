"""Recognises the screens of the ROM itself, which are where a program that crashes ends up."""

import re

from rig.screen.screen import UNKNOWN_SHAPE, Screen

_LOWER_SCREEN = re.compile(r". 1982 Sinclair Research.*|[0-9A-R] [A-Za-z].*, \d+:\d+|K")
"""After a reset, after a report such as `0 OK, 0:1`, and in the empty editor."""
_MENU = re.compile(r"(?s)(Loader|Browser).*BASIC.*Calculator")
"""The 128's, and those of the machines that came after it."""


def basic_message(screen: Screen) -> str | None:
    """What BASIC is saying, if it has the machine."""
    lower = "".join(screen.text[-2:]).strip()
    if _LOWER_SCREEN.fullmatch(lower) and (":" in lower or lower == str(screen).strip()):
        return lower
    return "its start-up menu" if _MENU.search(str(screen)) else None


def editor_is_ready(screen: Screen) -> bool:
    """Whether 48 BASIC will take a new line: it shows a lone cursor, or a report."""
    lower = "".join(screen.text[-2:]).strip()
    return lower == UNKNOWN_SHAPE or bool(_LOWER_SCREEN.fullmatch(lower))
