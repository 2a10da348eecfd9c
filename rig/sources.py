"""Where the Z80 and firmware sources are: inside the wheel, or at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "_sources" if (_PACKAGE / "_sources").is_dir() else _PACKAGE.parent

ASM = _ROOT / "asm"
FIRMWARE = _ROOT / "firmware"
