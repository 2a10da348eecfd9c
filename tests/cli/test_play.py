"""`rig play`, as a user runs it."""

import json
import os
import pty
import re
import shlex
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from tests.support.builds import inkwar, save
from tests.support.command import rig, running
from tests.support.docs import examples
from tests.support.published import published

SHORT = ("--moves", "a1,d4", "--player", "stop")
ON_EMULATOR = ("--bench", "emulator")


def test_the_main_job(tmp_path):
    run = rig("play", "--difficulty", "hard", cwd=tmp_path, stdin=subprocess.DEVNULL)
    assert (run.returncode, run.stderr) == (0, "")
    assert "PASS 1 game on bench virtual (simulated): 64 moves checked, no findings." in run.stdout
    assert "\x1b" not in run.stdout
    [folder] = (tmp_path / "captures" / "runs").iterdir()
    result = json.loads((folder / "result.json").read_text())
    assert (result["verdict"], result["hardware"], result["games"][0]["score"]) == (
        "pass",
        False,
        [32, 32],
    )
    assert len(list(folder.glob("game-001/ply-*.jpg"))) == 65
    assert sum(path.stat().st_size for path in folder.rglob("*")) < 5_000_000


@pytest.mark.slow
@pytest.mark.parametrize("level", ["easy", "medium", "two-player"])
def test_each_level_passes_a_whole_game(tmp_path, level):
    run = rig(
        "play",
        "--difficulty",
        level,
        "-D",
        "FAST=1",
        "--seed",
        3,
        *ON_EMULATOR,
        "--json",
        cwd=tmp_path,
    )
    [game] = json.loads(run.stdout)["games"]
    assert (run.returncode, len(game["moves"]), game["findings"]) == (0, 64, [])


@pytest.mark.slow
def test_a_seed_gives_the_same_moves_on_any_bench_and_another_seed_others(tmp_path, calibrated):
    def moves(seed, *options):
        arguments = ("--difficulty", "easy", "-D", "FAST=1", "--seed", seed, "--json", *options)
        return json.loads(rig("play", *arguments, cwd=tmp_path).stdout)["games"][0]["moves"]

    assert moves(7) == moves(7, *ON_EMULATOR) != moves(8, *ON_EMULATOR)


@pytest.mark.slow
def test_a_wrong_move_is_shown_with_the_command_that_repeats_it(tmp_path, calibrated):
    save(published(13), tmp_path / "my [red]game.sna")
    options = ("--snapshot", "my [red]game.sna", "--moves", "g1", "--player", "stop")
    run = rig("play", *options, cwd=tmp_path)
    assert run.returncode == 1
    assert " 1 [.]  .   .   .   .   .   R  (.)" in run.stdout
    assert "(h1) expected, scores 3\n   [a1] seen, scores 2" in run.stdout
    command = shlex.split(re.search("Repeat: (.*)", run.stdout)[1])
    again = rig(*command[1:], "--json", "--out", "again", cwd=tmp_path)
    assert again.stdout == (tmp_path / "again" / "result.json").read_text()
    result = json.loads(again.stdout)

    documented = json.loads(examples("reference/results.md", "json")[0])
    wrong = next(f for f in result["games"][0]["findings"] if f["kind"] == "wrong-move")
    assert (wrong["ply"], wrong["expected"], wrong["seen"]) == (2, ["h1"], "a1")
    assert documented.keys() <= result.keys()
    assert documented["load"].keys() <= result["load"].keys()
    assert documented["games"][0].keys() <= result["games"][0].keys()
    assert documented["games"][0]["findings"][0].keys() <= wrong.keys()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--snapshot missing.sna", "missing.sna"),
        ("--snapshot empty.sna", "empty"),
        ("--snapshot short.sna", "short.sna"),
        ("--snapshot notes.sna", "notes.sna"),
        ("--snapshot good.sna -D FAST=1", "need a source"),
        ("--difficulty hrad", "Did you mean hard?"),
        ("--game inkwars", "inkwar"),
        ("--moves a1,z9", "no cell 'z9'"),
        ("--moves a1,c4,A1", "a1 twice"),
        ("--moves pass", "cannot play pass"),
        ("--games 0", "--games"),
        ("--out caf\udce9", "is not UTF-8"),
        ("--out good.sna", "Cannot write to the folder good.sna"),
        ("--bench virtaul", "Did you mean virtual?"),
    ],
)
def test_bad_input_is_refused_before_the_bench_is_touched(tmp_path, options, message):
    good = save(inkwar(), tmp_path / "good.sna").read_bytes()
    for name, data in {"empty": b"", "short": good[:30_000], "notes": b"Buy milk\n"}.items():
        (tmp_path / f"{name}.sna").write_bytes(data)
    run = rig("play", *options.split(), "--json", cwd=tmp_path)
    assert run.returncode == 2
    assert message in run.stderr
    assert len(run.stderr.splitlines()) <= 2
    assert json.loads(run.stdout)["verdict"] == "error"
    assert not (tmp_path / "captures").exists()


