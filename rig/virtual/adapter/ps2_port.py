"""An FPGA machine's PS/2 port: its end of the lines, and how it turns bytes into keys.

The decoders follow the sources of the Next's and the ZX-Uno's cores.
"""

from collections import deque
from collections.abc import Callable, Mapping
from typing import Protocol

from rig.spectrum.keys import Control, Joy, Key, parse_chord
from rig.virtual.adapter.board import Board, Edge, Output
from rig.wires.ps2 import BREAK, EXTENDED, PC_CODES, SELF_TEST_PASSED, byte_of, frame_bits

_FRAME_BITS = 11
_LONGEST_BIT_S = 0.001
_INHIBIT_S = 110e-6
_COMMAND_DEADLINE_S = 0.02
_REACTION_S = 10e-6

_SHIFTS, _CTRLS, _ALTS = (0x12, 0x59), (0x14, 0xE014), (0x11, 0xE011)
_LEFT_WIN, _RIGHT_WIN, _MENU = 0xE01F, 0xE027, 0xE02F
_DELETES = (0xE071, 0x71)
_F4 = 0x0C
_ALL_KEYS_MAKE_AND_BREAK = 0xF8
_SHIFT_PAGE, _CTRL_PAGE, _ALT_PAGE = 1, 2, 4
_PAGES = range(8)
_UNO_JOYSTICK = {0x74: Joy.RIGHT, 0x6B: Joy.LEFT, 0x72: Joy.DOWN, 0x75: Joy.UP} | dict.fromkeys(
    _ALTS, Joy.FIRE
)


class Ps2Port:
    """Decodes bytes from the board's PS/2 pins, and sends it commands."""

    def __init__(self, board: Board) -> None:
        self._board = board
        self._data = 1
        self._heard: list[int] = []
        self._last_fall_s = 0.0
        self._commands: deque[list[int]] = deque()
        self._sending: list[int] = []
        """The levels to put on the data line, one at each fall of the clock."""
        self._inhibited = False
        self._due_s = 0.0

    def send(self, byte: int) -> None:
        self.send_bits(frame_bits(byte))

    def send_bits(self, bits: list[int]) -> None:
        # The start bit is the request itself. The last pulse is the keyboard's acknowledgement.
        self._commands.append([*bits[1:], 1])

    def advance(self, now_s: float, wanted_s: float) -> float:
        """Act on the lines, and say how far the board may run before the port must act again."""
        self._act(now_s)
        if self._commands or self._sending:
            return min(now_s + _REACTION_S, wanted_s)
        return wanted_s

    def _act(self, now_s: float) -> None:
        if self._inhibited:
            if now_s >= self._due_s:
                self._inhibited = False
                self._sending = self._commands.popleft()
                self._due_s = now_s + _COMMAND_DEADLINE_S
                self._board.pull_ps2(clock=False, data=True)
        elif self._sending:
            if now_s >= self._due_s:
                self._sending = []
                self._board.pull_ps2(clock=False, data=False)
        elif self._commands and (not self._heard or now_s - self._last_fall_s > _LONGEST_BIT_S):
            self._inhibited = True
            self._due_s = now_s + _INHIBIT_S
            self._board.pull_ps2(clock=True, data=False)

    def see(self, edge: Edge) -> int | None:
        """The byte that this edge completes, if any."""
        if edge.output is Output.PS2_DATA:
            self._data = 1 - edge.value
        if edge.output is not Output.PS2_CLOCK or not edge.value or self._inhibited:
            return None
        if self._sending:
            self._board.pull_ps2(clock=False, data=not self._sending.pop(0))
            return None
        if edge.time_s - self._last_fall_s > _LONGEST_BIT_S:
            self._heard = []
        self._last_fall_s = edge.time_s
        self._heard.append(self._data)
        if len(self._heard) < _FRAME_BITS:
            return None
        bits, self._heard = self._heard, []
        return byte_of(bits)


def _bits(*keys: Control) -> int:
    return sum(1 << key.value for key in keys)


_PLAIN = {code: _bits(key) for key, code in PC_CODES.items()}
_SHIFT_AND_CTRL = (
    _PLAIN | dict.fromkeys(_SHIFTS, _bits(Key.CAPS)) | dict.fromkeys(_CTRLS, _bits(Key.SYMBOL))
)


class KeyDecoder(Protocol):
    """The keys that a machine believes to be down, from the bytes that its port has heard."""

    @property
    def matrix(self) -> int: ...

    @property
    def joystick(self) -> int | None:
        """The joystick's closed switches, or None on a machine that has no keys for it."""
        ...

    @property
    def resetting(self) -> bool: ...

    def take(self, byte: int) -> None: ...


