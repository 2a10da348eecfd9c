"""Broken builds and variants of Ink War, through `rig play` on the emulator."""

import json
from itertools import accumulate

import pytest

from rig.programs.assemble import assemble_own
from tests.support.builds import inkwar, save
from tests.support.command import rig
from tests.support.inkwar import MENU_KEYS, RULES, Player
from tests.support.mutants import ALL, mutant

QUICKLY = ("-D", "FAST", "--seed", "1")


def play(folder, *options):
    done = rig("play", *options, "--bench", "emulator", "--json", cwd=folder)
    assert done.returncode in (0, 1), done.stderr
    return done.returncode, json.loads(done.stdout)["games"][0]


def kinds_and_plies(game):
    return [(finding["kind"], finding["ply"]) for finding in game["findings"]]


def plies_against_hard(moves):
    """Those of blue's that the default Hard would not have made."""
    before = accumulate(moves, RULES.after, initial=RULES.start)
    return [
        ply
        for ply, (move, position) in enumerate(zip(moves, before, strict=False), 1)
        if position.turn and move not in RULES.strategies["hard"].allowed(position)
    ]


def screens(program, red_moves):
    """Hard's screen at rest after each ply, on a bare machine with no referee."""
    player = Player(program).start(MENU_KEYS["hard"])
    for move in red_moves:
        player.steer(move)
        player.press("SPACE", gap=30)
        yield player.zx.display
        player.wait(35)
        yield player.zx.display


def first_ply_that_differs(program, red_moves):
    pairs = zip(screens(program, red_moves), screens(inkwar(), red_moves), strict=True)
    return next(ply for ply, (broken, right) in enumerate(pairs, 1) if broken != right)


def test_every_mutants_edit_still_finds_its_place(tmp_path):
    for each in ALL:
        assert mutant(each.name).write_sources(tmp_path / each.name).is_file()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "moves", "kind"),
    [
        ("corner-bonus", "a1,c1,g8", "wrong-move"),
        ("missing-neighbour", "a1,c1,b8", "wrong-move"),
        ("last-of-equals", "b1,d4", "wrong-move"),
        ("tens-never-carry", "h8,g8,f8,e8,d8,c8,d6,e6,e5,d5", "score"),
        ("red-cell-is-magenta", "d4,e4", "display"),
    ],
)
def test_a_broken_build_fails_with_the_right_kind_at_the_right_ply(tmp_path, name, moves, kind):
    program = mutant(name).build()
    snapshot = save(program, tmp_path / "broken.sna")
    status, game = play(tmp_path, "--snapshot", snapshot, "--moves", moves, "--player", "stop")
    first = game["findings"][0]
    ply = first_ply_that_differs(program, moves.split(","))
    assert (status, first["kind"], first["severity"], first["ply"]) == (1, kind, "error", ply)


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["diagonals", "high-corners", "centre"])
def test_a_variant_passes_by_its_own_rules_and_fails_by_the_default_ones(tmp_path, variant):
    status, game = play(tmp_path, "--profile", variant, *QUICKLY)
    assert (status, game["findings"], len(game["moves"])) == (0, [], 64)
    ply = plies_against_hard(game["moves"])[0]

    moves = ",".join(game["moves"][:ply:2])
    define = variant.upper().replace("-", "_")
    status, game = play(tmp_path, "-D", define, "-D", "FAST", "--moves", moves, "--player", "stop")
    assert (status, kinds_and_plies(game)) == (1, [("wrong-move", ply)])


@pytest.mark.slow
def test_expert_passes_as_expert_and_fails_as_hard(tmp_path):
    status, game = play(tmp_path, "--difficulty", "expert", *QUICKLY)
    assert (status, game["findings"], len(game["moves"])) == (0, [], 64)
    ply = plies_against_hard(game["moves"])[0]

    snapshot = save(mutant("hard-plays-as-expert").build(FAST=1), tmp_path / "expert.sna")
    moves = ",".join(game["moves"][:ply:2])
    status, game = play(tmp_path, "--snapshot", snapshot, "--moves", moves, "--player", "stop")
    assert (status, kinds_and_plies(game)) == (1, [("wrong-move", ply)])


@pytest.mark.slow
@pytest.mark.needs("pasmo")
def test_a_source_for_another_assembler_is_built_and_played(tmp_path):
    own = assemble_own("inkwar/main.asm", FAST=1)
    (tmp_path / "game.bin").write_bytes(own.code)
    (tmp_path / "mine.asm").write_text(f'\torg $8000\n\tincbin "game.bin"\n\tend ${own.entry:X}\n')
    (tmp_path / "config.yaml").write_text('assembler: [pasmo, --tapbas, "{source}", "{output}"]')
    status, game = play(tmp_path, "--snapshot", "mine.asm", "--moves", "g1", "--player", "stop")
    assert (status, game["moves"]) == (0, ["g1", "h1"])
