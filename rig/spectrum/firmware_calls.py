"""How a program calls esxDOS or NextZXOS: by RST 8, and then a byte that names the service."""

CALL_ADDRESS = 0x0008
_RST_8 = 0xCF
_CODES = range(0x80, 0xC0)
"""Other bytes after RST 8 are BASIC's reports."""


def call_in(memory: bytes | memoryview, sp: int) -> str | None:
    """Name the call that has brought the Z80 to CALL_ADDRESS, if it was one."""
    return call_at(memory, (memory[sp] | memory[sp + 1 & 0xFFFF] << 8) - 1 & 0xFFFF)


def call_at(memory: bytes | memoryview, address: int) -> str | None:
    """Name the call that the instruction at an address makes, if it is one."""
    if memory[address] != _RST_8 or (code := memory[address + 1 & 0xFFFF]) not in _CODES:
        return None
    return f"the firmware's call {code:02X}, by RST 8 at {address:04X}"
