"""`rig diff` and `rig compare`."""

import json
import shutil
from dataclasses import replace
from functools import cache
from html import escape

import numpy as np
import pytest

from rig.bench.choice import BenchChoice
from rig.evidence.folder import StepMark
from rig.evidence.settled import SettledScreen
from rig.screen.font import compose
from rig.screen.layers import screen_of
from rig.screen.screen import Colour
from rig.sources import ASM
from rig.spectrum.cells import cells_with
from rig.spectrum.display import PIXEL_BYTES
from rig.suites.diff.diffing import diff_runs
from rig.suites.diff.screens import ScreenChange, compare_screens, steady_in
from rig.suites.diff.steps import StepScreen, line_up
from rig.suites.running import run_suite
from rig.testing.load import LoadRequest, PreparedLoad
from rig.testing.steps.settling import settled_from
from rig.virtual.video import CHAINS
from tests.exploring.programs import source
from tests.support.browser import dom_of
from tests.support.command import rig
from tests.support.docs import ROOT
from tests.support.scripted import COUNTER, HOSTILE
from tests.vision import scenes
from tests.vision.capturing import calibration, capture

pytestmark = pytest.mark.usefixtures("calibrated")
slow = pytest.mark.slow
EXAMPLES = ROOT / "docs" / "examples" / "differences"


def settled(text, attribute=0x38, border=Colour.WHITE):
    return SettledScreen.of(screen_of(compose([text], attribute), border))


def first_change(before, after, **options):
    found = compare_screens("", list(zip(before, after, strict=False)), **options)
    return next((each for each in found if isinstance(each, ScreenChange)), None)


def shown(*texts):
    return [
        StepScreen(StepMark(number=n, said="wait"), settled(text))
        for n, text in enumerate(texts, 1)
    ]


@pytest.mark.parametrize(
    "other", [settled("B"), settled("A", 0x39), settled("A", 0x78), settled("A", border=Colour.RED)]
)
def test_a_pixel_an_ink_bright_and_the_border_all_count(other):
    assert settled("A").differs_from(other)
    assert not (settled("A") | other).differs_from(other)


@pytest.mark.parametrize("video", ["composite", "camera"])
def test_another_kind_of_video_makes_no_difference_but_a_character_does(video):
    display, border = scenes.panels(np.random.default_rng(3))
    chain, reader = CHAINS[video](1), calibration(video).reader()
    one, two, three = (
        SettledScreen.of(reader.read(capture(chain, display, border))) for _ in range(3)
    )
    assert not (one | two | three).differs_from(SettledScreen.of(screen_of(display, border)))
    other = bytes([display[0] ^ 0x3C]) + display[1:]
    assert (one | two | three).differs_from(SettledScreen.of(screen_of(other, border)))


@pytest.mark.parametrize(
    ("before", "after", "step"),
    [
        ("ABC", "ABC", None),
        ("ABC", "AXC", 2),
        ("ABC", "ABX", 3),
        ("ABB", "AAB", None),
        ("AB", "ABX", None),
        ("ABAA", "AAAA", 2),
        ("AAAA", "ABAA", 2),
        ("ABCC", "ACCC", 2),
        ("AB", "BB", 1),
    ],
)
def test_the_first_step_that_differs_is_found_unless_one_run_was_only_later(before, after, step):
    change = first_change(shown(*before), shown(*after))
    assert (change and change.after.step.number) == step


def test_a_screen_that_one_run_of_a_build_saw_in_passing_is_listed_and_is_no_difference():
    pairs = list(zip(shown(*"ABC"), shown(*"ACC"), strict=True))
    [left_out] = compare_screens("", pairs, is_same_test=True)
    assert (left_out.kind, left_out.steps) == ("timing", (2,))


def watched(draw, first_frame=0):
    """The settled screen of 1.2 s of `draw`, which gives each frame's text and attribute."""
    screen = cache(lambda text, attribute: screen_of(compose([text], attribute), Colour.WHITE))
    return settled_from([(n / 50, screen(*draw(first_frame + n))) for n in range(0, 60, 2)])[0]


