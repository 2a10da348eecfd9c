"""The tape that carries the receiver."""

from collections.abc import Sequence

from rig.loading.receiver import Receiver
from rig.loading.settings import LoaderSettings
from rig.spectrum.tape import DATA_FLAG, HEADER, HEADER_FLAG, FileKind, PlainBlock

_QUICK_LEADER_S = 1.6
"""The ROM needs 1.3 s."""
_RUN_BASIC_MS = 60

_RANDOMIZE_USR_VAL, _PEEK, _REM = b"\xf9\xc0\xb0", b"\xbe", b"\xea"
_CALL_NEXT_LINE = _RANDOMIZE_USR_VAL + b'"5+' + _PEEK + b"23637+256*" + _PEEK + b'23638"'
"""Five bytes into the line that NXTLIN points at. Peripherals move BASIC, so no address will do."""


def receiver_tape(receiver: Receiver, settings: LoaderSettings) -> Sequence[PlainBlock]:
    """One BASIC program that runs itself, with the receiver in a REM."""
    code = receiver.piece("starter") + receiver.piece("resident")
    program = _basic_line(1, _CALL_NEXT_LINE) + _basic_line(2, _REM + code)
    header = HEADER.pack(FileKind.PROGRAM, b"rig".ljust(10), len(program), 1, len(program))
    leader_s, pause_ms = (_QUICK_LEADER_S, 100) if settings.tape == "quick" else (None, 1000)
    return (
        PlainBlock.of(HEADER_FLAG, header, leader_s=leader_s, pause_ms=pause_ms),
        PlainBlock.of(DATA_FLAG, program, leader_s=leader_s, pause_ms=_RUN_BASIC_MS),
    )


def _basic_line(number: int, text: bytes) -> bytes:
    return number.to_bytes(2, "big") + (len(text) + 1).to_bytes(2, "little") + text + b"\r"
