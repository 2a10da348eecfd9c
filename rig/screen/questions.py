"""The Screen that a test is given. It answers a question rightly, or not at all."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Self, TypeAlias, TypeVar

import numpy as np

from rig.errors import UsageError
from rig.screen.bitmap import CERTAIN, DARK, LIGHT, SPECKS, UNREAD, UNSEEN
from rig.screen.font import Font, composed, rom_font
from rig.screen.layers import screen_from
from rig.screen.screen import UNKNOWN_SHAPE, Screen
from rig.screen.text_answers import find_text, read_region
from rig.screen.unreadable import Doubt, Unreadable, show_the_same
from rig.spectrum.cells import CELLS, COLUMNS, WHOLE_SCREEN, Region, by_cell

LaterFrames: TypeAlias = Callable[[], Iterable[Screen]]
"""Gives the frames that came just after a screen, with no key between. There may be none."""

_Answer = TypeVar("_Answer")
_NAME_IT = "Name its shape with `characters` in `use_font`, or look for a part without it."
_CODES_IN_ASCII = {"^": "↑", "`": "£"}


class StrictScreen(Screen):
    """A Screen that raises Unreadable if what could not be read might change an answer.

    Before it gives up, it takes the unreadable cells from later frames of the same picture.
    """

    _later_frames: LaterFrames = tuple
    _clearest: Screen | None = None
    """This screen, with the cells that earlier questions took from later frames."""

    @classmethod
    def of(cls, screen: Screen, fonts: tuple[Font, ...], later: LaterFrames = tuple) -> Self:
        """`screen` must have been read in these fonts."""
        strict = object.__new__(cls)
        vars(strict).update(vars(screen), fonts=fonts, _later_frames=later)
        return strict

    def __contains__(self, text: str) -> bool:
        __tracebackhide__ = True
        return self._find(text, must_be_first=False) is not None

    def find(self, text: str) -> tuple[int, int] | None:
        __tracebackhide__ = True
        return self._find(text, must_be_first=True)

    def read(self, region: Region = WHOLE_SCREEN) -> str:
        __tracebackhide__ = True
        return self._answer(
            f"what the region {region!r:.60} says", lambda screen: read_region(screen, region)
        )

    def find_sprite(
        self,
        file: str | os.PathLike[str],
        zoom: int | None = None,
        *,
        size: tuple[int, int] | None = None,
        frames: Sequence[int] | None = None,
        whole: bool = False,
    ) -> list[tuple[int, int]]:
        __tracebackhide__ = True
        from rig.screen.sprites import find_sprite  # OpenCV is slow to import.

        return self._answer(
            f"where the sprite in {Path(file).name} is",
            lambda screen: find_sprite(screen.bitmap, Path(file), zoom, size, frames, whole),
        )

    def differences(self, other: Screen) -> list[tuple[int, int]]:
        __tracebackhide__ = True
        if self.bitmap is other.bitmap or other.bitmap is UNSEEN:
            return []
        return self._answer(
            "whether two screens differ",
            lambda screen: (Screen.differences(screen, other), _doubt_of_likeness(screen, other)),
            "On noisy video, compare with a golden screen. ",
        )

    def __getstate__(self) -> dict[str, object]:
        """A copy has no hold on the bench."""
        return vars(self) | {"_later_frames": tuple}

    def _find(self, text: str, must_be_first: bool) -> tuple[int, int] | None:
        __tracebackhide__ = True
        if isinstance(text, str) and UNKNOWN_SHAPE in text:
            return super().find(text)
        require_legible(text, self.fonts)
        return self._answer(
            f"whether {text!r} is on the screen",
            lambda screen: find_text(screen, composed(text), must_be_first),
        )

    def _answer(
        self, question: str, ask: Callable[[Screen], tuple[_Answer, Doubt | None]], cure: str = ""
    ) -> _Answer:
        __tracebackhide__ = True
        screen = self._clearest or self
        answer, doubt = ask(screen)
        if doubt is None or self.bitmap is UNSEEN:
            return answer
        for later in self._later_frames():
            if show_the_same(screen.bitmap, later.bitmap, doubt.about):
                bitmap = screen.bitmap.with_cells_of(later.bitmap, doubt.unreadable)
                screen = screen_from(bitmap, self.border, self.fonts)
                answer, doubt = ask(screen)
                if doubt is None:
                    vars(self)["_clearest"] = screen
                    return answer
        raise Unreadable(question, doubt, cure)


def require_legible(text: object, fonts: tuple[Font, ...]) -> None:
    """Raise UsageError for a text that every screen has, or that none can have in these fonts."""
    __tracebackhide__ = True
    if not isinstance(text, str):
        raise UsageError(f"Give some text to look for, not {text!r:.60}.")
    not_blank(text)
    if "\n" in text:
        raise UsageError(
            f"{text!r:.80} can never be found, as it holds a newline. Look for each line by itself."
        )
    known = {" ", UNKNOWN_SHAPE}.union(*(f.characters.values() for f in (rom_font(), *fonts)))
    for character in composed(text):
        if character not in known:
            shown = _CODES_IN_ASCII.get(character)
            raise UsageError(
                f"{text!r:.80} can never be found, as no font in use has {character!r}. "
                + (f"The Spectrum shows it as {shown}." if shown else _NAME_IT)
            )


def not_blank(text: str) -> str:
    __tracebackhide__ = True
    if not text.strip():
        raise UsageError(f"Give some text to look for. Any screen has {text!r}.")
    return text


def _doubt_of_likeness(one: Screen, other: Screen) -> Doubt | None:
    """The cells that may or may not differ, unless some other cell surely does."""
    bitmaps = one.bitmap, other.bitmap
    differing = by_cell(one.bitmap.differs_from(other.bitmap)).sum(axis=0)
    is_known = np.all([by_cell(each.pixels) != UNREAD for each in bitmaps], axis=(0, 1))
    is_exact = np.all([np.abs(each.lightness) > CERTAIN // 2 for each in bitmaps], axis=(0, 1))
    if (differing > np.where(is_exact, 0, SPECKS)).any():
        return None
    # A character that was read in both stands for its pixels, even for those that were not.
    characters = [np.array(_by_cell(screen), object) for screen in (one, other)]
    same_colours = (one.bitmap.colours == other.bitmap.colours) & (one.bitmap.colours != UNREAD)
    is_same_character = (
        (characters[0] == characters[1])
        & (characters[0] != "")
        & same_colours[DARK]
        & (same_colours[LIGHT] | (characters[0] == " "))
    )
    unsettled = ~(is_known | is_same_character) | (differing > 0)
    return Doubt(unsettled, unsettled) if unsettled.any() else None


def _by_cell(screen: Screen) -> list[str]:
    """What was read in each cell. Narrow text keeps to no cells, so it counts as unread."""
    rows = (row if len(row) == COLUMNS else [""] * COLUMNS for row in screen.meanings)
    return [meaning for row in rows for meaning in row] or [""] * CELLS
