"""HexaReversi's mutants."""

from tests.support.mutants.edits import Edit, Mutant

_EMPTY_BELOW = "......./......../........./......../......./....../....."
_LAST_CELL = ".2111/111111/1111111/11111111/111111111/22222222/2222222/222222/22222 1"
_LEVEL = f"1...2/....../{_EMPTY_BELOW} 1"
_CORNER_OR_EDGE = f".12../..1.../{_EMPTY_BELOW.replace('.......', '..2....', 1)} 2"


def _hexa(name, area, kind, file, old, new, level="t77", **exposure):
    edit = Edit(f"{file}.asm", old, new)
    return Mutant(f"hexa-{name}", area, kind, edit, "hexareversi", level=level, **exposure)


# fmt: off
HEXAREVERSI = (
    _hexa("last-of-equals", "strategy", "wrong-move", "strategy",
          "or a|sbc hl,bc", "scf|sbc hl,bc", moves=("d3",)),
    _hexa("t77-ignores-value", "strategy", "wrong-move", "strategy", "cp T77|ret z|", ""),
    _hexa("t77-counts-its-own-moves", "strategy", "wrong-move", "strategy",
          "ld a,c|xor 1|ld c,a|", ""),
    _hexa("cheap-corner", "strategy", "wrong-move", "strategy",
          '" 92629    "', '" 12629    "', level="stability", preset=_CORNER_OR_EDGE),
    _hexa("greedy-turns-fewest", "strategy", "wrong-move", "strategy",
          "ld d,1|ld e,a", "ld d,a|ld e,1", level="greedy"),
    _hexa("random-passes", "strategy", "wrong-move", "strategy",
          "call count_moves|ret z", "call count_moves|ret", level="random", moves=("d3",)),

    _hexa("one-direction-unturned", "rules", "illegal-move", "board",
          "ld (hl),c|ld ix,steps", "ld (hl),c|ld ix,steps+1"),
    _hexa("turns-one-stone-of-a-run", "rules", "illegal-move", "board",
          "ld (hl),c|@count: djnz @-turn", "ld (hl),c|ld b,1|@count: djnz @-turn"),
    _hexa("computer-plays-anywhere", "rules", "illegal-move", "strategy",
          "call count_turned|jr z,@-cell|call move_cost",
          "ld a,(hl)|cp EMPTY|jr nz,@-cell|call move_cost", level="stability", moves=("d3",)),
    _hexa("turn-never-passes", "rules", "turn", "round", "xor 1|", "",
          level="two-player", moves=("d3",)),
    _hexa("one-pass-ends", "rules", "result", "board", "cp 2|ret z", "cp 1|ret z",
          level="two-player", moves=("pass",)),
    _hexa("passes-never-forgotten", "rules", "result", "round", "xor a|ld (passes),a|", "",
          level="two-player", moves=("pass", "d3", "pass")),
    _hexa("full-board-plays-on", "rules", "result", "board", "ld a,EMPTY|jr count_cells", "ret",
          preset=_LAST_CELL, moves=("a1",)),
    _hexa("loser-wins", "rules", "result", "board", "ret nc|ld a,SIDE_Y", "ret c|ld a,SIDE_Y",
          preset=_LAST_CELL, moves=("a1",)),
    _hexa("no-draws", "rules", "result", "board", "ld a,EMPTY|ret z|", "",
          preset=_LEVEL, moves=("pass",)),

    _hexa("dead-pass-key", "input", "input", "controls", "QAOP N", "QAOP B", moves=("pass",)),
    _hexa("up-goes-down", "input", "input", "controls", 'cp "Q"', 'cp "W"', moves=("d3",)),

    _hexa("count-drops-a-bit", "display", "score", "panel",
          "@show: call count_cells", "@show: call count_cells|and 0xFB", moves=("d3",)),
    _hexa("marks-the-wrong-side", "display", "display", "round",
          "ld a,c|call draw_board", "ld a,c|xor 1|call draw_board", moves=("d3",)),
    _hexa("green-stones", "display", "display", "display",
          "Y_COLOUR: equ BRIGHT+YELLOW", "Y_COLOUR: equ BRIGHT+GREEN"),
    _hexa("last-move-misnamed", "display", "display", "panel", '+"a"-1', '+"a"', moves=("d3",)),
    _hexa("bar-always-red", "display", "turn", "round", "ld a,Y_BAR", "ld a,X_BAR",
          level="two-player", moves=("d3",)),

    _hexa("stuck-without-a-move", "hang", "hang", "round",
          "call choose_move", "call choose_move|ld a,l|or a|jr z,$", preset=_LEVEL, moves=("pass",)),
)
# fmt: on
