"""`make soak`: the proofs that the rig finds faults, and blames no sound program.

python -m tests.soak [PART ...] runs only those parts. It fails if any misses its target.
"""

import sys
from collections import Counter
from contextlib import closing
from functools import partial
from statistics import median

from tests.soak import exploring, generated, no_wolf
from tests.soak.ledger import Ledger
from tests.soak.trials import chosen_mutant, on_served_bench, tutorial_mutant
from tests.support import starfall
from tests.support.mutants import ALL

DIFFERING_MUTANTS, LEAST_CAUGHT = 500, 0.99
GAMES, TUTORIAL_TESTS = 1000, 500
_FEWEST_SEEDS = 12
"""At a time, to keep every core busy."""


def suite():
    """Catching a mutant means nothing unless the same suite passes the sound builds."""
    entries = _sound_builds()
    print(f"On the sound builds, {_held(entries)} of the suite's {len(entries)} cases pass.")
    return _held(entries) == len(entries)


def generated_mutants():
    keys = {entry["name"]: entry["keys"] for entry in _sound_builds()}
    ledger = Ledger("generated")
    seeds, differing = 0, []
    while (lacking := DIFFERING_MUTANTS - len(differing)) > 0:
        seeds += max(lacking, _FEWEST_SEEDS)
        drawn = ledger.entries(partial(_generated_mutant, keys), range(seeds))
        # Two seeds may draw the same change, which counts once.
        entries = list({entry["mutant"]: entry for entry in drawn}.values())
        differing = [entry for entry in entries if entry["difference"]]
    alike = [entry for entry in entries if not entry["difference"]]
    print(f"Of {len(differing)} generated mutants that differ, {_held(differing)} are caught.")
    print(f"Of {len(alike)} that do not, {_held(alike)} pass.")
    for entry in (entry for entry in entries if not entry["held"]):
        print(f"  {entry['mutant']}: status {entry['status']}; {entry['difference']}")
    return _held(differing) >= LEAST_CAUGHT * len(differing) and _held(alike) == len(alike)


def chosen_mutants():
    entries = Ledger("chosen").entries(chosen_mutant, [mutant.name for mutant in ALL])
    print(f"{_held(entries)} of {len(entries)} chosen mutants are caught, with the right kind.")
    return _held(entries) == len(entries)


def games():
    return _no_wolf("games", no_wolf.games, GAMES // no_wolf.GAMES_A_BENCH)


def tutorial():
    return _no_wolf("tutorial", no_wolf.tutorial, -(-TUTORIAL_TESTS // len(starfall.MUTANTS)))


def tutorial_mutants():
    entries = Ledger("tutorial-mutants").entries(tutorial_mutant, list(starfall.MUTANTS))
    print(f"{_held(entries)} of the tutorial's {len(entries)} tests fail their mutants.")
    return _held(entries) == len(entries)


def served():
    """In real time, which takes both cores."""
    entries = Ledger("served").entries(on_served_bench, range(3), workers=1)
    print(f"On the served bench, the tutorial passes in {_held(entries)} of {len(entries)} runs.")
    return _held(entries) == len(entries)


def planted_faults():
    entries = Ledger("planted").entries(exploring.planted_fault, range(exploring.FAULTS))
    seconds = median(entry["cpu_s"] for entry in entries)
    print(f"`rig explore` finds {_held(entries)} of {len(entries)} planted faults,", end=" ")
    print(f"in a median of {seconds:.0f} s of CPU time.")
    return _held(entries) >= exploring.LEAST_FOUND


def _sound_builds():
    return Ledger("suite").entries(_sound_build, list(generated.cases()))


def _sound_build(name, out):
    with closing(generated.Trials()) as trials:
        entry = trials.sound_build(name, out)
    return entry | {"held": entry["status"] == 0}


def _generated_mutant(keys, seed, out):
    with closing(generated.Trials(keys)) as trials:
        entry = trials.mutant(seed, out)
    return entry | {"held": entry["status"] == bool(entry["difference"])}


def _no_wolf(part, trial, benches):
    entries = Ledger(part).entries(partial(_on_ailing_bench, trial), range(benches))
    counts = Counter(said.partition(":")[0] for entry in entries for said in entry["outcomes"])
    print(
        f"{part}: of {counts.total()} runs on ailing benches, {counts['passed']} pass, "
        f"{counts['error']} are bench faults, and {counts['failure']} blame the program."
    )
    return not counts["failure"] and counts["passed"] > counts["error"]


def _on_ailing_bench(trial, seed, out):
    outcomes = trial(seed, out)
    return {"outcomes": outcomes, "held": not any(s.startswith("failure") for s in outcomes)}


def _held(entries):
    return sum(entry["held"] for entry in entries)


if __name__ == "__main__":
    parts = (suite, generated_mutants, chosen_mutants, games, tutorial, tutorial_mutants, served)
    parts += (planted_faults,)
    named = {part.__name__.replace("_", "-"): part for part in parts}
    if unknown := set(sys.argv[1:]) - set(named):
        sys.exit(f"There is no part {unknown.pop()}. The parts are {', '.join(named)}.")
    held = [named[name]() for name in sys.argv[1:] or named]
    sys.exit(not all(held))
