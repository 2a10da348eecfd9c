"""Whether tunes that are recorded on `emulator` are told from each other on `virtual`.

RIG_TUNES names a folder of programs, each of which plays a tune once it is loaded.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml

import rig
from benchmarks.figure import Figure, outside_files
from rig.hearing.comparing import Resemblance, compare
from rig.hearing.sound import Sound
from rig.hearing.wav import read_wav

SECONDS = 3
TRIES = 10
APART_S = 0.437
"""Each try begins so much later in the tune than the last."""


def _recordings(programs: list[Path], folder: Path) -> dict[Path, Sound]:
    """The golden sound of each program, as `--update` writes it."""
    cases = [
        {
            "name": f"tune {number}",
            "program": str(program),
            "settle_s": 0,
            "steps": [{"expect_sound": {"file": f"{number}.wav", "seconds": SECONDS}}],
        }
        for number, program in enumerate(programs)
    ]
    (folder / "suite.yaml").write_text(yaml.safe_dump({"format": 2, "cases": cases}))
    command = [sys.executable, "-m", "rig", "regress", "suite.yaml", "--bench", "emulator"]
    subprocess.run([*command, "--update"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return {each: read_wav(folder / f"{number}.wav") for number, each in enumerate(programs)}


def _tries(program: Path) -> list[Sound]:
    with rig.open_bench("virtual", video="clean", blame=False) as bench:
        bench.load(program)
        sound = bench.listen(SECONDS + TRIES * APART_S)
    return [sound.between(each * APART_S, each * APART_S + SECONDS) for each in range(TRIES)]


def _figure(program: Path, recordings: dict[Path, Sound]) -> Figure:
    tries = _tries(program)
    own = [compare(sound, recordings[program]).resemblance for sound in tries]
    rivals = [recording for other, recording in recordings.items() if other != program]
    others = [compare(tries[n % TRIES], rival).resemblance for n, rival in enumerate(rivals)]
    passes = own.count(Resemblance.SAME)
    failures = sum(each is not Resemblance.SAME and not each.is_unsure for each in others)
    said = ", ".join(f"{n} {each.name.lower()}" for each, n in Counter(others).most_common())
    return Figure(
        f"{SECONDS} s of {program.name}",
        f"passes in {passes} of {TRIES} tries",
        f"fails against {failures} of {len(others)} others ({said})",
        "all of each",
        passes == TRIES and failures == len(others),
    )


def measure() -> Iterator[Figure]:
    if folder := outside_files("RIG_TUNES", "whether public tunes are told apart"):
        programs = sorted(each for each in folder.iterdir() if each.is_file())
        with tempfile.TemporaryDirectory() as scratch:
            recordings = _recordings(programs, Path(scratch))
        yield from (_figure(program, recordings) for program in programs)
