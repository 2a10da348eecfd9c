"""The size of a minute's film of a busy game, what it takes to make, and what a pass pays."""

import base64
import tempfile
import time
from pathlib import Path

import numpy as np

import rig
from benchmarks.figure import Figure
from rig.evidence.film.film import Film
from rig.evidence.pictures import png
from tests.support.builds import PROGRAMS
from tests.support.films import unpack

SECONDS = 60
BENCHES = {"emulator": None, "virtual-divmmc": "hdmi", "virtual": "composite"}


def _played(bench: str, out: Path | None, film: bool) -> tuple[float, float]:
    """The CPU seconds of a minute's wait, and of writing it up."""
    with rig.open_bench(bench, video=BENCHES[bench], out=out, film=film, blame=False) as opened:
        opened.load(PROGRAMS / "busy.asm")
        began_s = time.process_time()
        opened.wait(SECONDS)
        ended_s = time.process_time()
    return ended_s - began_s, time.process_time() - ended_s


def _as_png_files(film: Film) -> int:
    """The bytes that a page would need for its pictures, by the first of each chunk."""
    colours, total = np.array(film.palette, np.uint8), 0
    for chunk in film.chunks:
        first = unpack(chunk.layout, base64.b64decode(chunk.data), len(chunk.at))[0]
        total += len(base64.b64encode(png(colours[first]))) * len(chunk.at)
    return total


def _figures(bench: str, folder: Path) -> list[Figure]:
    unfilmed_s, _ = _played(bench, None, film=False)
    waited_s, making_s = _played(bench, folder, film=True)
    film, where = Film.of_run(folder), BENCHES[bench] or bench
    size_mb = (folder / "report.html").stat().st_size / 1e6
    pictures = sum(len(chunk.at) for chunk in film.chunks)
    return [
        Figure(
            f"A report with a minute's film of a busy game, on {where}",
            f"{size_mb:.2f} MB for {pictures:,} pictures, made in {making_s:.0f} s",
            f"as PNG files: {_as_png_files(film) / 1e6:.0f} MB",
            "at most 3 MB, with nothing left out",
            size_mb <= 3 and film.start == 0,
        ),
        Figure(
            f"That minute's wait on {where}, ready to make a film",
            f"{waited_s:.1f} s of CPU",
            f"with no run folder: {unfilmed_s:.1f} s",
            "at most 1.25x",
            waited_s <= 1.25 * unfilmed_s,
        ),
    ]


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        return [figure for bench in BENCHES for figure in _figures(bench, Path(scratch, bench))]
