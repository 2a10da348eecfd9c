"""`rig explore`, and the cases that it adds."""

import json

import pytest

from tests.exploring.programs import animated, source
from tests.support.command import rig

STICK = "more: halt | in a,(31) | {} | and 16 | ld (0x5800),a | jr more"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "faulty", "mended", "benches"),
    [
        ("reset", "call await_q | jp 0", "call await_q", ["emulator"]),
        ("reset", "call await_q | rst 8 | defb 10", "call await_q", ["emulator"]),
        ("hang", "call await_q | jr $", "call await_q", ["emulator", "virtual"]),
        (
            "hang",
            f"{animated()} | call await_q | jr $",
            f"{animated()} | call await_q",
            ["emulator"],
        ),
        ("depends-on", STICK.format("nop"), STICK.format("cp 32 | jr c,$+3 | xor a"), ["emulator"]),
    ],
)
def test_a_case_fails_until_its_fault_is_mended(
    tmp_path, calibrated, kind, faulty, mended, benches
):
    program = source(tmp_path, faulty)
    options = "--seconds", 12, "--seed", 0, "--add-to", "s.yaml", "--json"
    done = rig("explore", program, *options, cwd=tmp_path)
    result = json.loads(done.stdout)
    [finding] = result["findings"]
    assert (done.returncode, finding["kind"], finding["case_fails"]) == (1, kind, True)
    assert [key for key, _, _ in finding["presses"]] == ([] if kind == "depends-on" else ["Q"])
    page = (tmp_path / result["folder"] / "report.html").read_text()
    assert 'aria-label="The film of finding 1"' in page
    for statements, status in ((faulty, 1), (mended, 0)):
        source(tmp_path, statements)
        for bench in benches:
            done = rig("regress", "s.yaml", "--bench", bench, cwd=tmp_path)
            assert done.returncode == status, done.stdout


@pytest.mark.slow
def test_no_findings_is_not_called_correct(tmp_path):
    done = rig("explore", source(tmp_path, "nop"), "--seconds", 10, "--seed", 7, cwd=tmp_path)
    assert done.returncode == 0
    assert "% Playing: 9 instructions, 1 screen" in done.stdout
    assert "No findings. That does not mean that the program is correct." in done.stdout
    assert "--seconds 10 --seed 7" in done.stdout


@pytest.mark.slow
def test_a_doubt_gives_no_verdict(tmp_path):
    program = source(tmp_path, "call await_q | spin: halt | ld hl,0x4100 | inc (hl) | jr spin")
    done = rig("explore", program, "--seconds", 20, "--seed", 0, cwd=tmp_path)
    assert done.returncode == 3
    assert "No findings, but it may have hung in 1 place." in done.stdout


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--bench", "virtual"], "is not the rig's own emulator"),
        (["--seconds", "nan"], "--seconds"),
        (["--presses", "none.presses"], "none.presses"),
        (["--add-to", "program.asm"], "program.asm"),
    ],
)
def test_a_mistake_is_refused_before_any_play(tmp_path, options, said):
    done = rig("explore", source(tmp_path, "nop"), *options, cwd=tmp_path)
    assert done.returncode == 2
    assert said in done.stderr
    assert not (tmp_path / "captures").exists()
