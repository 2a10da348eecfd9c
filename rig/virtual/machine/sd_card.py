"""An SDHC card on a DivMMC's SPI ports, as the SD physical layer specification describes it."""

from collections import deque
from collections.abc import Callable

SECTOR_BYTES = 512

_SELECT_PORT, _DATA_PORT = 0xE7, 0xEB
_COMMAND_BYTES = 6
_IDLE, _ILLEGAL_COMMAND, _BAD_ADDRESS = 0x01, 0x04, 0x40
_START_OF_BLOCK, _BLOCK_ACCEPTED = 0xFE, 0x05
_UNCHECKED_CRC = bytes(2)
_TAKEN_WHILE_IDLE = frozenset({0, 8, 41, 55, 58, 59})
_IDENTITY = b"\x00ZXRIGSD\x10" + bytes(6) + b"\x01"
_SIZE_UNIT_BYTES = 512 * 1024


class SdCard:
    """A card that holds `image`, and is ready `wake_t` T-states after it is asked to start."""

    def __init__(self, image: bytearray, wake_t: int) -> None:
        self._image = image
        self._wake_t = wake_t
        self._commands: dict[int, Callable[[int, int], bytes]] = {
            0: self._go_idle,
            8: lambda argument, _: self._status() + (argument & 0xFFF).to_bytes(4),
            9: lambda *_: self._block(self._size_register()),
            10: lambda *_: self._block(_IDENTITY),
            13: lambda *_: self._status() + b"\0",
            16: lambda *_: self._status(),
            17: self._read_sector,
            24: self._expect_sector,
            41: self._start,
            55: lambda *_: self._status(),
            58: lambda *_: self._status() + bytes([0 if self._is_idle else 0xC0, 0xFF, 0x80, 0]),
            59: lambda *_: self._status(),
        }
        self._heard = bytearray()
        self._reply: deque[int] = deque()
        self._received = 0xFF
        self.power_on()

    def power_on(self) -> None:
        self._is_idle = True
        self._awake_at_t: int | None = None
        self.reset()

    def reset(self) -> None:
        """The Spectrum's reset does not reach the card, but the DivMMC lets go of it."""
        self._is_selected = False
        self._forget_transfer()

    def read(self, port: int, now_t: int) -> int | None:
        """The data port gives the last transfer's byte, and starts another."""
        if port & 0xFF != _DATA_PORT:
            return None
        received, self._received = self._received, self._transfer(0xFF, now_t)
        return received

    def write(self, port: int, value: int, now_t: int) -> None:
        if port & 0xFF == _DATA_PORT:
            self._received = self._transfer(value, now_t)
        elif port & 0xFF == _SELECT_PORT:
            self._is_selected = not value & 1
            if not self._is_selected:
                self._forget_transfer()

    def _forget_transfer(self) -> None:
        self._heard.clear()
        self._reply.clear()
        self._writing_at: int | None = None

    def _transfer(self, byte: int, now_t: int) -> int:
        if not self._is_selected:
            return 0xFF
        reply = self._reply.popleft() if self._reply else 0xFF
        if self._writing_at is not None:
            self._take_data(self._writing_at, byte)
        elif self._heard or byte & 0xC0 == 0x40:
            self._heard.append(byte)
            if len(self._heard) == _COMMAND_BYTES:
                number, argument = self._heard[0] & 0x3F, int.from_bytes(self._heard[1:5])
                self._heard.clear()
                self._reply = deque(b"\xff" + self._answer(number, argument, now_t))
        return reply

    def _take_data(self, start: int, byte: int) -> None:
        if self._heard or byte == _START_OF_BLOCK:
            self._heard.append(byte)
        if len(self._heard) == 1 + SECTOR_BYTES + len(_UNCHECKED_CRC):
            self._image[start : start + SECTOR_BYTES] = self._heard[1 : 1 + SECTOR_BYTES]
            self._forget_transfer()
            self._reply.extend((_BLOCK_ACCEPTED, 0))  # Then it is busy for one byte.

    def _answer(self, number: int, argument: int, now_t: int) -> bytes:
        if number not in self._commands or (self._is_idle and number not in _TAKEN_WHILE_IDLE):
            return self._status(_ILLEGAL_COMMAND)
        return self._commands[number](argument, now_t)

    def _status(self, error: int = 0) -> bytes:
        return bytes([error | (_IDLE if self._is_idle else 0)])

    def _block(self, data: bytes | bytearray) -> bytes:
        return self._status() + bytes([0xFF, _START_OF_BLOCK]) + data + _UNCHECKED_CRC

    def _go_idle(self, _argument: int, _now_t: int) -> bytes:
        self._is_idle, self._awake_at_t = True, None
        return self._status()

    def _start(self, _argument: int, now_t: int) -> bytes:
        if self._awake_at_t is None:
            self._awake_at_t = now_t + self._wake_t
        self._is_idle = self._is_idle and now_t < self._awake_at_t
        return self._status()

    def _read_sector(self, sector: int, _now_t: int) -> bytes:
        data = self._image[sector * SECTOR_BYTES : (sector + 1) * SECTOR_BYTES]
        return self._block(data) if data else self._status(_BAD_ADDRESS)

    def _expect_sector(self, sector: int, _now_t: int) -> bytes:
        if sector * SECTOR_BYTES >= len(self._image):
            return self._status(_BAD_ADDRESS)
        self._writing_at = sector * SECTOR_BYTES
        return self._status()

    def _size_register(self) -> bytes:
        """The CSD, in its second version."""
        units = max(len(self._image) // _SIZE_UNIT_BYTES, 1)
        return bytes.fromhex("400e00325b5900") + (units - 1).to_bytes(3) + b"\x7f\x80\x0a\x40\0\x01"
