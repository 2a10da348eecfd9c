"""Scripted cases: how they are checked, run, sent to workers and shortened."""

import json
import subprocess
import sys

import pytest
import yaml

from rig.bench.config import Config
from rig.errors import UsageError
from rig.suites.cases import Selection, read_cases
from rig.suites.scripts import ScriptEntry
from tests.support.command import rig
from tests.support.docs import examples
from tests.support.scripted import COUNTER, SUITE

pytestmark = pytest.mark.usefixtures("calibrated")
slow = pytest.mark.slow
ON_EMULATOR = ("--bench", "emulator")
VIRTUAL = Config().bench("virtual")[1]


def suite_of(folder, steps, keys=""):
    lines = "".join(f"      - {step}\n" for step in steps)
    head = f"format: 2\ncases:\n  - program: {COUNTER}\n    name: one\n{keys}    steps:\n"
    (path := folder / "one.yaml").write_text(head + lines)
    return path


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("pres: P", "Did you mean press"),
        ("press: PP", "PP"),
        ("press: JOY_FIRE", "joystick"),
        ("{press: P, wait: 1}", "one call"),
        ("{wait_for: GO, timeout_s: 1}", "`wait_for: {text: ..., timeout_s: ...}`"),
        ("wait: soon", "a number"),
        ("wait: -1", "0 or more"),
        ("wait_for", "Add the key `text`"),
        ("hold: P", "how long"),
        ("hold: {keys: P, steps: [load]}", "while keys are held"),
        ("hold: {keys: P, steps: [use_font: lost.ch8]}", "lost.ch8"),
        ("type: caf\u00e9", "\u00e9"),
        ("expect_screen: lost.png", "with --update to make it"),
        ("expect_screen: one.yaml", ".scr or .png"),
        ("expect_screen: {file: a.png, ignore: [30, 0, 1, 1]}", "Cannot ignore"),
        ("load: {pokes: {lives: 9}}", "lives"),
        ("load: {pokes: {40000: many}}", "a number"),
        ("listen: 1", "what is to be heard"),
        ("record: {seconds: 1, updates_per_s: 60}", "50 or less"),
        ("play_tape", "no tape"),
    ],
)
def test_a_mistake_in_a_step_names_its_line(tmp_path, step, words):
    with pytest.raises(UsageError, match=rf"one\.yaml:7: .*{words}"):
        read_cases(suite_of(tmp_path, ["wait: 1", step]), benches=[VIRTUAL])


@pytest.mark.parametrize(
    ("key", "words"),
    [
        ("fonts: lost.ch8", "lost.ch8"),
        ("levels: hard", "levels"),
        ("pokes: {99999: 1}", "99999|1869F"),
    ],
)
def test_a_mistake_in_a_case_names_its_line(tmp_path, key, words):
    with pytest.raises(UsageError, match=rf"one\.yaml:5: .*({words})"):
        read_cases(suite_of(tmp_path, ["wait: 1"], f"    {key}\n"))


def test_steps_need_format_2(tmp_path):
    path = suite_of(tmp_path, ["wait: 1"])
    path.write_text(path.read_text().replace("format: 2", "format: 1"))
    with pytest.raises(UsageError, match=r"one\.yaml:1: .*`format: 2`"):
        read_cases(path)


@pytest.mark.parametrize("text", [SUITE, examples("test-a-program.md", "yaml")[0]])
def test_a_case_is_the_same_once_written_again(text):
    for case in yaml.load(text, yaml.BaseLoader)["cases"]:
        request = ScriptEntry.model_validate(case)
        assert ScriptEntry.model_validate(json.loads(json.dumps(request.written()))) == request


def test_cases_are_picked_by_name_and_given_another_build(tmp_path):
    (path := tmp_path / "suite.yaml").write_text(
        "format: 2\ncases: [{name: Title, program: a.sna, steps: [wait: 1]}, "
        "{name: End, program: b.sna, steps: [wait: 1]}]"
    )
    [case] = read_cases(path, selection=Selection("tIt", COUNTER))
    assert (case.name, case.job.program.name) == ("Title", COUNTER.name)
    with pytest.raises(UsageError, match=r"both a\.sna and b\.sna"):
        read_cases(path, selection=Selection("", COUNTER))
    with pytest.raises(UsageError, match="leaves none"):
        read_cases(path, selection=Selection("middle"))


@slow
def test_a_failure_names_its_step_and_clears_the_bench(lab):
    (lab / "counter.asm").write_text(COUNTER.read_text().replace('equ "O"', 'equ "A"'))
    run = rig("regress", "suite.yaml", "-k", "counts", "--out", "second", "--json", cwd=lab)
    [case] = json.loads(run.stdout)["cases"]
    assert (run.returncode, case["run"]["failed_step"]) == (1, 4)
    assert case["run"]["failure"].startswith("Step 4, expect_screen goldens/two.png: Waited 1 s")
    assert "(0, 1). If it should, run with --update." in case["run"]["failure"]
    assert case["run"]["command"].startswith("rig regress suite.yaml -k Counts")
    assert '"kind":"check"' in (lab / "second/001-counts/events.jsonl").read_text()
    header = (lab / "second/001-counts/report.html").read_text().rpartition("</header>")[0]
    assert "Counts</h1>" in header
    assert "difference.png" in header