def test_a_mistake_in_the_command_line_is_json_too(tmp_path):
    run = rig("play", "--games", "many", "--json", cwd=tmp_path)
    assert (run.returncode, json.loads(run.stdout)["verdict"]) == (2, "error")
    assert len(run.stderr.splitlines()) <= 2


@pytest.mark.slow
def test_a_terminal_that_lacks_a_character_still_gets_the_verdict(tmp_path):
    save(inkwar(), tmp_path / "\N{SNOWMAN}.sna")
    options = ("--snapshot", "\N{SNOWMAN}.sna", "--player", "stop", *ON_EMULATOR)
    run = rig("play", *options, cwd=tmp_path, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (run.returncode, run.stderr) == (0, "")
    assert "Loaded ?.sna" in run.stdout


@pytest.mark.slow
def test_a_move_on_a_cell_that_the_computer_took_is_a_usage_error(tmp_path):
    run = rig("play", "--moves", "a1,b1", *ON_EMULATOR, cwd=tmp_path)
    assert run.returncode == 2
    assert run.stderr == "rig: --moves cannot play b1 at ply 3: it is not legal after a1 b1.\n"


@pytest.mark.slow
def test_a_person_plays_and_is_told_of_slips(tmp_path):
    options = ("--player", "human", *ON_EMULATOR, "--json")
    run = rig("play", *options, input="A1\nb1\nzz\nd4\nq\n", cwd=tmp_path)
    assert (run.returncode, json.loads(run.stdout)["games"][0]["moves"]) == (
        0,
        ["a1", "b1", "d4", "c1"],
    )
    assert "b1 is not legal" in run.stderr
    assert "no cell 'zz'" in run.stderr


def on_a_terminal(tmp_path, **environment):
    ours, theirs = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm-256color", **environment}
    with running("play", *SHORT, stdout=theirs, cwd=tmp_path, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    return shown.decode()


@pytest.mark.slow
@pytest.mark.parametrize("colour", [True, False])
def test_a_terminal_gets_a_progress_bar_and_a_board_in_colour_unless_it_says_no(
    tmp_path, calibrated, colour
):
    shown = on_a_terminal(tmp_path, **({} if colour else {"NO_COLOR": "1"}))
    assert "%" in shown
    assert " R " in shown
    assert bool(re.search(r"\x1b\[[0-9;]*4[14]m", shown)) == colour


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sent", "status", "cause"),
    [(signal.SIGINT, 130, "interrupted"), (signal.SIGKILL, -9, "crash")],
)
def test_a_run_that_is_stopped_leaves_a_valid_folder(tmp_path, calibrated, sent, status, cause):
    command = ["play", "--games", "50", "--out", "run"]
    with running(*command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        deadline = time.monotonic() + 120
        while not (tmp_path / "run/game-001/ply-006.jpg").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        process.send_signal(sent)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    assert (process.returncode, result["verdict"], result["cause"]) == (status, "error", cause)
    replayed = json.loads(rig("replay", "run", "--json", cwd=tmp_path).stdout)
    assert replayed["verdict"] == "error"
    assert len(replayed["games"][0]["moves"]) >= 6
