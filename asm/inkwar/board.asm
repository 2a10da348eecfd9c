; The position and the rules. Nothing here touches the screen.
;
; A cell is a number, row*8 + column, from 0 at the top left. Routines take it in C.

BOARD_SIZE:     equ 8
CELLS:          equ BOARD_SIZE*BOARD_SIZE
COLUMN_BITS:    equ %00000111
ROW_BITS:       equ %00111000

; A cell's owner. The sides have a bit each, so that a mask can stand for either or both.
NOBODY:         equ 0
RED_SIDE:       equ 1
BLUE_SIDE:      equ 2
BOTH_SIDES:     equ RED_SIDE+BLUE_SIDE

; Set up the first position.
reset_board:
        ld hl,preset_board
        ld de,board
        ld bc,CELLS
        ldir
        ld a,RED_SIDE
        ld (turn),a
        ret

; A = the owner of cell C, and Z if that is nobody. Leaves HL at its byte. Keeps BC, DE.
owner_of:
        ld h,board/256
        ld l,c
        ld a,(hl)
        or a
        ret

; Give cell C to the side whose turn it is. Keeps BC.
take_cell:
        call owner_of
        ld a,(turn)
        ld (hl),a
        ret

pass_turn:
        ld a,(turn)
        xor BOTH_SIDES
        ld (turn),a
        ret

; A = how many cells have the owner A, and Z if none has. Keeps BC.
count_cells:
        push bc
        ld hl,board
        ld b,CELLS
        ld c,0
@cell:  cp (hl)
        jr nz,@+next
        inc c
@next:  inc hl
        djnz @-cell
        ld a,c
        or a
        pop bc
        ret

; Z if the game is over.
is_board_full:
        ld a,NOBODY
        jr count_cells

; L = the cell that the step at IX leads to from cell C. No carry if that is off the board.
; Keeps all but AF and L.
step_from:
        ld a,c
        and COLUMN_BITS
        add a,(ix+1)
        cp BOARD_SIZE                   ; as a byte, -1 is too large as well
        ret nc
        ld l,a
        ld a,c
        and ROW_BITS
        add a,(ix+0)
        or l
        ld l,a
        cp CELLS
        ret

; What each step adds to a cell's row bits and to its column.
steps:  defb -BOARD_SIZE,0              ; up
        defb BOARD_SIZE,0               ; down
        defb 0,-1                       ; left
        defb 0,1                        ; right
        defb -BOARD_SIZE,-1             ; the four diagonals
        defb -BOARD_SIZE,1
        defb BOARD_SIZE,-1
        defb BOARD_SIZE,1

turn:   defb RED_SIDE

; Every game starts from these owners. A test writes a position here to reach an ending, such as
; a win, that play from an empty board cannot.
preset_board:
        FOR CELLS, defb NOBODY

; It starts a page, so that a cell's number is the low byte of its address.
        ALIGN 256
board:  FOR CELLS, defb NOBODY