def flashing(text):
    return lambda frame: (text, 0x07 if frame // 16 % 2 else 0x38)


@pytest.mark.parametrize("first_frame", range(0, 32, 5))
def test_flashing_cells_are_compared_whichever_phase_comes_first(first_frame, tmp_path):
    (tmp_path / "kept.png").write_bytes(watched(flashing("WIN"), first_frame).png())
    kept = SettledScreen.read(tmp_path / "kept.png")
    assert not kept.unsure_cells().any()
    assert not kept.differs_from(watched(flashing("WIN")))
    assert np.argwhere(cells_with(kept.differing(watched(flashing("WON"))))).tolist() == [[0, 1]]
    assert all(kept.differs_from(settled("WIN", attribute)) for attribute in (0x07, 0x38))


def test_a_block_that_passes_at_the_pace_of_flash_is_moving_and_is_listed():
    def screen(frame):
        display = bytearray(compose([""], 0x38))
        display[PIXEL_BYTES + frame // 16] = 0
        return screen_of(bytes(display), Colour.WHITE)

    passing, _ = settled_from([(frame / 50, screen(frame)) for frame in range(0, 60, 2)])
    assert not passing.flashing_cells().any()
    [one] = shown("")
    [left_out] = compare_screens("", [(one, replace(one, settled=passing))])
    assert (left_out.kind, left_out.steps, left_out.cells) == (
        "moving",
        (1,),
        ((0, 2), (0, 3)),
    )


@pytest.mark.parametrize(
    ("before", "after", "pairs"),
    [
        ("wait 1, press Z", "wait 2, press Z", [(1, 1), (2, 2)]),
        (
            "press P, press P, press P",
            "press P, wait 1, press P, press P",
            [(1, 1), (2, 3), (3, 4)],
        ),
        ("wait 1, press A, press B", "press A, press B", [(2, 1), (3, 2)]),
        ("wait 1, press Z", "look, wait 2, hold Z", [(1, 2), (2, 3)]),
    ],
)
def test_the_steps_of_an_edited_script_are_lined_up(before, after, pairs):
    marks = (
        [StepMark(number=n, said=said) for n, said in enumerate(each.split(", "), 1)]
        for each in (before, after)
    )
    assert [(one.number, other.number) for one, other in line_up(*marks)] == pairs


def test_what_differs_between_two_runs_on_one_bench_is_left_out():
    steady = steady_in(shown("TIME 18  A"), shown("TIME 19  A"))
    assert first_change(steady, shown("TIME 21  A")) is None
    assert first_change(steady, shown("TIME 21  B")).difference("").cells == ((0, 9),)


def edited(lab, change):
    """A copy of the first run, with its first case's result changed."""
    second = shutil.copytree(lab / "first", lab / "second")
    result = json.loads((second / "result.json").read_text())
    change(result["cases"])
    (second / "result.json").write_text(json.dumps(result))
    return diff_runs(lab / "first", second, lab / "out")


def slower(cases, **more):
    for case in cases:
        case["run"]["load"].update(seconds=30, **more)


@pytest.mark.parametrize(
    ("change", "kinds", "status"),
    [
        (lambda _: None, [], 0),
        (lambda cases: cases[0].update(verdict="fail"), ["flaky"], 1),
        (lambda cases: cases[0].update(verdict="fail", bench="lab"), ["newly-failing"], 1),
        (lambda cases: cases[0].update(verdict="error"), [], 3),
        (lambda cases: cases[0].update(name="New"), ["removed", "added"], 1),
        (slower, ["load-time"], 1),
        (lambda cases: slower(cases[:1]), [], 0),
        (lambda cases: slower(cases, tries=2), [], 0),
    ],
)
def test_verdicts_and_load_times(lab, change, kinds, status):
    result = edited(lab, change)
    assert ([each.kind for each in result.differences], result.exit_status) == (kinds, status)


def test_the_headline_counts_cases_that_only_one_run_has(lab):
    result = edited(lab, lambda cases: cases[0].update(name="New"))
    assert result.headline() == "2 differences in 3 cases."


def test_a_frame_rate_that_has_moved(lab):
    second = shutil.copytree(lab / "first", lab / "second")
    [events] = second.glob("002-*/events.jsonl")
    lines = [json.loads(line) for line in events.read_text().splitlines()]
    [rate] = [line["rate"] for line in lines if "rate" in line]
    rate["updates_per_s"] /= 2
    # A step that only this run could measure must not hide the others.
    lines.insert(0, {**lines[0], "step": {"number": 1, "said": "record 1"}, "rate": rate})
    events.write_text("".join(json.dumps(line) + "\n" for line in lines))
    result = diff_runs(lab / "first", second, lab / "out")
    [found] = result.differences
    assert [each.steps for each in result.left_out if each.kind == "frame-rate"] == [(1,)]
    assert (found.kind, found.step, found.before) == ("frame-rate", 2, pytest.approx(50, abs=2))


def damaged_copies(run, scratch):
    """Copies of a run's folder, each with one piece of its evidence lost, cut short or spoilt."""
    patterns = ("run.json", "events.jsonl", "screens/*-settled.png", "game-001/screens.jsonl")
    for path in (path for pattern in patterns for path in run.glob(pattern)):
        data, copy = path.read_bytes(), scratch / path.relative_to(run)
        lines = data.splitlines(keepends=True) if path.suffix == ".jsonl" else []
        shutil.copytree(run, scratch, dirs_exist_ok=True)
        for left in (data[:-9], b"?" + data, *(b"".join(lines[:n]) for n in range(len(lines)))):
            copy.write_bytes(left)
            yield scratch
        copy.unlink()
        yield scratch


def test_missing_evidence_is_no_verdict(lab):
    for copy in damaged_copies(run := lab / "first/001-counts", lab / "second"):
        result = diff_runs(run, copy, lab / "out")
        assert (result.exit_status, result.left_out[0].kind) == (3, "evidence")


@pytest.mark.parametrize("run", ["load-run", "suite-before/001-beeps", "inkwar-run"])
def test_so_it_is_in_a_run_that_did_not_count_its_events(run, tmp_path):
    run = ROOT / "tests/stored/format-2" / run
    for copy in damaged_copies(run, tmp_path / "copy"):
        assert diff_runs(copy, run, tmp_path / "out").exit_status == 3


def test_a_real_difference_outweighs_missing_evidence(tmp_path):
    stored = shutil.copytree(ROOT / "tests/stored/format-2", tmp_path / "stored")
    shutil.rmtree(stored / "suite-after/001-beeps")
    result = diff_runs(stored / "suite-before", stored / "suite-after", tmp_path / "out")
    assert (result.exit_status, result.error) == (
        1,
        "1 case had too little evidence to compare: Beeps.",
    )


def test_one_build_does_not_differ_by_what_its_failed_step_happened_to_see(tmp_path):
    run = ROOT / "tests/stored/format-2/suite-after/001-beeps"
    copy = shutil.copytree(run, tmp_path / "copy")
    (copy / "screens/008-settled.png").write_bytes(settled("MOVED").png())
    result = diff_runs(run, copy, tmp_path / "out")
    assert (result.verdict, result.left_out[0].kind, result.left_out[0].steps) == (
        "pass",
        "timing",
        (4,),
    )


def test_what_was_left_out_is_said_in_every_form(tmp_path):
    run = ROOT / "tests/stored/format-2/pytest-run"
    printed = rig("diff", run, run, "--out", tmp_path, cwd=tmp_path).stdout
    written = (
        (tmp_path / name).read_text() for name in ("report.html", "summary.md", "result.json")
    )
    assert all("of a Python test" in text for text in (printed, *written))


BLINKER = (
    "ld a,2 | call 0x1601 | more: ld a,22 | rst 16 | xor a | rst 16 | xor a | rst 16"
    " | ld a,(23672) | and 8 | ld a,32 | jr z,shown | ld a,'{}' | shown: rst 16 | halt | jr more"
    " | defb {}"
)


@pytest.mark.parametrize(("letter", "status"), [("A", 0), ("B", 3)])
def test_two_builds_that_blink_another_letter_are_not_called_alike(tmp_path, letter, status):
    for name, statements in (("a", BLINKER.format("A", 0)), ("b", BLINKER.format(letter, 1))):
        request = LoadRequest(source(tmp_path, statements, name), wait_s=0)
        PreparedLoad(request, BenchChoice("emulator")).run(tmp_path / name, print)
    result = diff_runs(tmp_path / "a", tmp_path / "b", tmp_path / "out")
    assert result.exit_status == status
    doubted = [each.cells for each in result.left_out if each.kind == "movement"]
    assert doubted == ([((0, 0),)] if status else [])


def test_a_verdict_that_changed_with_a_file_of_symbols_is_not_flaky(tmp_path):
    source(tmp_path, "ld a,3 | ld (0x9000),a")
    case = "{program: program.asm, symbols: n.sym, steps: [wait: 1, peek: {where: n, equals: 3}]}"
    (suite := tmp_path / "suite.yaml").write_text(f"format: 2\ncases: [{case}]")
    for name, address in (("a", "9000H"), ("b", "9001H")):
        (tmp_path / "n.sym").write_text(f"n EQU 0{address}\n")
        run_suite(suite, ["emulator"], BenchChoice(), tmp_path / name)
    found = diff_runs(tmp_path / "a", tmp_path / "b", tmp_path / "out").differences
    assert [each.kind for each in found] == ["newly-failing"]


@slow
def test_two_programs_that_differ_only_in_what_flashes(tmp_path):
    for name, printed in {"a": 'FLASH 1;"WIN"', "b": 'FLASH 1;"WON"', "c": '"WIN"'}.items():
        (tmp_path / f"{name}.bas").write_text(f"10 PRINT {printed}\n20 GO TO 20")
        rig("load", f"{name}.bas", "--bench", "virtual", "--out", name, cwd=tmp_path)
    [text], [flash] = (
        diff_runs(tmp_path / "a", tmp_path / n, tmp_path / "out").differences for n in "bc"
    )
    assert text.cells == ((0, 1),)
    assert "Only the first run has FLASH in 3 cells." in flash.message


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (("first", "goldens"), "not a run folder"),
        (("first", "first/001-counts"), "a whole suite"),
        (("first", "first", "--out", "first"), "one of the two runs"),
    ],
)
def test_what_cannot_be_compared_is_refused(lab, words, says):
    run = rig("diff", *words, cwd=lab)
    assert (run.returncode, says in run.stderr) == (2, True)


