"""The open loop is quicker than the closed one, and comes to the same verdicts."""

import random
from dataclasses import replace

import pytest

from rig.boardgames.inkwar.game import InkWar
from rig.boardgames.judge import Event, Judge
from rig.boardgames.referee import players
from rig.boardgames.referee.loop import Listener
from rig.boardgames.referee.open_loop import KeysRanAhead, LearnedTiming, OpenLoop
from rig.boardgames.referee.refereeing import choose_view, referee_game
from rig.boardgames.replay import replay
from rig.spectrum.keys import Key
from tests.support.benches import virtual_bench
from tests.support.builds import inkwar
from tests.support.mutants import Edit, Mutant
from tests.support.playing import FAST, gist, played

PLIES = 18
LATE = 14
"""A ply of blue's by which every step of the open loop is in use."""


def at_ply(ply, statements):
    """A build that runs some statements only as it shows one ply."""
    only_then = f"ld a,NOBODY|call count_cells|cp {64 - ply}|jr nz,@+shown|{statements}|@shown:"
    edit = Edit("play.asm", "call draw_status", f"call draw_status|{only_then}")
    return Mutant(statements, "display", "display", edit)


BORDER_ONCE = at_ply(LATE, "ld a,GREEN|call set_border")
CURSOR_ONCE = at_ply(LATE, "ld a,63|ld (cursor),a")
WRONG_ONCE = Mutant(
    "wrong-once",
    "strategy",
    "wrong-move",
    Edit(
        "play.asm",
        "call choose_cell",
        f"call choose_cell|ld a,NOBODY|call count_cells|cp {65 - LATE}|jr nz,$+4|ld c,45",
    ),
)


class Table(Listener):
    """A game of so many plies, with no load. `spoil` may change the keys that are pressed."""

    def __init__(self, rigged, program, spoil=lambda table, strokes: strokes):
        self.bench = replace(rigged.bench, keyboard=self)
        self.keyboard, self.spoil = rigged.bench.keyboard, spoil
        self.wired = self.keyboard.wired
        self.plies = self.replies_seen = self.spoilt = 0
        self.claims_at = []
        rigged.far.machine.restore(program.snapshot)
        self.view = choose_view(self.bench, InkWar().views("own"), inkwar().snapshot)

    def press(self, strokes, _on_edge_of=None):
        if strokes[0].chord == (Key.SPACE,):
            self.claims_at.append(self.plies)
        return self.keyboard.press(self.spoil(self, list(strokes)))

    def judged(self, observation, judge, sighting):
        self.plies = len(judge.moves)
        self.replies_seen += bool(
            observation.event is Event.MOVE and sighting and judge.rig_to_move
        )

    def play(self, use_open_loop=True, level="hard", plies=PLIES, confirmed=1):
        chance = random.Random(0)
        nearest = players.consistent(players.nearest(chance), chance)

        def player(turn):
            return nearest(turn) if len(turn.judge.moves) < plies else None

        open_loop = OpenLoop(LearnedTiming(), player, confirmed) if use_open_loop else None
        judge = Judge.at_start(self.view, (None, level))
        return referee_game(
            self.bench, judge, player, self, (), lambda *_: None, open_loop=open_loop
        )


def found(outcome):
    return [(finding.kind, finding.ply) for finding in outcome.judge.findings]


@pytest.fixture(scope="module")
def rigged():
    with virtual_bench() as rigged:
        yield rigged


@pytest.fixture(scope="module")
def careful(rigged):
    return Table(rigged, inkwar(**FAST)).play(use_open_loop=False)


def test_the_open_loop_plays_the_same_game_sooner_and_sees_every_reply(rigged, careful):
    table = Table(rigged, inkwar(**FAST))
    quick = table.play()
    assert (quick.judge.moves, found(quick)) == (careful.judge.moves, [])
    assert table.replies_seen == PLIES // 2
    assert quick.seconds < 0.75 * careful.seconds
    # The claim that follows that ply went before the ply was seen.
    assert table.claims_at[LATE // 2] < LATE


def test_moves_that_are_to_be_confirmed_stay_in_the_closed_loop(rigged, careful):
    scripted = Table(rigged, inkwar(**FAST)).play(confirmed=PLIES // 2)
    assert scripted.seconds == pytest.approx(careful.seconds, rel=0.05)


@pytest.mark.parametrize("level", ["easy", None])
def test_with_no_reply_to_foresee_no_claim_goes_before_its_position_is_seen(rigged, level):
    table = Table(rigged, inkwar(**FAST))
    assert found(table.play(level=level, plies=10)) == []
    assert table.claims_at == list(range(0, 10, 2 if level else 1))


def test_a_wrong_reply_is_found_though_the_next_claim_is_on_its_way(rigged):
    outcome = Table(rigged, WRONG_ONCE.build(**FAST)).play()
    assert (found(outcome), len(outcome.judge.moves)) == ([("wrong-move", LATE)], PLIES)


@pytest.mark.slow
@pytest.mark.parametrize("mutant", [BORDER_ONCE, CURSOR_ONCE], ids=["border", "cursor"])
def test_a_wrong_picture_that_the_next_claim_took_away_is_neither_found_nor_passed(rigged, mutant):
    with pytest.raises(KeysRanAhead, match=f"after ply {LATE - 1} "):
        Table(rigged, mutant.build(**FAST)).play()


@pytest.mark.slow
def test_at_the_courses_timings_a_wrong_picture_is_judged_where_it_stands(rigged):
    assert found(Table(rigged, BORDER_ONCE.build()).play(plies=LATE)) == [("display", LATE)]


@pytest.mark.slow
def test_a_game_whose_keys_ran_ahead_is_played_again_and_its_fault_found(tmp_path, shared):
    result = played(tmp_path, BORDER_ONCE.build(**FAST), bench=shared)
    assert (gist(result), len(result.games)) == ([("display", "error", LATE)], 1)
    assert "Game 1 was begun again" in result.notes[0]
    assert replay(tmp_path / "run").games == result.games


def fumbling(key_is_claim, change):
    def spoil(table, strokes):
        if table.plies < 10 or table.spoilt or (strokes[0].chord == (Key.SPACE,)) != key_is_claim:
            return strokes
        table.spoilt += 1
        return change(strokes)

    return spoil


def lost(strokes):
    return [replace(strokes[0], chord=(Key.Z,)), *strokes[1:]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "spoil",
    [fumbling(False, lost), fumbling(False, lambda strokes: strokes * 2), fumbling(True, lost)],
    ids=["direction lost", "direction doubled", "claim lost"],
)
def test_a_fumbled_key_is_put_right_in_the_closed_loop(rigged, spoil):
    table = Table(rigged, inkwar(**FAST), spoil)
    outcome = table.play()
    assert (table.spoilt, found(outcome), len(outcome.judge.moves)) == (1, [], PLIES)
    assert table.claims_at[-1] == PLIES - 2


def test_a_key_that_fails_only_in_the_open_loop_is_found(rigged):
    deaf = f"ld a,NOBODY|call count_cells|cp {65 - LATE}|ret c|jp move_cursor"
    edit = Edit("play.asm", "jp nz,move_cursor", f"jr z,@+space|{deaf}|@space:")
    outcome = Table(rigged, Mutant("goes-deaf", "input", "input", edit).build(**FAST)).play()
    assert found(outcome) == [("input", LATE + 1)]
