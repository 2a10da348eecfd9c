"""Test that the rig finds faults, and blames no sound program. It fails if a target is missed.

A soak that was stopped goes on from where it was, unless the code has changed.
"""

import argparse
import math
import sys
import traceback
from collections import Counter
from contextlib import closing
from functools import partial
from itertools import count
from statistics import median

from tests.soak import exploring, false_alarms, generated
from tests.soak.ledger import ledger_of
from tests.soak.trials import chosen_mutant, on_served_bench, tutorial_mutant
from tests.support import starfall
from tests.support.mutants import ALL

LEAST_CAUGHT = 0.99


def suite():
    """Catching a mutant means nothing unless the same suite passes the sound builds."""
    entries = _sound_builds()
    print(f"On the sound builds, {_ok(entries)} of the suite's {len(entries)} cases pass.")
    return _ok(entries) == len(entries)


def generated_mutants(size, seed):
    """Draw mutants until `size` of them differ from the original."""
    if not all(entry["ok"] for entry in _sound_builds()):
        print("No mutant is tried, since the suite does not pass the sound builds.")
        return False
    keys = {entry["name"]: entry["keys"] for entry in _sound_builds()}
    drawn = ledger_of("generated").entries(
        partial(_generated_mutant, keys),
        count(seed),
        enough=lambda entries: len(_differing_and_alike(entries)[0]) >= size,
    )
    differing, alike = _differing_and_alike(drawn)
    print(
        f"{_seeds(drawn)}: of {len(differing)} generated mutants that differ, {_ok(differing)} are "
        f"caught. Of {len(alike)} that do not, {_ok(alike)} pass."
    )
    for entry in differing + alike:
        if not entry["ok"]:
            print(f"  {entry['mutant']}: status {entry['status']}; {entry['difference']}")
    return _ok(differing) >= LEAST_CAUGHT * len(differing) and _ok(alike) == len(alike)


def chosen_mutants():
    entries = ledger_of("chosen").entries(chosen_mutant, [mutant.name for mutant in ALL])
    print(f"{_ok(entries)} of {len(entries)} chosen mutants are caught, with the right kind.")
    return _ok(entries) == len(entries)


def games(size, seed):
    return _on_ailing_benches("games", false_alarms.games, false_alarms.GAMES_A_BENCH, size, seed)


def tutorial(size, seed):
    return _on_ailing_benches("tutorial", false_alarms.tutorial, len(starfall.MUTANTS), size, seed)


def tutorial_mutants():
    entries = ledger_of("tutorial-mutants").entries(tutorial_mutant, starfall.MUTANTS)
    print(f"{_ok(entries)} of the tutorial's {len(entries)} tests fail their mutants.")
    return _ok(entries) == len(entries)


def served():
    """In real time, which takes both cores."""
    entries = ledger_of("served").entries(on_served_bench, range(3), workers=1)
    print(f"On the served bench, the tutorial passes in {_ok(entries)} of {len(entries)} runs.")
    return _ok(entries) == len(entries)


def planted_faults():
    entries = ledger_of("planted").entries(exploring.planted_fault, range(exploring.FAULTS))
    seconds = median(entry["cpu_s"] for entry in entries)
    print(
        f"`rig explore` finds {_ok(entries)} of {len(entries)} planted faults, in a median of "
        f"{seconds:.0f} s of CPU time."
    )
    return _ok(entries) >= exploring.LEAST_FOUND


def _sound_builds():
    return ledger_of("suite").entries(_sound_build, generated.cases())


def _sound_build(name, out):
    with closing(generated.Trials()) as trials:
        entry = trials.sound_build(name, out)
    return entry | {"ok": entry["status"] == 0}


def _generated_mutant(keys, seed, out):
    with closing(generated.Trials(keys)) as trials:
        entry = trials.mutant(seed, out)
    return entry | {"ok": entry["status"] == (1 if entry["difference"] else 0)}


def _differing_and_alike(entries):
    """Two seeds may draw the same change, which counts once."""
    distinct = {entry["mutant"]: entry for entry in entries}.values()
    return (
        [entry for entry in distinct if entry["difference"]],
        [entry for entry in distinct if not entry["difference"]],
    )


def _on_ailing_benches(part, trial, runs_a_bench, size, seed):
    seeds = range(seed, seed + math.ceil(size / runs_a_bench))
    entries = ledger_of(part).entries(partial(_on_ailing_bench, trial), seeds)
    outcomes = Counter(said.partition(":")[0] for entry in entries for said in entry["outcomes"])
    print(
        f"{_seeds(entries)}, {part}: of {outcomes.total()} runs on {len(entries)} ailing benches, "
        f"{outcomes['passed']} pass, {outcomes['error']} are bench faults, and "
        f"{outcomes['failure']} blame the program."
    )
    return not outcomes["failure"] and outcomes["passed"] > outcomes["error"]


def _on_ailing_bench(trial, seed, out):
    outcomes = trial(seed, out)
    assert outcomes, "Nothing ran."
    return {"outcomes": outcomes, "ok": not any(said.startswith("failure") for said in outcomes)}


def _seeds(entries):
    return f"Seeds {entries[0]['name']} to {entries[-1]['name']}"


def _ok(entries):
    return sum(entry["ok"] for entry in entries)


def _parts(size, seed):
    return {
        "games": partial(games, size or 1000, seed),
        "tutorial": partial(tutorial, size or 500, seed),
        "suite": suite,
        "generated-mutants": partial(generated_mutants, size or 500, seed),
        "chosen-mutants": chosen_mutants,
        "tutorial-mutants": tutorial_mutants,
        "served": served,
        "planted-faults": planted_faults,
    }


_PARTS_OF_A_SAMPLE = ("games", "tutorial", "suite", "generated-mutants")


def _meets_its_target(part):
    try:
        return part()
    except Exception:  # noqa: BLE001 - One part's crash must not cost the others their hours.
        traceback.print_exc()
        return False


def main():
    parser = argparse.ArgumentParser("python -m tests.soak", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="run only these parts")
    parser.add_argument(
        "--size",
        type=int,
        help="take a sample of so many games, tutorial runs and generated mutants that differ",
    )
    parser.add_argument("--seed", type=int, default=0, help="the first seed of each sample")
    asked = parser.parse_args()
    if asked.size is not None and asked.size < 1:
        parser.error("--size must be at least 1")
    parts = _parts(asked.size, asked.seed)
    if unknown := set(asked.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}; the parts are {', '.join(parts)}")
    names = asked.parts or (_PARTS_OF_A_SAMPLE if asked.size else parts)
    if missed := [name for name in names if not _meets_its_target(parts[name])]:
        sys.exit(f"These parts missed their targets: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