@slow
@pytest.mark.needs("chromium")
def test_one_changed_character_is_found_and_shown(lab):
    (lab / "counter.asm").write_text(COUNTER.read_text().replace('equ "O"', 'equ "Q"'))
    rig("regress", "suite.yaml", "--video", "composite", "--out", "second", cwd=lab)
    run = rig("diff", "first", "second", "--out", "out", "--json", cwd=lab)
    found = [(d["kind"], d.get("step"), d["cells"]) for d in json.loads(run.stdout)["differences"]]
    assert (run.returncode, found[0][0]) == (1, "newly-failing")
    assert ("screen", 1, [[0, 1]]) in found
    assert "Step 4" in (lab / "out/summary.md").read_text()
    run = rig("diff", "first", "first", "--out", "same", cwd=lab)
    assert (run.returncode, "No difference in 2 cases." in run.stdout) == (0, True)
    rig("regress", "suite.yaml", "-k", "img", "--bench", "emulator", "--out", "third", cwd=lab)
    rig("diff", "first", "third", "--out", "out", cwd=lab)
    dom = dom_of(lab / "out/report.html", lab)
    assert escape(HOSTILE, quote=False) in dom
    assert dom.count('<img src="data:image/png') == dom.count("<img") == 3


def test_two_runs_of_release_0_1_are_compared(tmp_path):
    run = next((ROOT / "tests" / "stored" / "format-1").glob("**/run.json")).parent
    assert diff_runs(run, run, tmp_path).differences == ()


