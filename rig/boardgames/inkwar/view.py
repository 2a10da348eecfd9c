"""Reads Ink War's screens, and knows its keys, for any build that a profile describes."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial

from rig.boardgames.game import TWO_PLAYER
from rig.boardgames.inkwar import layout, screens
from rig.boardgames.inkwar.profile import MenuItem, Profile, Results, Shade, Text, colour_of
from rig.boardgames.inkwar.rules import InkWarRules
from rig.boardgames.inkwar.terrain import SIZE
from rig.boardgames.rules import EMPTY, OWNERS, Move, Rules
from rig.boardgames.view import (
    HIDDEN,
    STRAY,
    UNREAD,
    Expectation,
    Flaw,
    Pace,
    Phase,
    Reading,
    Rendering,
    Seats,
    View,
)
from rig.screen.screen import Cell, Screen
from rig.spectrum.keys import Chord, parse_chord


class InkWarView(View):
    repeats = True
    shows_refusal = True

    def __init__(self, name: str, profile: Profile, is_own: bool = False) -> None:
        """`is_own` says that the profile is that of the rig's own build, with its layout."""
        self.name = name
        if is_own:
            wins = (text for results in profile.results for text in results.wins or ())
            self.wording = tuple(each.text for each in (*profile.title, *profile.menu, *wins))
        self.profile = profile
        self.exact = profile.exact
        self.rules = InkWarRules(profile.variants)
        self.pace = Pace(**profile.timings.model_dump())
        keys, colours = profile.keys, profile.colours
        self._steps = {
            parse_chord(keys.up): (-1, 0),
            parse_chord(keys.down): (1, 0),
            parse_chord(keys.left): (0, -1),
            parse_chord(keys.right): (0, 1),
        }
        self.directions = tuple(self._steps)
        self._meanings = {colours.empty: EMPTY, colours.red: OWNERS[0], colours.blue: OWNERS[1]}
        self._meanings |= dict.fromkeys(colours.cursor, HIDDEN)
        self._places = layout.board_places(profile)
        # Most frames repeat the one before, and most cells each other.
        self._read_cached = lru_cache(maxsize=4)(self._read)
        self._meaning_cached = lru_cache(maxsize=256)(self._meaning)
        render = partial(screens.board, profile, self.rules, screens.backdrop(profile))
        self._render_cached = lru_cache(maxsize=8)(render)

    def read(self, screen: Screen) -> Reading:
        return self._read_cached(screen)

    def menu_key(self, screen: Screen, seats: Seats) -> Chord | None:
        if self.read(screen).phase is Phase.RESULTS:
            return parse_chord(self.profile.keys.again)
        item = self._menu_item(seats)
        return parse_chord(item.key) if item else None

    def offers(self, seats: Seats) -> bool:
        return self._menu_item(seats) is not None if self.profile.menu else seats[0] is None

    def move_key(self, move: Move) -> Chord:
        return parse_chord(self.profile.keys.claim)

    def step(self, cell: str, direction: Chord) -> str:
        row, column = divmod(self.rules.index[cell], SIZE)
        down, right = self._steps[direction]
        if 0 <= row + down < SIZE and 0 <= column + right < SIZE:
            return self.rules.rows[row + down][column + right]
        return cell

    def fit(self, screen: Screen) -> int:
        """Score by the lines that match. The whole menu must, unless the title's last line does."""
        if not self.profile.menu:
            return int(self.read(screen).phase is Phase.PLAY and self._shows_empty_board(screen))
        menu = [layout.shows(screen, item) for item in self.profile.menu]
        title = [layout.shows(screen, item) for item in self.profile.title]
        # The course's title has our first line too, so ours is known by its last.
        if title and title[-1]:
            return max(1, 2 * (sum(menu) + sum(title)) - menu.count(False))
        return 2 * len(menu) - bool(title) if all(menu) else 0

    def recognises(self, screen: Screen) -> bool:
        """Whether this is the profile's board. Up to a row of wrong cells is a fault in it."""
        return self.profile.exact or self._shows_empty_board(screen)

    def flaws(self, screen: Screen, expected: Expectation) -> Iterable[Flaw]:
        position, results = expected.position, layout.results_shown(screen, self.profile)
        if results is not None and self.rules.is_over(position):
            verdict = results.verdict(self.rules.winner(position))
            yield from _result_flaws(screen, results, verdict, position.score)
        yield from _cursor_flaws(self.read(screen), expected, self.profile, self.rules)

    def render(self, screen: Screen, expected: Expectation) -> Rendering:
        results = layout.results_shown(screen, self.profile)
        return self._render_cached(expected, self.read(screen), results)

    def render_title(self, screen: Screen) -> Rendering:
        return screens.title(self.profile)

    def to_json(self) -> Mapping[str, object]:
        return {"name": self.name, "profile": self.profile.model_dump(mode="json")}

    def _shows_empty_board(self, screen: Screen) -> bool:
        return self.read(screen).cells.count(EMPTY) >= SIZE * (SIZE - 1)

    def _menu_item(self, seats: Seats) -> MenuItem | None:
        level = seats[1] or TWO_PLAYER
        items = (item for item in self.profile.menu if level in item.levels and seats[0] is None)
        return next(items, None)

    def _read(self, screen: Screen) -> Reading:
        profile = self.profile
        if 2 * sum(layout.shows(screen, item) for item in profile.menu) > len(profile.menu):
            return Reading(Phase.MENU)
        labels = [label for label in (*(profile.scores or ()), profile.turn) if label]
        if labels and not any(layout.shows(screen, label) for label in labels):
            return Reading(Phase.OTHER)
        meanings = [self._meaning_cached(screen.cell(*place)) for place in self._places]
        cells = "".join(owner for owner, _ in meanings)
        if not labels and 2 * sum(cell in EMPTY + OWNERS for cell in cells) < len(cells):
            return Reading(Phase.OTHER)
        ended = layout.results_shown(screen, profile) is not None
        score = [layout.digits_after(screen, label) for label in profile.scores or ()]
        sounding = screen.border in (None, colour_of(profile.colours.busy_border))
        return Reading(
            Phase.RESULTS if ended else Phase.PLAY,
            cells=cells,
            cursors=frozenset(c for c, m in zip(self.rules.cells, meanings, strict=True) if m[1]),
            score=(score[0], score[1]) if score else None,
            turn=self._turn(screen),
            busy=not ended and sounding,
        )

    def _turn(self, screen: Screen) -> int | None:
        """The side whose colour the turn's label has, or with no such label the border."""
        label, colours = self.profile.turn, self.profile.colours
        if label is None:
            sides = [colour_of(colours.red), colour_of(colours.blue)]
            return sides.index(screen.border) if screen.border in sides else None
        owner = self._one_of(screen.cell(label.row, label.column), self._meanings)
        return OWNERS.index(owner) if owner in OWNERS else None

    def _meaning(self, cell: Cell) -> tuple[str, bool]:
        """Whose a board cell is, and whether it looks like the cursor."""
        meaning, marks = self._one_of(cell, self._meanings), self.profile.cursor_marks
        if meaning != HIDDEN or marks is None:
            return meaning, meaning == HIDDEN
        if cell.character is None:
            return UNREAD, True
        return dict(zip(marks, EMPTY + OWNERS, strict=True)).get(cell.character, STRAY), True

    @staticmethod
    def _one_of(cell: Cell, meanings: Mapping[Shade, str]) -> str:
        """What a cell's paper means. Poor video loses BRIGHT, so that only breaks ties."""
        if cell.paper is None:
            return UNREAD
        shades = [shade for shade in meanings if colour_of(shade) is cell.paper]
        if len({meanings[shade] for shade in shades}) > 1:
            shades = [shade for shade in shades if layout.could_be(cell, shade)]
        found = {meanings[shade] for shade in shades}
        return UNREAD if len(found) > 1 else next(iter(found), STRAY)