class _ScanCodes:
    """Gathers bytes into codes."""

    def __init__(self) -> None:
        self._extended = self._breaking = False

    def take(self, byte: int) -> tuple[int, bool] | None:
        """The code that this byte completes, and whether its key went down."""
        if byte in (EXTENDED, BREAK):
            self._extended |= byte == EXTENDED
            self._breaking |= byte == BREAK
            return None
        event = (EXTENDED << 8 | byte if self._extended else byte), not self._breaking
        self._extended = self._breaking = False
        return event


class NextKeys:
    """The Next's decoder. `send` gives the keyboard a command."""

    joystick = None

    def __init__(self, send: Callable[[int], None]) -> None:
        self._send = send
        self._codes = _ScanCodes()
        self._down: set[int] = set()

    @property
    def matrix(self) -> int:
        return sum({_SHIFT_AND_CTRL.get(code, 0) for code in self._down})

    @property
    def resetting(self) -> bool:
        return _F4 in self._down

    def take(self, byte: int) -> None:
        if (event := self._codes.take(byte)) is None:
            return
        code, down = event
        if byte == SELF_TEST_PASSED:
            self._down.clear()
            self._send(_ALL_KEYS_MAKE_AND_BREAK)
        elif down:
            self._down.add(code)
        else:
            self._down.discard(code)


UnoKeyMap = Mapping[tuple[int, int], int]
"""The matrix's bits, by page and code. The page's bits 0 to 2 are Shift, Ctrl and Alt."""


def _on_every_page(keys: Mapping[int, int]) -> dict[tuple[int, int], int]:
    return {(page, code): bits for page in _PAGES for code, bits in keys.items()}


def _pc_layout(shifts: Mapping[int, Key]) -> UnoKeyMap:
    """A map that follows a PC's legends, so letters and digits are empty under Ctrl and Alt."""
    letters = (key for key in PC_CODES if len(key.name) == 1)
    shifted = {PC_CODES[key]: _bits(Key.CAPS, key) for key in letters}
    shifted |= {
        PC_CODES[parse_chord(digit)[0]]: _bits(*parse_chord(f"SYMBOL+{symbol}"))
        for digit, symbol in zip("1234567890", "1P3456V89L", strict=True)
    }
    everywhere: dict[int, Key] = {
        **shifts,
        PC_CODES[Key.SPACE]: Key.SPACE,
        PC_CODES[Key.ENTER]: Key.ENTER,
    }
    return (
        {(0, code): bits for code, bits in _PLAIN.items()}
        | {(_SHIFT_PAGE, code): bits for code, bits in shifted.items()}
        | _on_every_page({code: _bits(key) for code, key in everywhere.items()})
    )


_BUILT_IN_SHIFTS = {_CTRLS[0]: Key.CAPS, _CTRLS[1]: Key.SYMBOL, _MENU: Key.SYMBOL}
UNO_KEY_MAPS: Mapping[str, UnoKeyMap] = {
    "built-in": _pc_layout(_BUILT_IN_SHIFTS),
    "es": _pc_layout(_BUILT_IN_SHIFTS | {_LEFT_WIN: Key.CAPS, _RIGHT_WIN: Key.SYMBOL}),
    "av": _on_every_page(_SHIFT_AND_CTRL),
}
"""The maps' entries for the 40 keys and the modifiers. US is as ES, but for shifted digits."""


class UnoKeys:
    """The ZX-Uno's decoder. Each make or break changes the keys on the page of that moment."""

    def __init__(self, key_map: UnoKeyMap) -> None:
        self.matrix = self.joystick = 0
        self.resetting = False
        self._key_map = key_map
        self._codes = _ScanCodes()
        self._down: set[int] = set()
        self._page = 0

    def take(self, byte: int) -> None:
        if (event := self._codes.take(byte)) is None or byte & 0x80:
            return
        code, down = event
        # One flag serves both keys of a pair, so a break of either clears it.
        for pair, flag in ((_SHIFTS, _SHIFT_PAGE), (_CTRLS, _CTRL_PAGE), (_ALTS, _ALT_PAGE)):
            if code in pair:
                self._page = self._page | flag if down else self._page & ~flag
        if switch := _UNO_JOYSTICK.get(code):
            self.joystick = self.joystick & ~(1 << switch.bit) | down << switch.bit
        if code in _DELETES:
            self.resetting = down and self._page | _SHIFT_PAGE == _PAGES[-1]
        bits = self._key_map.get((self._page, code), 0)
        if down:
            self._down.add(code)
            self.matrix |= bits
        else:
            self._down.discard(code)
            self.matrix = self.matrix & ~bits if self._down else 0
