"""Chooses the view that fits a program's first screen."""

from collections import Counter
from collections.abc import Sequence

from rig.boardgames.referee.state import GameState
from rig.boardgames.referee.state_machine import CheckVideo, StateMachine, TakeFrame, look_until
from rig.boardgames.view import View
from rig.errors import UsageError
from rig.screen.rom_screens import basic_message
from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Screen
from rig.spectrum.display import PIXEL_BYTES

_DRAWN_S = 0.2
"""A title that is still being drawn may fit a view with fewer lines."""
_ROM_STARTS_S = 2.0
_MOST_SPECKS = 6
"""Noisy video may show so many shapes where there are none."""


def fitting_view(views: Sequence[View], memory: bytes, loaded_s: float) -> StateMachine[View]:
    """Choose by the wording in the program's memory, or else by the screen.

    Of views that fit equally, the first is taken. So it is for a program that draws nothing, or
    ends in BASIC: it has hung or crashed, and that is for the referee to report.
    """
    known = _known_by_wording(views, memory)
    views = [known] if known else views
    deadline_s = loaded_s + max(view.pace.answer_s for view in views)
    best, best_fit = views[0], 0
    state = yield TakeFrame(loaded_s)
    while state.shown_s < deadline_s:
        for view in views:
            if (fit := view.fit(state.sighting.screen)) > best_fit:
                best, best_fit = view, fit
                deadline_s = state.shown_s + _DRAWN_S
        state = yield TakeFrame()
    if best_fit or known or _is_blank(state.sighting.screen):
        return best
    # A program that has only just crashed is still in the ROM's test of the memory.
    state = yield from look_until(state, deadline_s + _ROM_STARTS_S, _in_basic)
    if _in_basic(state):
        return best
    yield CheckVideo()
    names = ", ".join(dict.fromkeys(view.name for view in views))
    raise UsageError(
        f"The program's first screen fits no profile ({names}). Describe it in a file for "
        f"--profile. The rig read:\n{what_was_read(state.sighting.screen)}"
    )


def what_was_read(screen: Screen) -> str:
    """A screen's text, with the rows and columns that a profile needs."""
    return "\n".join(
        f"  row {row:2}, column {len(line) - len(line.lstrip()):2}: {line.strip()}"
        for row, line in enumerate(screen.text)
        if line.strip()
    )


def shows_own_picture(screen: Screen) -> bool:
    """Whether a program has drawn something, and has not ended in BASIC."""
    return not (_is_blank(screen) or basic_message(screen))


def _known_by_wording(views: Sequence[View], memory: bytes) -> View | None:
    # One that was saved with a picture may be in the middle of a game, and owes no title.
    if any(memory[:PIXEL_BYTES]):
        return None
    found = {view: sum(text.encode() in memory for text in view.wording) for view in views}
    known = [view for view in views if found[view] >= max(len(view.wording) - 1, 1)]
    return max(known, key=found.__getitem__, default=None)


def _in_basic(state: GameState) -> bool:
    return bool(basic_message(state.sighting.screen))


def _is_blank(screen: Screen) -> bool:
    """Whether nothing has been drawn: no text in any font, and no cells in other colours."""
    cells = zip("".join(screen.text), "".join(screen.paper), strict=True)
    marks = [shape for shape, paper in cells if shape != " " and paper != UNKNOWN]
    papers = Counter("".join(screen.paper).replace(UNKNOWN, ""))
    coloured = papers.total() - max(papers.values(), default=0)
    return len(marks) + coloured <= _MOST_SPECKS and set(marks) <= {UNKNOWN_SHAPE}
