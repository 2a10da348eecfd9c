"""Seeded snapshots that are hard to load."""

import random
from dataclasses import replace

from rig.spectrum.snapshot import BANK_BYTES, BANKS_48K, Registers, Snapshot

_AY_WIDTHS = bytes.fromhex("ff0fff0fff0f1fff1f1f1fffff0fffff")


def noise(rng):
    return rng.randbytes(BANK_BYTES)


def patchy(rng):
    """Mostly long runs, so it loads quickly, with stretches of noise and short runs between."""
    bank = b""
    while len(bank) < BANK_BYTES:
        bank += rng.randbytes(rng.randrange(300))
        bank += rng.randbytes(1) * rng.choice([2, 15, 16, 17, 300, 2000, 5000])
    return bank[:BANK_BYTES]


def sparse(rng):
    """Three stretches of noise among long runs, for tests that need many loads."""
    runs = (rng.randbytes(rng.randrange(300)) + rng.randbytes(1) * 5500 for _ in range(3))
    return b"".join(runs)[:BANK_BYTES]


def runless(rng):
    """No run is long enough to hide in, yet it is quick to send."""
    return b"".join(bytes([2 * rng.randrange(128) + i % 2]) * 128 for i in range(128))


def random_snapshot(seed, fill=patchy, *, paged=False, **registers):
    rng = random.Random(seed)
    names = ("af", "bc", "de", "hl", "af2", "bc2", "de2", "hl2", "ix", "iy")
    chosen = Registers(
        **{name: rng.randrange(0x10000) for name in names},
        pc=rng.randrange(0x4000, 0x10000),
        sp=rng.randrange(0x4002, 0x10000),
        i=rng.randrange(256),
        r=rng.randrange(256),
        interrupt_mode=rng.randrange(3),
        interrupts_on=rng.random() < 0.5,
    )
    banks = {bank: fill(rng) for bank in (range(8) if paged else BANKS_48K)}
    snapshot = Snapshot(replace(chosen, **registers), banks, rng.randrange(8))
    if not paged:
        return snapshot
    ay = bytes(rng.randrange(256) & width for width in _AY_WIDTHS)
    return replace(
        snapshot, paging=rng.randrange(64), ay_registers=ay, ay_selected=rng.randrange(16)
    )


def with_bytes(snapshot, bank, offset, data):
    changed = bytearray(snapshot.banks[bank])
    changed[offset : offset + len(data)] = data
    return replace(snapshot, banks={**snapshot.banks, bank: bytes(changed)})
