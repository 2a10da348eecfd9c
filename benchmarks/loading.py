"""How long a load takes on each virtual bench, in bench seconds, with every reply 16 ms late."""

from pathlib import Path

from benchmarks.figure import Figure, outside_files
from rig.spectrum.snapshot import Snapshot
from tests.support.benches import virtual_bench
from tests.support.builds import inkwar
from tests.support.loading import BENCHES, LoadingBench
from tests.support.snapshots import noise, random_snapshot

TARGETS_S = {
    "virtual": (11, 22),
    "virtual-48k": (11, 17),
    "virtual-divmmc": (5, 10),
    "virtual-next": (8, 11),
    "virtual-uno": (5, 12),
}
"""For Ink War, and for 48K of random bytes."""
LEAST_SHARE_OF_LINE_RATE = 0.85
AFTER_ESXDOS_S = 3.1


def _load_time(name: str, what: str, snapshot: Snapshot, target_s: int) -> Figure:
    bench = LoadingBench(*BENCHES[name], video="hdmi")
    report = bench.load_exactly(snapshot)
    return Figure(
        f"Loading {what} on `{name}`",
        f"{report.seconds:.1f} s, {report.bytes_sent:,} bytes sent, {len(report.lost)} lost",
        f"the boot alone: {report.seconds - bench.link_phase_s:.1f} s",
        f"at most {target_s} s",
        report.seconds <= target_s,
    )


def _under_esxdos(folder: Path | None, card_s: float | None) -> Figure:
    """A whole bench's load, with its check of the video: warm, or cold with a card so slow."""
    virtual = {"like": "virtual-divmmc", "esxdos": folder, "card_s": card_s}
    with virtual_bench(virtual=virtual, keyboard={"relay": card_s is not None}) as rigged:
        seconds = rigged.bench.load(inkwar().snapshot).seconds
    start, ready_s = ("warm", 1.9) if card_s is None else (f"cold, card_s {card_s}", 5.8 + card_s)
    target_s = ready_s + AFTER_ESXDOS_S
    return Figure(
        f"Loading Ink War under {'real esxDOS' if folder else 'the stand-in'}, {start}",
        f"{seconds:.2f} s",
        f"esxDOS's own start: {ready_s:.1f} s",
        f"at most {target_s:.1f} s",
        seconds <= target_s,
    )


def _share_of_line_rate(snapshot: Snapshot) -> Figure:
    bench = LoadingBench(*BENCHES["virtual"], video="hdmi")
    wire_s = bench.load_exactly(snapshot).bytes_sent * bench.settings.byte_s
    share = wire_s / bench.link_phase_s
    return Figure(
        "Loading: share of line rate over the link phase on `ay`, with random bytes",
        f"{share:.0%} ({bench.link_phase_s:.2f} s)",
        f"the wire time of the bytes sent: {wire_s:.2f} s",
        f"at least {LEAST_SHARE_OF_LINE_RATE:.0%}",
        share >= LEAST_SHARE_OF_LINE_RATE,
    )


def measure() -> list[Figure]:
    random_48k = random_snapshot(1, noise)
    snapshots = {"Ink War": inkwar().snapshot, "48K of random bytes": random_48k}
    times = [
        _load_time(name, what, snapshot, target_s)
        for name, targets_s in TARGETS_S.items()
        for (what, snapshot), target_s in zip(snapshots.items(), targets_s, strict=True)
    ]
    folders = dict.fromkeys([None, outside_files("RIG_ESXDOS", "loads under real esxDOS")])
    starts = [_under_esxdos(folder, card_s) for folder in folders for card_s in (None, 0, 0.5, 1)]
    return [*times, *starts, _share_of_line_rate(random_48k)]