def _result_flaws(
    screen: Screen, results: Results, verdict: Text | None, score: tuple[int, int]
) -> Iterator[Flaw]:
    if layout.shows(screen, results.draw) if verdict is None else not layout.shows(screen, verdict):
        seen = screen.text[(verdict or results.draw).row].strip()
        right = verdict.text if verdict else "a win"
        message = f"The result reads {seen!r}; at {score[0]}-{score[1]} it should be {right}"
        yield Flaw("result", "result", message, expected=(right,), seen=seen)
    for label, points in zip(results.scores or (), score, strict=False):
        if (digits := layout.digits_after(screen, label)) not in (None, f"{points:02}"):
            message = f"The result gives {label.text}{digits}; it should be {points}."
            yield Flaw("result", label.text, message, expected=(str(points),), seen=digits)


def _cursor_flaws(
    reading: Reading, expected: Expectation, profile: Profile, rules: Rules
) -> Iterator[Flaw]:
    cursors, moves = tuple(c for c in rules.cells if c in reading.cursors), expected.moves
    if reading.phase is Phase.RESULTS:
        if cursors and profile.exact:
            message = f"A cursor is left on {', '.join(cursors)} after the game."
            yield Flaw("display", "stale cursor", message, cells=cursors)
    elif len(cursors) > 1:
        on_empty = sum(expected.position.cells[rules.index[cell]] == EMPTY for cell in cursors)
        known = "stale-cursor" in profile.known_faults and on_empty <= 1
        message = (
            f"The cursor leaves copies of itself behind: {', '.join(cursors)} all look like it."
        )
        subject = "stale cursor" if known or profile.exact else "cursor trail"
        yield Flaw("display", subject, message, "warning" if known else "error", cells=cursors)
    elif not cursors:
        if expected.seats[expected.position.turn] is None and not expected.cursor_moved:
            yield Flaw("display", "no cursor", "There is no cursor on the board.")
    elif profile.exact and not expected.cursor_moved:
        right = moves[-1] if moves else rules.cells[0]
        if right in rules.index and cursors[0] != right:
            message = f"The cursor is on {cursors[0]}; it should be on {right}."
            yield Flaw("display", "cursor", message, "error", (right,), cursors[0], cursors)
