import errno
import hashlib
import json
import shutil
from pathlib import Path

import cv2
import pytest

from rig.boardgames.play import play
from rig.boardgames.replay import replay
from rig.boardgames.report.game_folder import GamesFolder
from rig.boardgames.report.terminal import Audience
from rig.boardgames.request import PlayRequest
from rig.drivers.keyboard import Stroke
from rig.errors import UsageError
from rig.evidence import disk
from rig.evidence.claiming import claim_folder
from rig.spectrum.keys import Key
from rig.vision.uncalibrated.picture import read_any_picture
from tests.support.benches import virtual_bench
from tests.support.playing import FAST, played


@pytest.fixture
def copy(failed, tmp_path):
    return Path(shutil.copytree(failed.folder, tmp_path / "copy"))


def test_it_says_what_was_run(failed):
    folder = GamesFolder(Path(failed.folder))
    run = folder.run()
    assert run.sha256 == hashlib.sha256(Path(run.request["snapshot"]).read_bytes()).hexdigest()
    assert {"python", "spectrum-rig", "skoolkit"} <= run.versions.keys()
    assert run.config["machine"] == "128k"
    lines = [
        line.split(maxsplit=2) for line in (folder.path / "journal.log").read_text().splitlines()
    ]
    assert {"keys", "adapter>", "adapter<", "link>", "link<"} <= {line[1] for line in lines}
    assert [float(line[0]) for line in lines] == sorted(float(line[0]) for line in lines)


def test_each_finding_has_the_very_frame_that_was_judged_and_its_neighbours(failed):
    game = GamesFolder(Path(failed.folder)).game(1)
    observations = [observation for observation, _ in game.judgements()][1:]
    finding = failed.failures()[0][1]
    frames = game.frames(finding.observation)
    screen = read_any_picture(cv2.imread(str(frames / "judged.png"))).screen
    assert screen.paper == observations[finding.observation].screen.paper
    assert {"before.png", "after.png"} <= {path.name for path in frames.iterdir()}


def test_a_replay_gives_the_same_result(failed):
    assert replay(Path(failed.folder)) == failed


def test_a_replay_judges_the_screens_and_does_not_copy_the_result(copy):
    screens = copy / "game-001" / "screens.jsonl"
    screens.write_text(screens.read_text().replace("P1:02", "P1:07"))
    result = replay(copy)
    assert "score" in [finding.kind for _, finding in result.findings()]
    assert "differs from the recorded result" in result.notes[0]


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("result.json", lambda text: text[:100], "result.json is damaged"),
        ("result.json", lambda text: text.replace('"format":1', '"format":2'), "Upgrade"),
        ("game-001/screens.jsonl", lambda text: text[:-20], "cannot be judged again"),
        ("game-001/screens.jsonl", lambda text: text.replace("    P1", "P1"), "is damaged"),
        (
            "game-001/screens.jsonl",
            lambda text: text.replace('"move":"g1"', '"move":"z9"'),
            "is damaged",
        ),
        ("game-001/screens.jsonl", lambda text: "", "is damaged"),
    ],
)
def test_a_damaged_folder_is_refused(copy, file, change, message):
    (copy / file).write_text(change((copy / file).read_text()))
    with pytest.raises(UsageError, match=message):
        replay(copy)


def test_running_again_in_a_folder_loses_nothing(copy):
    before = {path.relative_to(copy) for path in copy.rglob("*")}
    (copy / "notes.txt").write_text("mine")
    claim_folder(copy, "inkwar", ["result.json"]).release()
    assert {path.name for path in copy.iterdir()} == {"notes.txt", "earlier"}
    assert {path.relative_to(copy / "earlier") for path in (copy / "earlier").rglob("*")} == before


@pytest.mark.slow
@pytest.mark.parametrize(("room_bytes", "has_screens"), [(300_000, False), (450_000, True)])
def test_a_disk_that_fills_costs_evidence_and_not_the_verdict(
    tmp_path, monkeypatch, room_bytes, has_screens
):
    real_open = Path.open

    class Cramped:
        """Writes what fits, and then fails, as a full disk does."""

        def __init__(self, file):
            self._file = file

        def __getattr__(self, name):
            return getattr(self._file, name)

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self._file.close()

        def write(self, data):
            left = room_bytes - sum(map(size_of, (tmp_path / "run").rglob("*.*")))
            self._file.write(data[: max(left, 0)])
            self._file.flush()
            if left < len(data):
                raise OSError(errno.ENOSPC, "No space left on device")
            return len(data)

    def cramped_open(path, mode="r", *arguments, **options):
        file = real_open(path, mode, *arguments, **options)
        return Cramped(file) if mode in ("wb", "ab") and tmp_path in path.parents else file

    monkeypatch.setattr(disk.Path, "open", cramped_open)
    result = played(tmp_path, defines=FAST)
    assert (result.verdict, len(result.games[0].moves)) == ("pass", 64)
    assert result.notes == ("The run folder is incomplete: No space left on device.",)
    assert GamesFolder(tmp_path / "run").result() == result
    logs = {path.name: path.read_text() for path in (tmp_path / "run").rglob("*.jsonl")}
    assert bool(logs.get("screens.jsonl")) == has_screens
    assert all(json.loads(line) for text in logs.values() for line in text.splitlines())
    assert not list((tmp_path / "run").rglob(".*"))


def size_of(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def a_key_is_down(machine):
    every_half_row = 0
    return machine.ula.read(every_half_row << 8) & 0x1F != 0x1F


@pytest.mark.slow
def test_ctrl_c_lets_go_of_the_keys(tmp_path):
    with virtual_bench() as rigged:

        class Interrupting(Audience):
            def game_moved_on(self, judge):
                rigged.bench.press([Stroke((Key.Q,), hold_ms=2000)])
                rigged.bench.clock.sleep(0.1)
                assert a_key_is_down(rigged.far.machine)
                raise KeyboardInterrupt

        result = play(rigged.bench, PlayRequest(), tmp_path, Interrupting())
        rigged.bench.clock.sleep(0.05)
        assert not a_key_is_down(rigged.far.machine)
    assert (result.exit_status, len(result.games[0].moves)) == (130, 1)
