"""Runs trials on every core, and writes each down as it ends, so that a soak can be resumed."""

import hashlib
import json
import os
import shutil
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import cache
from pathlib import Path

from rig.userfiles.files import append_whole

ROOT = Path(__file__).parents[2]
_TRIED = ("rig", "asm", "tests/support/mutants", "tests/soak", "docs/examples/starfall")


class Ledger:
    def __init__(self, part):
        self._folder = ROOT / "captures" / "runs" / f"soak-{_fingerprint()}" / part
        self._path = self._folder.with_suffix(".jsonl")
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        self._entries = {entry["name"]: entry for entry in map(json.loads, lines)}

    def entries(self, trial, names, workers=None):
        """The entry of each name, from `trial(name, folder)` unless it was made before.

        An entry says whether the rig `held`. If it did, the trial's evidence is not kept.
        """
        with ProcessPoolExecutor(workers or len(os.sched_getaffinity(0))) as pool:
            left = [name for name in names if name not in self._entries]
            trying = {pool.submit(_try, trial, name, self._folder): name for name in left}
            for done in as_completed(trying):
                if crash := done.exception():
                    print(self._path.stem, trying[done], "crashed:", repr(crash), flush=True)
                    continue
                entry = done.result()
                self._entries[entry["name"]] = entry
                append_whole(self._path, json.dumps(entry).encode() + b"\n")
                said = "held" if entry["held"] else entry
                print(self._path.stem, entry["name"], said, flush=True)
        # A crash is raised only now, so that the other trials' work is kept.
        for done in trying:
            done.result()
        return [self._entries[name] for name in names]


def _try(trial, name, folder):
    out, began_s = folder / str(name).replace(" ", "-"), time.monotonic()
    shutil.rmtree(out, ignore_errors=True)
    entry = {"name": name, **trial(name, out), "seconds": round(time.monotonic() - began_s, 1)}
    if entry["held"]:
        shutil.rmtree(out)
    return entry


@cache
def _fingerprint():
    """Trials of other code prove nothing of this."""
    digest = hashlib.sha256()
    for part in _TRIED:
        for path in sorted((ROOT / part).rglob("*.*")):
            if path.is_file() and path.suffix != ".pyc":
                digest.update(path.read_bytes())
    return digest.hexdigest()[:8]
