; Draws the game in play: the board, the scores, and whose turn it is.

BACKGROUND:     equ PAPER*WHITE+BLACK
FRAME_COLOURS:  equ BRIGHT+PAPER*YELLOW
EMPTY_CELL:     equ BRIGHT+PAPER*CYAN
RED_CELL:       equ BRIGHT+PAPER*RED
BLUE_CELL:      equ BRIGHT+PAPER*BLUE
RED_LABEL:      equ RED_CELL+WHITE
BLUE_LABEL:     equ BLUE_CELL+WHITE

BOARD_ROW:      equ 8
BOARD_COLUMN:   equ 12
SCORE_ROW:      equ 2
RED_COLUMN:     equ 10
BLUE_COLUMN:    equ 18
SCORE_WIDTH:    equ 5
TURN_ROW:       equ 4
TURN_COLUMN:    equ 14
TURN_WIDTH:     equ 4

; Draw all of it but the cursor, on a cleared screen.
draw_game:
        ld a,FRAME_COLOURS
        ld bc,(BOARD_ROW-1)*256+BOARD_COLUMN-1
        ld de,(BOARD_SIZE+2)*256+BOARD_SIZE+2
        call fill_attributes
        ld c,CELLS-1
@cell:  call colour_cell
        dec c
        jp p,@-cell
        ld hl,turn_text
        call print_texts
        ; falls through

; Bring the scores, the TURN label and the border up to date.
draw_status:
        call draw_scores
        ; falls through

draw_turn:
        ld a,(turn)
        cp RED_SIDE
        ld a,RED_LABEL
        jr z,@+label
        ld a,BLUE_LABEL
@label: call colour_turn
        ; falls through

draw_border:
        ld a,(turn)
        cp RED_SIDE
        ld a,RED
        jp z,set_border
        ld a,BLUE
        jp set_border

; Give the TURN label the attribute A.
colour_turn:
        ld bc,TURN_ROW*256+TURN_COLUMN
        ld de,1*256+TURN_WIDTH
        jp fill_attributes

draw_scores:
        ld bc,SCORE_ROW*256+RED_COLUMN
        call draw_red_score
        ld c,BLUE_COLUMN
        ; falls through

; Each of these draws one side's label and count at B,C, and keeps B.
draw_blue_score:
        ld a,BLUE_SIDE
        call count_cells
        ld e,BLUE_LABEL
        ld hl,blue_name
        jr draw_score

draw_red_score:
        ld a,RED_SIDE
        call count_cells
        ld e,RED_LABEL
        ld hl,red_name
        ; falls through

; Draw the name at HL and the count A at B,C, in the attribute E.
draw_score:
        push af
        ld a,e
        ld de,1*256+SCORE_WIDTH
        call fill_attributes
        call print_at
        pop af
        jp print_two_digits

; Give cell C its owner's colour. Keeps BC.
colour_cell:
        ld hl,cell_colours
        call by_owner
        ; falls through

; Give cell C the attribute A. Keeps BC.
paint_cell:
        push bc
        call place_of
        call attribute_address
        ld (hl),a
        pop bc
        ret

; A = the entry for the owner of cell C, in the table of three at HL. Keeps BC.
by_owner:
        ex de,hl
        call owner_of
        ld l,a
        ld h,0
        add hl,de
        ld a,(hl)
        ret

; B,C = where cell C is on the screen. Keeps A.
place_of:
        push af
        ld a,c
        and ROW_BITS
        rrca
        rrca
        rrca
        add a,BOARD_ROW
        ld b,a
        ld a,c
        and COLUMN_BITS
        add a,BOARD_COLUMN
        ld c,a
        pop af
        ret

cell_colours:
        defb EMPTY_CELL,RED_CELL,BLUE_CELL

red_name:       defm "P1:",0
blue_name:      defm "P2:",0

turn_text:
        TEXT TURN_ROW,TURN_COLUMN,"TURN"
        defb END_OF_TEXTS
