"""A few seeded trials of each of the soak's two proofs, and tests of its ground truth."""

from contextlib import closing

import pytest

from rig.boardgames.game import find_game
from rig.spectrum.keys import Key
from tests.soak import false_alarms, generated
from tests.support.mutants import Edit, Mutant

CASES = ("Ink War, level not shown", "Ink War, refused claims (hard)", "HexaReversi, a draw")
ONE_ROUND = [([key.value], 30) for key in (Key.N2, Key.P, Key.SPACE)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "difference"),
    [
        (Edit("title.asm", '"EASY"', '"EAZY"'), "it rests on another screen, after 1 keys"),
        (Edit("effects.asm", "ld b,12", "ld b,9"), "it plays other notes, after 3 keys"),
        (Edit("play.asm", "call choose_cell", "jr $"), "it rests on another screen, after 3 keys"),
        (
            Edit("effects.asm", "call set_border|jp beep", "jp beep"),
            "it settles on another screen on the way, after 3 keys",
        ),
        (Edit("effects.asm", "ld b,THINK_FRAMES", "ld b,50"), None),
        (Edit("play.asm", "call stir_random", "nop"), None),
    ],
    ids=["a letter", "a note", "a hang", "a border", "another timing", "another random pick"],
)
def test_the_ground_truth_tells_a_difference_from_none(tmp_path, edit, difference):
    source = Mutant("mine", "", "", edit).write_sources(tmp_path)
    case = generated.cases()["Ink War (easy)"]
    assert case.compare(source, ONE_ROUND).difference == difference
    assert case.compare(find_game("inkwar").source, ONE_ROUND).identical


@pytest.mark.slow
def test_the_suite_agrees_with_the_ground_truth_on_generated_mutants(tmp_path):
    with closing(generated.Trials()) as trials:
        keys = {name: trials.sound_build(name, tmp_path)["keys"] for name in CASES}
    with closing(generated.Trials(keys)) as trials:
        entries = [trials.mutant(seed, tmp_path) for seed in range(12)]
    assert [entry for entry in entries if entry["status"] != bool(entry["difference"])] == []
    assert {entry["status"] for entry in entries} == {0, 1}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 2, 3])
def test_an_ailing_bench_gets_no_game_blamed(tmp_path, seed):
    outcomes = false_alarms.games(seed, tmp_path, count=2)
    assert "passed" in outcomes
    assert not [said for said in outcomes if said.startswith("failure")]


@pytest.mark.slow
def test_nor_any_of_the_tutorials_tests(tmp_path):
    outcomes = false_alarms.tutorial(0, tmp_path)
    assert "passed" in outcomes
    assert not [said for said in outcomes if said.startswith("failure")]
