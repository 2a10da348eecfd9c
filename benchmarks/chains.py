"""Reading and golden screens on video that we did not model.

It needs FFmpeg. RIG_VIDEO may name a folder with recordings of the reel, and real captures.
RIG_PAL_PYTHON may name a Python that has numpy and vapoursynth-composite.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figure import Figure, outside_files
from tests.vision import reel
from tests.vision.chains import FFMPEG_CHAINS, PAL_CHAINS, capture, capture_pal, recording
from tests.vision.judging import judge
from tests.vision.real_goldens import judge_captures

_TRUTH = "the display file"


def _of_chain(name: str, counts: Counter[str]) -> Figure:
    return Figure(
        f"The chain `{name}`",
        f"{_of_right_screens(counts)}; {counts['changed: pass']} of {counts['changes']} changes "
        f"pass; {counts['wrong characters']} wrong and {counts['unknown characters']} unknown of "
        f"{counts['characters']:,} characters",
        _TRUTH,
        "no failure, no change passes, at most 0.1% wrong",
        counts["right: failure"] == counts["changed: pass"] == 0
        and counts["wrong characters"] <= 0.001 * counts["characters"],
    )


def _of_right_screens(counts: Counter[str]) -> str:
    said = (f"{counts[f'right: {each}']} {each}" for each in ("pass", "no verdict", "failure"))
    return f"right goldens: {', '.join(said)}"


def _of_real_captures(folder: Path) -> Iterator[Figure]:
    for name, counts in judge_captures(folder).items():
        changes = sum(count for key, count in counts.items() if key.startswith("changed"))
        yield Figure(
            f"Real composite captures, fitted to `{name}`",
            f"{_of_right_screens(counts)}; {counts['changed: pass']} of {changes} changes pass",
            _TRUTH,
            "no failure, at most 1 change in 60 passes",
            counts["right: failure"] == 0 and counts["changed: pass"] <= changes / 60,
        )


def measure() -> Iterator[Figure]:
    pictures, found = list(reel.pictures()), []
    for name in FFMPEG_CHAINS:
        found.append(judge(*capture(name, pictures)))
        yield _of_chain(name, found[-1])
    decided = sum(counts["right: no verdict"] == 0 for counts in found)
    yield Figure(
        "Chains on which every right golden has a verdict",
        f"{decided} of {len(found)}",
        _TRUTH,
        "four in five",
        decided >= 0.8 * len(found),
    )
    if python := outside_files("RIG_PAL_PYTHON", "vapoursynth-composite's PAL decoders"):
        for name in PAL_CHAINS:
            yield _of_chain(name, judge(*capture_pal(name, pictures, python)))
    if folder := outside_files("RIG_VIDEO", "recordings, and captures of a real Spectrum"):
        for path in sorted(folder.glob("*.mkv")):
            yield _of_chain(path.stem, judge(*recording(path)))
        yield from _of_real_captures(folder / "real")
