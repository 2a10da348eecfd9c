"""HexaReversi's mutants."""

from dataclasses import replace

from tests.support.mutants.edits import maker

_LAST_CELL = ".2111/111111/1111111/11111111/111111111/22222222/2222222/222222/22222 1"
_LEVEL = "1...2/....../......./......../........./......../......./....../..... 1"
_CORNER_OR_EDGE = ".12../....../..12.../......../........./......../......./....../..... 2"
_UP_AND_LEFT = "...../....../..1..../...2..../........./......../......./....../..... 1"

strategy = maker("strategy", "wrong-move", "hexareversi")
rules = maker("rules", "illegal-move", "hexareversi")
keys = maker("input", "input", "hexareversi")
display = maker("display", "display", "hexareversi")
hang = maker("hang", "hang", "hexareversi")

# fmt: off
_MUTANTS = (
    strategy("last-of-equals", "strategy", "or a|sbc hl,bc", "scf|sbc hl,bc", moves=("d3",)),
    strategy("t77-ignores-value", "strategy", "cp T77|ret z|", "", moves=("c4", "g4")),
    strategy("t77-counts-its-own-moves", "strategy", "ld a,c|xor 1|ld c,a|", "",
             moves=("c4", "g4")),
    strategy("cheap-corner", "strategy", '" 92629    "', '" 12629    "',
             level="stability", preset=_CORNER_OR_EDGE),
    strategy("greedy-turns-fewest", "strategy", "ld d,1|ld e,a", "ld d,a|ld e,1",
             level="greedy", moves=("c4",)),
    strategy("random-passes", "strategy", "call count_moves|ret z", "call count_moves|ret",
             level="random", moves=("d3",)),
    strategy("value-random-cheap-corner", "lottery", '" 93639    "', '" 13639    "',
             level="value-random", preset=_CORNER_OR_EDGE),

    # This one also misleads the computer's look-ahead, whose wrong move may then come first.
    rules("one-direction-unturned", "board", "ld (hl),c|ld ix,steps", "ld (hl),c|ld ix,steps+1",
          level="two-player", preset=_UP_AND_LEFT, moves=("e5",)),
    rules("turns-one-stone-of-a-run", "board", "ld (hl),c|@count:", "ld (hl),c|ld b,1|@count:",
          moves=("c4", "g4")),
    rules("computer-plays-anywhere", "strategy", "call count_turned|jr z,@-cell|call move_cost",
          "ld a,(hl)|cp EMPTY|jr nz,@-cell|call move_cost", level="stability", moves=("d3",)),
    rules("opening-lacks-a-stone", "opening", "66,67,0", "66,0", opening="course"),
    rules("turn-never-passes", "round", "xor 1|", "",
          kind="turn", level="two-player", moves=("d3",)),
    rules("one-pass-ends", "board", "cp 2|ret z", "cp 1|ret z",
          kind="result", level="two-player", moves=("pass",)),
    rules("passes-never-forgotten", "round", "xor a|ld (passes),a|", "",
          kind="result", level="two-player", moves=("pass", "d3", "pass")),
    rules("full-board-plays-on", "board", "ld a,EMPTY|jr count_cells", "ret",
          kind="result", level="two-player", preset=_LAST_CELL, moves=("a1",)),
    rules("loser-wins", "board", "ret nc|ld a,SIDE_Y", "ret c|ld a,SIDE_Y",
          kind="result", preset=_LAST_CELL, moves=("a1",)),
    rules("no-draws", "board", "ld a,EMPTY|ret z|", "",
          kind="result", preset=_LEVEL, moves=("pass",)),

    keys("dead-pass-key", "controls", "QAOP N", "QAOP B", moves=("pass",)),
    keys("up-goes-down", "controls", 'cp "Q"', 'cp "W"', moves=("d3",)),

    display("count-drops-a-bit", "panel", "@show: call count_cells",
            "@show: call count_cells|and 0xFB", kind="score", moves=("d3",)),
    display("marks-the-wrong-side", "round", "ld a,c|call draw_board",
            "ld a,c|xor 1|call draw_board", moves=("d3",)),
    display("green-stones", "display", "Y_COLOUR: equ BRIGHT+YELLOW", "Y_COLOUR: equ BRIGHT+GREEN"),
    display("dim-stones", "display", "X_COLOUR: equ BRIGHT+RED", "X_COLOUR: equ RED"),
    display("columns-misnamed", "display", '"a"-1', '"a"'),
    display("stray-text", "panel", "panel_texts:", 'panel_texts:|TEXT 0,0,"BUG"'),
    display("logo-misspelt", "menu", '"HEXA"', '"HEXO"'),
    display("win-not-counted", "match", "@count: call count_one", "@count: nop", kind="result",
            preset=_LAST_CELL, moves=("a1",)),
    display("last-move-misnamed", "panel", '+"a"-1', '+"a"', moves=("d3",)),
    display("cursor-left-on-for-the-computer", "round", "ld a,NOWHERE|@draw:", "@draw:",
            moves=("d3",)),
    display("bar-always-red", "round", "ld a,Y_BAR", "ld a,X_BAR",
            kind="turn", level="two-player", moves=("d3",)),

    hang("stuck-without-a-move", "round", "call choose_move", "call choose_move|ld a,l|or a|jr z,$",
         preset=_LEVEL, moves=("pass",)),
)
# fmt: on

HEXAREVERSI = tuple(replace(mutant, name=f"hexa-{mutant.name}") for mutant in _MUTANTS)
