"""The Screen that a test is given. It answers a question rightly, or not at all."""

import os
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias, TypeVar

import numpy as np

from rig.errors import UsageError
from rig.screen.bitmap import DARK, EXACT, LIGHT, SPECKS, UNREAD, UNSEEN
from rig.screen.font import Font, composed, rom_font
from rig.screen.layers import screen_from
from rig.screen.lettering.lines import Line
from rig.screen.screen import UNKNOWN, UNKNOWN_SHAPE, Cell, Colour, Screen, cells_under
from rig.screen.screen_text import ReadCharacter, give_text, joined_lines, make_text, note_given
from rig.screen.stillness import alike
from rig.screen.text_answers import find_text, read_region, text_within
from rig.screen.unknowns import UnknownsGiven, WatchedCell, WatchedRows, cell_flags, hidden_cells
from rig.screen.unnamed_fonts import Absence
from rig.screen.unread_text import gaps_in_words, unreadable_cells
from rig.screen.unreadable import Doubt, Unreadable, show_the_same
from rig.spectrum.cells import CELL, CELLS, COLUMNS, ROWS, WHOLE_SCREEN, Flags, Region, by_cell

LaterFrames: TypeAlias = Callable[[], Iterable[Screen]]
"""Gives the frames that came just after a screen, with no key between. There may be none."""

_Answer = TypeVar("_Answer")
_NAME_IT = "Name its shape with `characters` in `use_font`, or look for a part without it."
_CODES_IN_ASCII = {"^": "↑", "`": "£"}


class StrictScreen(Screen):
    """A Screen that raises Unreadable if what could not be read might change an answer.

    Before it gives up, it takes the unreadable cells from later frames of the same picture. Its
    fields are those of the Screen that was read, but they note each unknown value that is taken.
    """

    _later_frames: LaterFrames = tuple
    _unknowns: UnknownsGiven | None = None
    _absences: list[Absence] | None = None
    _as_read: Screen | None = None
    _clearest: Screen | None = None
    """This screen, with the cells that earlier questions took from later frames."""

    @classmethod
    def of(
        cls,
        screen: Screen,
        fonts: tuple[Font, ...],
        later: LaterFrames = tuple,
        unknowns: UnknownsGiven | None = None,
        absences: list[Absence] | None = None,
    ) -> Self:
        """`screen` must have been read in these fonts.

        Ruling out an unnamed font is too slow for every frame of a wait. So if there is a list of
        `absences`, each text that is not found goes into it, and the caller must rule that out.
        """
        as_read, strict = copy(screen.as_read()), object.__new__(cls)
        vars(as_read).update(fonts=fonts)
        vars(strict).update(bitmap=screen.bitmap, meanings=screen.meanings, fonts=fonts)
        vars(strict).update(_as_read=as_read, _later_frames=later, _unknowns=unknowns)
        vars(strict).update(_absences=absences)
        return strict

    def as_read(self) -> Screen:
        if self._as_read:
            return self._as_read
        # `dataclasses.replace` made this one, so it has only its fields.
        layers = self.text, self.paper, self.ink, self.bright
        return Screen(self.border, *(tuple(map(str, layer)) for layer in layers))

    @cached_property
    def text(self) -> tuple[str, ...]:
        shown, source = self.as_read().text, _TextSource(self)
        rows = [
            make_text(shown[row], _symbols_of_row(row, meanings), source)
            for row, meanings in enumerate(self.meanings)
        ]
        return WatchedRows.of(rows, lambda row: note_given(rows[row])) if rows else shown

    @cached_property
    def paper(self) -> tuple[str, ...]:
        return self._layer("paper")

    @cached_property
    def ink(self) -> tuple[str, ...]:
        return self._layer("ink")

    @cached_property
    def bright(self) -> tuple[str, ...]:
        return self._layer("bright")

    @cached_property
    def border(self) -> Colour | None:
        border = self.as_read().border
        if border is None and self._unknowns and not self.bitmap.exact:
            self._unknowns.add(self, cell_flags(()))
        return border

    def cell(self, row: int, column: int) -> Cell:
        cell, number = self.as_read().cell(row, column), row % ROWS * COLUMNS + column % COLUMNS
        return WatchedCell.of(cell, lambda field: self._note_unknown(cell, field, [number]))

    def to_json(self) -> dict[str, object]:
        return self.as_read().to_json()

    def __repr__(self) -> str:
        return repr(self.as_read())

    def __str__(self) -> str:
        return joined_lines((row.rstrip() for row in self.text), _TextSource(self)).strip("\n")

    def __eq__(self, other: object) -> bool:
        """Whether they show the same picture. Noise in the video makes no difference."""
        __tracebackhide__ = True
        if not isinstance(other, Screen):
            return NotImplemented
        if UNSEEN in (self.bitmap, other.bitmap) or (_is_exact(self) and _is_exact(other)):
            return self.as_read() == other.as_read()
        if not alike(self, other) or self._differs_from(other):
            return False
        if self.as_read().border != other.as_read().border:
            raise Unreadable("whether two screens differ", Doubt(cell_flags(()), cell_flags(())))
        return True

    def __hash__(self) -> int:
        """Noisy video gives equal screens different fields, so none of those can count."""
        return hash(self.as_read()) if self.bitmap is UNSEEN or _is_exact(self) else 0

    def __contains__(self, text: str) -> bool:
        __tracebackhide__ = True
        return self._find(text, must_be_first=False) is not None

    def find(self, text: str) -> tuple[int, int] | None:
        __tracebackhide__ = True
        return self._find(text, must_be_first=True)

    def read(self, region: Region = WHOLE_SCREEN) -> str:
        __tracebackhide__ = True
        if self.bitmap is UNSEEN:
            return self.as_read().read(region)
        lines = self._answer(
            f"what the region {region!r:.60} says", lambda screen: read_region(screen, region)
        )
        # What is left unread now is graphics, so the test may make of it what it likes.
        source = _TextSource(
            StrictScreen.of(
                self._clearest or self, self.fonts, self._later_frames, absences=self._absences
            )
        )
        texts = (give_text(line.text, _symbols_of_line(line), source) for line in lines)
        return joined_lines(texts, source)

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
            lambda screen: (screen.differences(other), _doubt_of_likeness(screen, other)),
            "On noisy video, compare with a golden screen. ",
        )

    def __getstate__(self) -> dict[str, object]:
        """A copy has no hold on the bench."""
        return vars(self) | vars(self.as_read()) | {"_later_frames": tuple, "_unknowns": None}

    @cached_property
    def _unreadable_cells(self) -> Flags:
        return unreadable_cells(self.as_read())

    @cached_property
    def _gaps_in_words(self) -> Flags:
        return gaps_in_words(self.as_read(), self._unreadable_cells)

    def _differs_from(self, other: Screen) -> bool:
        __tracebackhide__ = True
        try:
            return bool(self.differences(other))
        except Unreadable:
            if not isinstance(other, StrictScreen):
                raise
        # Only the newer of the two may have later frames.
        return bool(other.differences(self._clearest or self))

    def _layer(self, field: str) -> tuple[str, ...]:
        rows: tuple[str, ...] = getattr(self.as_read(), field)

        def note_row(row: int) -> None:
            cells = [row * COLUMNS + n for n, each in enumerate(rows[row]) if each == UNKNOWN]
            self._note_unknown(rows[row], field, cells)

        return WatchedRows.of(rows, note_row)

    def _note_unknown(self, value: object, field: str, cells: Sequence[int]) -> None:
        if self._unknowns and cells:
            hidden = cell_flags(cells) & hidden_cells(self.as_read(), field)
            if hidden.any():
                self._unknowns.add(value, hidden)

    def _find(self, text: str, must_be_first: bool) -> tuple[int, int] | None:
        __tracebackhide__ = True
        if isinstance(text, str) and UNKNOWN_SHAPE in text:
            return self.as_read().find(text)
        require_legible(text, self.fonts)
        place = self._answer(
            f"whether {text!r} is on the screen",
            lambda screen: find_text(screen, composed(text), must_be_first),
        )
        if place is None:
            self._note_absent(text)
        return place

    def _note_absent(self, text: str, within: Flags | None = None) -> None:
        __tracebackhide__ = True
        absence = Absence(self._clearest or self.as_read(), text, within)
        if self._absences is None:
            absence.require_in_any_font()
        else:
            self._absences.append(absence)

    def _answer(
        self, question: str, ask: Callable[[Screen], tuple[_Answer, Doubt | None]], cure: str = ""
    ) -> _Answer:
        __tracebackhide__ = True
        screen = self._clearest or self.as_read()
        answer, doubt = ask(screen)
        if doubt is None or self.bitmap is UNSEEN:
            return answer
        for later in self._later_frames():
            if show_the_same(screen.bitmap, later.bitmap, doubt.about):
                bitmap = screen.bitmap.with_cells_of(later.bitmap, doubt.unreadable)
                screen = screen_from(bitmap, screen.border, self.fonts)
                answer, doubt = ask(screen)
                if doubt is None:
                    vars(self)["_clearest"] = screen
                    return answer
        raise Unreadable(question, doubt, cure)