@slow
@pytest.mark.parametrize(
    ("step", "says"),
    [
        ("listen: {seconds: 1, press: B, notes: [262], silent: false}", None),
        ("listen: {seconds: 1, press: B, notes: [280]}", "It should play 280 Hz. Heard 265 Hz"),
        ("record: {seconds: 1, updates_per_s: 25}", "times a second, not 25."),
    ],
)
def test_sound_and_rate_are_checked(tmp_path, step, says):
    suite = suite_of(tmp_path, ["wait_for: UNTER", step])
    run = rig("regress", suite, *ON_EMULATOR, cwd=tmp_path)
    assert run.returncode == bool(says), run.stdout + run.stderr
    assert (says or "1 passed") in run.stdout


CYCLING = """\
        org 0x8000
start:  halt
        ld hl,0x5800
        ld a,(hl)
        add a,8
        and 0x38
        ld (hl),a
        jr start
"""
"""Gives a cell another colour in every frame. The counter's changes are too small for composite."""


@slow
def test_slow_video_blames_no_program_and_stops_only_a_step_that_expects_a_rate(tmp_path):
    (tmp_path / "cycling.asm").write_text(CYCLING)
    expecting = {"seconds": 0.5, "updates_per_s": 50}
    (tmp_path / "still.asm").write_text(" org 0x8000\n jr $")
    programs = ("cycling.asm", str(COUNTER), "still.asm")
    records = [("cycling.asm", 0.5), *((program, expecting) for program in programs)]
    cases = [
        {"name": f"Case {n}", "program": program, "settle_s": 0, "steps": [{"record": record}]}
        for n, (program, record) in enumerate(records)
    ]
    (tmp_path / "suite.yaml").write_text(json.dumps({"format": 2, "cases": cases}))
    run = rig("regress", "suite.yaml", "--video", "composite", "--json", cwd=tmp_path)
    measured, bold, faint, unseen = (case["run"] for case in json.loads(run.stdout)["cases"])
    assert (run.returncode, measured["verdict"]) == (2, "pass")
    assert measured["notes"][0].startswith("Step 1, record 0.5: No rate was measured.")
    assert bold["error"].startswith("Step 1, record 0.5: The picture changed in every frame")
    assert faint["error"].startswith("Step 1, record 0.5: The picture changed in most frames")
    assert unseen["error"].startswith("Step 1, record 0.5: The video has 25 frames a second")


@slow
def test_a_worker_is_sent_the_files_and_sends_back_the_goldens(lab):
    golden = (lab / "goldens/two.png").read_bytes()
    far = ("--bench", f"virtual@popen//chdir={lab.parent}", "-k", "counts")
    assert rig("regress", "suite.yaml", *far, "--out", "a", cwd=lab).returncode == 0
    assert list(lab.glob("a/001-counts/screens/*-settled.png"))
    (lab / "goldens/two.png").unlink()
    assert rig("regress", "suite.yaml", *far, "--update", "--out", "b", cwd=lab).returncode == 0
    assert (lab / "goldens/two.png").read_bytes()[:24] == golden[:24]


@slow
def test_a_failing_script_is_shortened_to_the_steps_that_matter(tmp_path):
    steps = ["wait_for: UNTER", "press: X", "press: P", "press: Z", "wait: 0.1"]
    steps += ["wait_for: {text: SCORE 9, timeout_s: 0.6}", "press: P"]
    suite = suite_of(tmp_path, steps, "    ignore: [0, 31, 1, 1]\n    settle_s: 0.1\n")
    assert rig("regress", suite, *ON_EMULATOR, "--out", "run", cwd=tmp_path).returncode == 1
    run = rig("shrink", "run/001-one", "--add-to", "more/kept.yaml", "--json", cwd=tmp_path)
    assert json.loads(run.stdout)["kept"] == [3, 6]
    [case] = read_cases(tmp_path / "more/kept.yaml")
    assert list(map(str, case.entry.steps)) == ["press P", "wait_for SCORE 9"]


@slow
def test_shrinking_goes_on_past_steps_that_cannot_tell_alone(tmp_path):
    listing = '10 PRINT "MENU": PAUSE 0: CLS : PAUSE 0: PRINT "MENU 2"\n20 GO TO 20\n'
    (tmp_path / "a.bas").write_text(listing)
    back = {"keys": "B", "until": "MENU", "timeout_s": 0.5}
    steps = [{"press": "A"}, {"press": back}, {"wait_for": {"text": "GAME", "timeout_s": 0.1}}]
    suite = {"format": 2, "cases": [{"name": "one", "program": "a.bas", "steps": steps}]}
    (tmp_path / "a.yaml").write_text(yaml.safe_dump(suite))
    assert rig("regress", "a.yaml", *ON_EMULATOR, "--out", "run", cwd=tmp_path).returncode == 1
    run = rig("shrink", "run/001-one", "--json", cwd=tmp_path)
    assert json.loads(run.stdout)["kept"] == [1, 2, 3]


