"""HexaReversi on a bare machine, with its display file read as flawless video would be."""

from functools import lru_cache

from rig.boardgames.hexareversi.game import HexaReversi
from rig.boardgames.hexareversi.menu import MenuSettings
from rig.boardgames.hexareversi.rules import RING
from rig.boardgames.hexareversi.view import HexaView
from rig.boardgames.referee.cursor import routes
from rig.boardgames.rendering import screen_flaws
from rig.boardgames.view import Expectation, Phase
from rig.screen.layers import screen_of
from rig.screen.screen import Colour
from tests.support.builds import hexareversi
from tests.support.machine import Spectrum

RULES = HexaView.rules
_screen_of = lru_cache(maxsize=128)(screen_of)


class Console:
    def __init__(self, position=None, tournament=None, seed=None, opening=RING):
        preset = HexaReversi().preset(position) if position else {}
        self.zx = Spectrum(hexareversi().patched(preset).snapshot)
        self.symbols = hexareversi().symbols
        self.view = HexaView(MenuSettings(opening, seed, tournament))
        self.zx.run_frames(20)

    @property
    def screen(self):
        return _screen_of(self.zx.display, Colour(self.zx.border))

    @property
    def reading(self):
        return self.view.read(self.screen)

    def panel(self, field):
        return field.text(self.screen)

    def tap(self, *keys):
        self.zx.tap(*keys, hold_frames=2, gap_frames=2)

    def start(self, seats):
        """Work the menu as the referee would, and wait for the first position."""
        for _ in range(80):
            if self.reading.phase is not Phase.MENU:
                self.await_rest()
                return self
            self.tap(*self.view.menu_key(self.screen, seats))
        raise AssertionError(f"The menu began no game:\n{self.screen}")

    def frames_until(self, condition):
        for frames in range(1000):
            if condition():
                return frames
            self.zx.run_frames(1)
        raise AssertionError(f"It never happened:\n{self.screen}")

    def await_rest(self):
        """Returns how many frames it took."""
        frames = self.frames_until(lambda: self._bar() in (Colour.RED, Colour.YELLOW, Colour.GREEN))
        self.zx.run_frames(1)
        return frames

    def await_busy(self):
        return self.frames_until(lambda: self._bar() is Colour.BLUE)

    def next_ply(self):
        self.await_busy()
        self.await_rest()

    def steer(self, cell):
        [cursor] = self.reading.cursors
        self.tap(*(key for (key,) in routes(self.view, cursor)[cell]))

    def play(self, move):
        if move in RULES.cells:
            self.steer(move)
        self.tap(*self.view.move_key(move))
        self.await_rest()

    def check(self, position, seats, moves, cursor_moved=False):
        screen, reading = self.screen, self.reading
        assert reading.cells == position.cells
        assert tuple(map(int, reading.score)) == position.score
        assert reading.turn == (None if RULES.is_over(position) else position.turn)
        expected = Expectation(position, seats, tuple(moves), cursor_moved)
        assert not list(self.view.flaws(screen, expected))
        assert not list(screen_flaws(self.view.render(screen, expected), screen))

    def _bar(self):
        return Colour(self.zx.peek(0x5800 + 21 * 32) >> 3 & 7)
