from itertools import count

import pytest

from tests.soak.ledger import Ledger


def whether_even(number, _out):
    return {"ok": True, "even": number % 2 == 0}


def crash(number, _out):
    raise ValueError(f"Trial {number} ran.")


def evens(wanted):
    return lambda entries: sum(entry["even"] for entry in entries) >= wanted


def test_a_sample_is_the_shortest_that_is_enough_and_no_trial_runs_twice(tmp_path):
    def seeds(trial, wanted):
        ledger = Ledger(tmp_path / "part")
        entries = ledger.entries(trial, count(7), enough=evens(wanted), workers=2)
        return [entry["name"] for entry in entries]

    assert seeds(whether_even, 3) == [7, 8, 9, 10, 11, 12]
    assert seeds(crash, 2) == [7, 8, 9, 10]
    with pytest.raises(ValueError, match="ran"):
        seeds(crash, 30)
