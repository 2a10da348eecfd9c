; The board and the rules.
;
; A cell's place is 10 x row + column, and a board is a page of memory with a character at each
; place. So H names a board, L a cell, and a step to a neighbour is one addition to L. Spaces
; surround the hexagon and end every run. A side is its letter, always in C; XOR 1 gives the other.

BOARD:          equ 0xBE00
SPARE_BOARD:    equ 0xBF00              ; for trying a move, and for seeing what one has turned
BOARD_SIZE:     equ 111

OFF_BOARD:      equ " "
EMPTY:          equ "."
SIDE_X:         equ "X"
SIDE_Y:         equ "Y"

FIRST_PLACE:    equ 11
CENTRE:         equ 55
LAST_PLACE:     equ 99
PASS:           equ 0                   ; as a move, in place of a cell

;             abcdefghi
opening:
        defm "          "
        defm " .....    "
        defm " ......   "
        defm " .......  "
        defm " ...XY... "
        defm " ...Y.X..."
        defm "  ...XY..."
        defm "   ......."
        defm "    ......"
        defm "     ....."
        defm "           "
opening_turn:   defb SIDE_X
opening_passes: defb 0

turn:           defb 0                  ; the side to move
passes:         defb 0                  ; how many in a row led here

steps:          defb -11,-10,-1,1,10,11,0

set_up_board:
        ld hl,opening
        ld de,BOARD
        ld bc,BOARD_SIZE
        ldir
        ld hl,(opening_turn)            ; and the passes
        ld (turn),hl
        ret

; Copy BOARD to SPARE_BOARD. Keeps all registers but AF.
copy_board:
        push bc
        push de
        push hl
        ld hl,BOARD
        ld de,SPARE_BOARD
        ld bc,BOARD_SIZE
        ldir
        pop hl
        pop de
        pop bc
        ret

; Move L on to the next cell, in cell order; carry if there is one. Start from L = 0.
next_cell:
        inc l
        ld a,(hl)
        cp OFF_BOARD
        scf
        ret nz
        ld a,l
        cp LAST_PLACE
        jr c,next_cell
        ret

; B = how many stones side C would enclose from HL by steps of A. Keeps C, DE and HL.
run_length:
        push de
        push hl
        ld e,a
        ld b,-1
@next:  inc b
        ld a,l
        add a,e
        ld l,a
        ld a,(hl)
        xor c                           ; 0 for its own stone, 1 for the other side's
        dec a
        jr z,@-next
        inc a
        jr z,@+enclosed
        ld b,0
@enclosed:
        pop hl
        pop de
        ret

; A = how many stones side C would turn by playing HL. Z if none: the move is not legal.
; Keeps BC, DE and HL.
count_turned:
        ld a,(hl)
        cp EMPTY
        jr z,@+empty
        xor a
        ret
@empty: push bc
        push de
        ld ix,steps
        ld d,0
        ld a,(ix+0)
@step:  call run_length
        ld a,d
        add a,b
        ld d,a
        inc ix
        ld a,(ix+0)
        or a
        jr nz,@-step
        or d
        pop de
        pop bc
        ret

; A = how many legal moves side C has on board H. Z if none. Keeps BC, DE and HL.
count_moves:
        push de
        push hl
        ld d,0
        ld l,d
@cell:  call next_cell
        jr nc,@+done
        call count_turned
        jr z,@-cell
        inc d
        jr @-cell
@done:  ld a,d
        or a
        pop hl
        pop de
        ret

; Put side C's stone on HL and turn all that it encloses. Keeps C, DE and HL.
make_move:
        ld (hl),c
        ld ix,steps
@step:  ld a,(ix+0)
        or a
        ret z
        call run_length
        push hl
        inc b
        jr @+count
@turn:  ld a,l
        add a,(ix+0)
        ld l,a
        ld (hl),c
@count: djnz @-turn
        pop hl
        inc ix
        jr @-step

; A = how many cells of BOARD hold A: a side, or EMPTY. Z if none. Keeps BC and DE.
count_cells:
        push de
        ld e,a
        ld d,0
        ld hl,BOARD
@cell:  call next_cell
        jr nc,@+done
        ld a,(hl)
        cp e
        jr nz,@-cell
        inc d
        jr @-cell
@done:  ld a,d
        or a
        pop de
        ret

; Z if the game is over.
game_over:
        ld a,(passes)
        cp 2
        ret z
        ld a,EMPTY
        jr count_cells

; A = the side with more stones, or EMPTY for a draw.
find_winner:
        ld a,SIDE_Y
        call count_cells
        ld b,a
        ld a,SIDE_X
        call count_cells
        cp b
        ld a,EMPTY
        ret z
        ld a,SIDE_X
        ret nc
        ld a,SIDE_Y
        ret

; D = the row and E = the column of the place L. Keeps BC and HL.
split_place:
        ld a,l
        ld d,-1
@row:   inc d
        sub 10
        jr nc,@-row
        add a,10
        ld e,a
        ret
