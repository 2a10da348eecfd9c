"""Runs trials on every core, and writes each down as it ends, so that a soak can be resumed."""

import hashlib
import json
import os
import shutil
import time
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from functools import cache

from rig.userfiles.files import append_whole
from tests.support.docs import ROOT

_TRIED = ("rig", "asm", "tests/support/mutants", "tests/soak", "docs/examples/starfall")
_MOST_CRASHES = 10


def ledger_of(part):
    """The ledger of one part of the soak, for the code as it is now."""
    return Ledger(ROOT / "captures" / "runs" / f"soak-{_fingerprint()}" / part)


class Ledger:
    """Keeps an entry for each trial in FOLDER.jsonl, and its evidence in the folder."""

    def __init__(self, folder):
        self._folder = folder
        self._path = folder.with_suffix(".jsonl")
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        self._entries = {entry["name"]: entry for entry in map(json.loads, lines)}

    def entries(self, trial, names, *, enough=lambda _entries: False, workers=None):
        """Give the entry of each name, from `trial(name, folder)` unless it is written down.

        The sample is the shortest run of names whose entries are `enough`, so it does not depend on
        which trials end first. An entry is `ok` if the rig did right; its evidence is then deleted.
        """
        workers = workers or len(os.sched_getaffinity(0))
        begun, running, crashes = [], {}, []
        with ProcessPoolExecutor(workers) as pool:
            for name in names:
                if len(running) == workers:
                    crashes += self._collect(running)
                if len(crashes) > _MOST_CRASHES or enough(self._written(begun)):
                    break
                begun.append(name)
                if name not in self._entries:
                    running[pool.submit(_try, trial, name, self._folder)] = name
            while running:
                crashes += self._collect(running)
        # A crash is raised only now, so that the other trials' work is kept.
        if crashes:
            raise crashes[0]
        entries = self._written(begun)
        while entries and enough(entries[:-1]):
            entries.pop()
        return entries

    def _written(self, names):
        return [self._entries[name] for name in names if name in self._entries]

    def _collect(self, running):
        """Wait for a trial to end, and write down all that have. Returns those that crashed."""
        crashes = []
        for done in wait(running, return_when=FIRST_COMPLETED).done:
            name = running.pop(done)
            if crash := done.exception():
                crashes.append(crash)
                said = f"crashed: {crash!r}"
            else:
                entry = self._entries[name] = done.result()
                append_whole(self._path, json.dumps(entry).encode() + b"\n")
                said = f"ok in {entry['seconds']} s" if entry["ok"] else f"NOT OK: {entry}"
            print(f"  {self._folder.name} {name}: {said}", flush=True)
        return crashes


def _try(trial, name, folder):
    out, began_s = folder / str(name).replace(" ", "-"), time.monotonic()
    shutil.rmtree(out, ignore_errors=True)
    entry = {"name": name, **trial(name, out), "seconds": round(time.monotonic() - began_s, 1)}
    if entry["ok"]:
        shutil.rmtree(out, ignore_errors=True)
    return entry


@cache
def _fingerprint():
    digest = hashlib.sha256()
    for part in _TRIED:
        for path in sorted((ROOT / part).rglob("*.*")):
            if path.is_file() and path.suffix != ".pyc":
                digest.update(path.read_bytes())
    return digest.hexdigest()[:8]
