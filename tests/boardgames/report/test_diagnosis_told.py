"""The diagnosis leads wherever a run is told, and the tie-breaks come last."""

import io
import json
import re
from pathlib import Path

import pytest
from rich.console import Console

from rig.boardgames.replay import replay
from rig.boardgames.report.terminal import print_summary
from tests.support.playing import played
from tests.support.published import published


@pytest.fixture(scope="module")
def result(tmp_path_factory, emulator):
    moves = ("h8", "a2", "c6", "a8", "c7", "g1", "h5", "h7", "b7", "f2")
    folder = tmp_path_factory.mktemp("run")
    return played(folder, published(13), bench=emulator, moves=moves, player="stop")


def printed(result):
    console = Console(file=io.StringIO(), soft_wrap=True)
    print_summary(console, result)
    return console.file.getvalue()


@pytest.mark.parametrize(
    "told",
    [printed, lambda r: r.explanation(), lambda r: Path(r.folder, "report.html").read_text()],
    ids=["terminal", "pytest", "report"],
)
def test_the_order_of_telling(result, told):
    marks = re.findall("side columns first|a5 scores 2|only the tie-break", told(result))
    assert marks[:3] == ["side columns first", "a5 scores 2", "only the tie-break"]


def test_a_replay_finds_the_same(result):
    assert replay(Path(result.folder)).diagnosis == result.diagnosis


def test_the_key_is_null_where_nothing_fits_and_absent_where_nothing_is_wrong(result):
    unexplained = result.model_copy(update={"diagnosis": None})
    assert json.loads(unexplained.to_json())["diagnosis"] is None
    assert "No simple rule explains" in printed(unexplained)
    assert "diagnosis" not in json.loads(unexplained.model_copy(update={"games": ()}).to_json())
