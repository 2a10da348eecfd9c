import re

import pytest

from rig.boardgames.inkwar.game import InkWar
from rig.errors import UsageError
from rig.programs.build import build_program
from tests.support.docs import examples
from tests.support.mutants import Edit, Mutant
from tests.support.playing import FAST, gist, played

OPENING = {"moves": ("d4", "a1", "h8"), "player": "stop", "difficulty": "two-player"}


def edited(tmp_path, *edits):
    first, *others = (Edit(*edit) for edit in edits)
    main = Mutant("mine", "", "", first).write_sources(tmp_path)
    for edit in others:
        path = main.with_name(edit.file)
        path.write_text(edit.apply(path.read_text()))
    return build_program(main, FAST)


@pytest.fixture
def mine(tmp_path):
    """The build that the manual's example describes."""
    return edited(
        tmp_path,
        ("display.asm", "BOARD_ROW: equ 8", "BOARD_ROW: equ 9"),
        ("display.asm", "BOARD_COLUMN: equ 12", "BOARD_COLUMN: equ 4"),
        ("display.asm", "PAPER*CYAN", "PAPER*GREEN"),
        ("display.asm", "PAPER*YELLOW", "PAPER*MAGENTA"),
        ("play.asm", '"QAOP "', '"WSOP "'),
    )


def test_a_moved_and_recoloured_build_needs_only_the_manuals_profile(tmp_path, mine):
    _, text = examples("check-inkwar.md", "yaml")
    profile = tmp_path / "mine.yaml"
    profile.write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    result = played(tmp_path, mine, profile=str(profile), **OPENING)
    assert (result.verdict, gist(result), result.games[0].moves) == ("pass", [], OPENING["moves"])


@pytest.mark.slow
def test_a_title_that_fits_no_profile_is_shown_as_it_was_read(tmp_path):
    texts = [("1 - TWO PLAYER", "1 DUEL"), ("KEYS: Q A O P SPACE", "BY <ME>")]
    program = edited(tmp_path, *(("title.asm", *pair) for pair in texts))
    result = played(tmp_path, program)
    assert result.exit_status == 2
    assert "fits no profile" in result.error
    assert "row 12, column  9: 1 DUEL" in result.error


@pytest.mark.slow
def test_a_title_in_a_font_of_its_own_is_not_called_a_hang(tmp_path):
    font = ("../lib/screen.asm", "de,ROM_FONT", "de,0x1000")
    result = played(tmp_path, edited(tmp_path, font), profile="course")
    assert (result.exit_status, gist(result)) == (2, [])
    assert "row 12, column  9: \ufffd" in result.error


@pytest.mark.slow
@pytest.mark.parametrize(
    "edit", [("../lib/screen.asm", "de,ROM_FONT", "de,0x1000"), ("main.asm", "call title", "nop")]
)
def test_our_own_build_is_known_by_its_wording_and_owes_its_menu(tmp_path, edit):
    result = played(tmp_path, edited(tmp_path, edit))
    assert (result.exit_status, result.profile, gist(result)) == (
        1,
        "own",
        [("display", "error", 0)],
    )
    assert "not the game's menu" in result.gist()


@pytest.mark.slow
def test_a_program_that_draws_nothing_has_hung(tmp_path):
    (source := tmp_path / "idle.asm").write_text(" org 0x8000\n jr $")
    assert [kind for kind, _, _ in gist(played(tmp_path, snapshot=source))] == ["hang"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bord: {row: 1}", "Did you mean board?"),
        ("board: {row: 17}", "board.row"),
        ("colours: {empty: bright gren}", "Did you mean bright green?"),
        ("colours: {empty: bright red}", "Two of empty, red, blue and cursor are bright red"),
        ("keys: {up: A}", "must all differ"),
        ("turn: {text: TURN, row: 4, column: 30}", "would run off the right"),
        ("format: 2", "format"),
    ],
)
def test_a_mistake_names_the_file_and_the_cure(tmp_path, text, message):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(UsageError, match=f"mine.yaml.*{re.escape(message)}"):
        InkWar().views(str(path))


def test_keys_and_colours_may_be_swapped_with_ones_that_the_file_also_changes(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("keys: {up: A, down: Z}\nvariants: [Diagonals]")
    profile = InkWar().views(str(path))[0].profile
    assert (profile.keys.up, profile.keys.left, profile.variants) == ("A", "O", ("diagonals",))


def test_variants_and_levels_choose_the_build():
    assert InkWar().defines("hard", None) == {}
    assert InkWar().defines("expert", "centre") == {"CENTRE": 1, "FIVE_LEVELS": 1}


NO_LABELS = [
    ("display.asm", "ld hl,turn_text|call print_texts", "nop"),
    ("display.asm", "draw_scores:", "draw_scores:|ret"),
    ("display.asm", "colour_turn:", "colour_turn:|ret"),
]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edits", "profile"), [([], "menu: []"), (NO_LABELS, "menu: []\nscores:\nturn:")]
)
def test_a_build_with_no_menu_fits_no_profile_until_one_says_so(tmp_path, edits, profile):
    program = edited(tmp_path, ("main.asm", "call title", "nop"), *edits)
    refused = played(tmp_path, program, profile="course", **OPENING)
    assert (refused.exit_status, "fits no profile" in refused.error) == (2, True)
    (tmp_path / "mine.yaml").write_text(profile)
    result = played(tmp_path, program, profile=str(tmp_path / "mine.yaml"), **OPENING)
    assert (result.verdict, result.games[0].moves) == ("pass", OPENING["moves"])
