"""What tests of action games measure: holds, notes and rates; and a long recording's memory."""

import random
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np

import rig
from benchmarks.figure import Figure
from rig.testing.steps.keys import PressTimed
from rig.virtual.connectors import Signal
from tests.firmware.simavr import Simulator
from tests.hearing.playing import MIDDLE_C_HZ, ay_tune, beeped, errors
from tests.support.adapter import connected
from tests.support.builds import PROGRAMS

NOTES = 120
SPECTRUM_HZ = 3_500_000 / 69_888


def _holds(folder: Path) -> Figure:
    chance, presses, at_ms = random.Random(1), [], 0
    for _ in range(100):
        hold_ms = chance.randint(1, 400)
        presses.append(("P", at_ms, at_ms + hold_ms))
        at_ms += hold_ms + chance.randint(1, 50)
    bench, adapter = connected(Simulator(folder).board)
    adapter.change(PressTimed(presses=presses).changes())
    adapter.wait_idle()
    holds_ms = 1000 * np.array(bench.analyser.widths_s(Signal.MATRIX)[::2])
    worst_ms = np.abs(holds_ms - [up_ms - down_ms for _, down_ms, up_ms in presses]).max()
    name = "The worst of 100 holds of 1-400 ms, by the firmware in simavr"
    return Figure(name, f"{worst_ms:.3f} ms out", "what was asked", "1 ms", worst_ms <= 1)


def _notes(folder: Path) -> list[Figure]:
    chance = random.Random(1)
    pitches = chance.sample(np.geomspace(100, 4000, NOTES).tolist(), NOTES)
    notes = [(hz, chance.choice([0.05, 0.1, 0.2, 0.5, 1])) for hz in pitches]
    beeps = [(round(12 * np.log2(hz / MIDDLE_C_HZ), 2), seconds) for hz, seconds in notes]
    tunes = {
        ("BEEP", "the BASIC manual"): beeped(folder, beeps),
        ("AY, with rests", "the data sheet"): ay_tune(notes, rest_s=0.05),
        ("AY, legato", "the data sheet"): ay_tune(notes, rest_s=0),
        ("AY, at volume 4", "the data sheet"): ay_tune(notes, rest_s=0.05, volume=4),
    }
    figures = []
    for (name, source), tune in tunes.items():
        pitch, length_s = errors(*tune)
        said, met = f"{pitch:.2%}, {1000 * length_s:.0f} ms", pitch <= 0.01 and length_s <= 0.02
        figures.append(
            Figure(f"The worst of {NOTES} notes: {name}", said, source, "1%, 20 ms", met)
        )
    return figures


def _rates(bench: rig.Workbench) -> list[Figure]:
    figures = []
    for frames in (1, 2, 3, 4):
        bench.load(PROGRAMS / "ticker.asm", pokes={"frames": frames})
        right = SPECTRUM_HZ / frames
        worst = max(abs(bench.record(1).updates_per_s / right - 1) for _ in range(5))
        name = f"The worst of five recordings of 1 s at {right:.1f} updates a second, on `hdmi`"
        figures.append(Figure(name, f"{worst:.1%} out", "the ULA's rate", "3%", worst <= 0.03))
    return figures


def _memory(bench: rig.Workbench) -> Figure:
    bench.load(PROGRAMS / "ticker.asm")
    kept_mb = []
    for seconds in (6, 60):
        tracemalloc.start()
        recording = bench.record(seconds)
        kept_mb.append([size / 1e6 for size in tracemalloc.get_traced_memory()])
        tracemalloc.stop()
    short, long = (f"{kept:.0f} MB kept, {peak:.0f} MB at the peak" for kept, peak in kept_mb)
    name = f"Memory for the longest recording, of {len(recording.screens):,} frames"
    return Figure(name, long, f"{short}, for 6 s", "100 MB", kept_mb[1][1] <= 100)


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, rig.open_bench("virtual-divmmc") as bench:
        return [_holds(Path(folder)), *_notes(Path(folder)), *_rates(bench), _memory(bench)]