@slow
def test_shrinking_keeps_a_program_that_is_not_the_first_to_be_loaded(tmp_path):
    steps = ["start_basic", "load", "wait_for: {text: SCORE 9, timeout_s: 0.1}"]
    suite = suite_of(tmp_path, steps, "    settle_s: 0\n")
    assert rig("regress", suite, *ON_EMULATOR, "--out", "run", cwd=tmp_path).returncode == 1
    run = rig("shrink", "run/001-one", "--tries", "1", "--json", cwd=tmp_path)
    assert json.loads(run.stdout)["case"]["program"] == str(COUNTER)


def test_a_change_of_a_later_program_is_a_change_of_the_case(tmp_path):
    suite, digests = suite_of(tmp_path, ["look", "load: b.bas"]), []
    for text in ("ONE", "TWO"):
        (tmp_path / "b.bas").write_text(f'10 PRINT "{text}"\n')
        digests.append(read_cases(suite)[0].job.digests())
    assert digests[0]["b.bas"] != digests[1]["b.bas"]


@slow
@pytest.mark.needs("git")
def test_git_bisect_skips_a_commit_that_does_not_assemble(tmp_path):
    def git(*words):
        who = ("-c", "user.name=Test", "-c", "user.email=test@example.org")
        done = subprocess.run(
            ["git", *who, *words], cwd=repo, capture_output=True, text=True, check=True
        )
        return done.stdout.strip()

    (repo := tmp_path / "game").mkdir()
    suite = suite_of(tmp_path, ["wait_for: {text: COUNTER, timeout_s: 1}"], "    settle_s: 0\n")
    good = COUNTER.read_text()
    bad, commits = good.replace('equ "O"', 'equ "A"'), []
    git("init", "-q")
    for number, text in enumerate(
        [good, good + " nonsense\n", good + " nonsense\n", good, bad, bad]
    ):
        (repo / "game.asm").write_text(f"; {number}\n{text}")
        git("add", "game.asm")
        git("commit", "-qm", str(number))
        commits.append(git("rev-parse", "HEAD"))
    git("bisect", "start", commits[-1], commits[0])
    command = (sys.executable, "-m", "rig", "regress", suite, "--program", "game.asm", "--bisect")
    assert f"{commits[4]} is the first bad commit" in git(
        "bisect", "run", *command, *ON_EMULATOR, "--out", tmp_path / "run"
    )
    assert "skip" in git("bisect", "log")
    result = json.loads((tmp_path / "run/result.json").read_text())
    assert any(commit.startswith(result["cases"][0]["commit"]) for commit in commits)
    assert result["cases"][0]["commit"] in (tmp_path / "run/index.html").read_text()


@pytest.mark.parametrize("command", [("play", "--snapshot", "lost.sna"), ("regress", "lost.yaml")])
def test_bisect_turns_no_verdict_into_a_skip(tmp_path, command):
    assert [rig(*command, *more, cwd=tmp_path).returncode for more in ((), ["--bisect"])] == [
        2,
        125,
    ]


BRIEF = """\
10 PRINT "TITLE": PAUSE 0
20 CLS: PRINT "GET READY": PAUSE 20: CLS: PRINT "GO!": PAUSE 15
30 CLS: GO TO 10
"""
QUICK_LINES = """\
5 PRINT "TITLE": PAUSE 0: CLS
10 FOR i=1 TO 40: POKE 23692,255: PRINT "test ";i;" FAILED" AND i=2: NEXT i: PRINT "DONE"
20 GO TO 20
"""


@slow
@pytest.mark.parametrize(
    ("listing", "steps", "says"),
    [
        (BRIEF, "wait_for: GET READY, wait_for: {text: GO!, timeout_s: 0.1}", "1 passed"),
        (QUICK_LINES, "transcript: {until: DONE, without: FAILED}", "It printed 'FAILED'"),
        (QUICK_LINES, "wait_for: {text: TITLE, timeout_s: 0.1}", "Waited 0.1 s for 'TITLE'"),
    ],
    ids=["brief texts", "a transcript's start", "nothing from before the key"],
)
def test_settling_hides_nothing_from_the_next_step(tmp_path, listing, steps, says):
    (tmp_path / "game.bas").write_text(listing)
    (tmp_path / "suite.yaml").write_text(
        f"format: 2\ncases:\n- program: game.bas\n  steps: [wait_for: TITLE, press: SPACE, {steps}]"
    )
    run = rig("regress", "suite.yaml", "--bench=virtual-next", "--video=clean", cwd=tmp_path)
    assert says in run.stdout