@slow
@pytest.mark.parametrize(
    ("program", "works", "breaks", "cell"),
    [
        ("keyboard.asm", "virtual", "issue-2", [0, 0]),
        ("floating-bus.asm", "virtual", "quiet-bus", [0, 0]),
        ("joystick.asm", "joystick", "virtual", [1, 0]),
    ],
)
def test_each_example_is_caught_on_its_bench(tmp_path, program, works, breaks, cell):
    benches = ("--bench", works, "--bench", breaks)
    run = rig(
        "compare", program, *benches, "--wait", "0.1", "--out", tmp_path, "--json", cwd=EXAMPLES
    )
    [found] = json.loads(run.stdout)["differences"]
    assert (run.returncode, found["cells"][0]) == (1, cell)


@slow
def test_a_program_that_moves_is_the_same_on_two_benches(tmp_path):
    benches = ("--bench", "virtual", "--bench", "virtual-next")
    run = rig("compare", COUNTER, *benches, "--keys", "P", "--wait", "0.1", cwd=tmp_path)
    assert (run.returncode, "No difference" in run.stdout) == (0, True)


@slow
def test_a_game_is_compared_by_the_programs_moves_and_pace_and_not_by_the_rigs(tmp_path):
    def kinds(name, *options):
        run = rig("play", "--player", "nearest", "--seed", 1, "--out", name, *options, cwd=tmp_path)
        assert run.returncode == 0
        found = diff_runs(tmp_path / "first", tmp_path / name, tmp_path / "out").differences
        return [each.kind for each in found]

    assert kinds("first") == kinds("careful", "--careful", "--video", "clean") == []
    assert kinds("centre", "--profile", "centre", "--bench", "emulator") == ["moves"]
    shutil.copytree(ASM, tmp_path / "asm")
    effects = tmp_path / "asm/inkwar/effects.asm"
    effects.write_text(effects.read_text().replace("equ 25", "equ 40"))
    assert kinds("slow", "--snapshot", "asm/inkwar/main.asm") == ["pace"]
