"""What 48K BASIC keeps in RAM and its ROM routines rely on, by the names in the manual."""

import struct

from rig.spectrum.snapshot import Segment

ERR_NR = 0x5C3A
"""Where the ROM expects IY to point."""
ERR_SP, STKEND, RAMTOP = 0x5C3D, 0x5C65, 0x5CB2
END = 0x5CCE

_CHANNELS = 0x5CB6
_PROGRAM = 0x5CCB
_REPORT_ROUTINE = 0x1303
_PRINT, _KEY_INPUT, _ADD_CHARACTER, _NO_INPUT = 0x09F4, 0x10A8, 0x0F81, 0x15C4


def _words(address: int, *values: int) -> Segment:
    return Segment(address, struct.pack(f"<{len(values)}H", *values))


def _bytes(address: int, *values: int) -> Segment:
    return Segment(address, bytes(values))


_FIXED = (
    _bytes(0x5C00, 0xFF, 0, 0, 0, 0xFF),  # KSTATE: no key is down
    _bytes(0x5C09, 35, 5),  # REPDEL, REPPER
    _words(0x5C10, 1, 6, 11, 1, 1, 6, 16),  # STRMS
    _words(0x5C36, 0x3C00),  # CHARS
    _bytes(0x5C38, 64, 0, 0xFF, 0xCC),  # RASP, PIP, ERR_NR, FLAGS: a program is running
    _bytes(0x5C48, 0x38),  # BORDCR
    _words(0x5C4B, _PROGRAM),  # VARS
    _words(0x5C4F, _CHANNELS, _CHANNELS + 5, _PROGRAM),  # CHANS, CURCHL: the screen, PROG
    _words(0x5C57, _PROGRAM - 1, _PROGRAM + 1, _PROGRAM + 1),  # DATADD, E_LINE, K_CUR
    _words(0x5C61, END, END, END),  # WORKSP, STKBOT, STKEND
    _words(0x5C68, 0x5C92),  # MEM
    _bytes(0x5C6B, 2),  # DF_SZ
    _words(0x5C7B, 0xFF58),  # UDG
    _bytes(0x5C7F, 33),  # P_POSN
    _words(0x5C80, 0x5B00, 0x1721, 0x4000, 0x50E0),  # PR_CC, ECHO_E, DF_CC, DF_CCL
    _words(0x5C88, 0x1821, 0x1721),  # S_POSN, SPOSNL
    _bytes(0x5C8C, 1, 0x38, 0, 0x38),  # SCR_CT, ATTR_P, MASK_P, ATTR_T
    _words(0x5CB4, 0xFFFF),  # P_RAMT
    Segment(_CHANNELS, struct.pack("<HHc", _PRINT, _KEY_INPUT, b"K")),
    Segment(_CHANNELS + 5, struct.pack("<HHc", _PRINT, _NO_INPUT, b"S")),
    Segment(_CHANNELS + 10, struct.pack("<HHc", _ADD_CHARACTER, _NO_INPUT, b"R")),
    Segment(_CHANNELS + 15, struct.pack("<HHc", _PRINT, _NO_INPUT, b"P")),
    _bytes(_PROGRAM - 1, 0x80, 0x80, 0x0D, 0x80),  # No more channels, no variables, an empty line
)


def after_start_up(stack_top: int) -> tuple[tuple[Segment, ...], int]:
    """BASIC's memory and SP after start-up. A final RET returns to BASIC with `0 OK`."""
    sp = stack_top - 4
    stack = _words(sp, _REPORT_ROUTINE, 0x3E00)  # The second marks the end of the GO SUB stack.
    err_sp, ramtop = _words(ERR_SP, sp), _words(RAMTOP, stack_top - 1)
    return (*_FIXED, stack, err_sp, ramtop), sp