class _TextSource(NamedTuple):
    """Answers for the strings that a screen has given out."""

    screen: StrictScreen

    def holds(self, text: str, cells: Iterable[int]) -> bool:
        __tracebackhide__ = True
        within = cell_flags(cells)
        is_there = self.screen._answer(
            f"whether {text!r} is there", lambda screen: text_within(screen, text, within)
        )
        if not is_there:
            self.screen._note_absent(text, within)
        return is_there

    def require_readable(self, cells: Iterable[int], question: str) -> None:
        __tracebackhide__ = True
        if (unreadable := cell_flags(cells) & self.screen._unreadable_cells).any():
            raise Unreadable(question, Doubt(unreadable, unreadable), "Use `read`. ")

    def note_given(self, text: str, cells: Sequence[int]) -> None:
        screen = self.screen
        if screen._unknowns and (unreadable := cell_flags(cells) & screen._unreadable_cells).any():
            is_broken_word = bool(screen._gaps_in_words[unreadable].any())
            screen._unknowns.add(text, unreadable, is_broken_word)

    def note_used(self, text: str) -> None:
        if self.screen._unknowns:
            self.screen._unknowns.discard(text)


def _symbols_of_row(row: int, meanings: Sequence[str]) -> list[ReadCharacter]:
    cells = cells_under(row, len(meanings))
    return [ReadCharacter(meaning, (cell,)) for meaning, cell in zip(meanings, cells, strict=True)]


def _symbols_of_line(line: Line) -> list[ReadCharacter]:
    first = line.row * COLUMNS
    return [
        ReadCharacter(meaning, range(first + x // CELL, first + (right - 1) // CELL + 1))
        for meaning, x, right in line.characters
    ]


def _is_exact(screen: Screen) -> bool:
    """Whether every pixel and its colour is beyond doubt."""
    return bool(screen.bitmap.least_sure.min() >= EXACT and screen.pixels.min() != UNREAD)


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
    is_exact = np.all([np.abs(each.lightness) > EXACT for each in bitmaps], axis=(0, 1))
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
