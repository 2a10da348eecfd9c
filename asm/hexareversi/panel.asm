; All that stands around the board: the panel at its right, the bar under it, and the keys.
;
; The bar says whether the picture is whole. It turns blue before anything else changes, and takes
; the colour of the side to move, or green for a result, once all is drawn.

PANEL_COLUMN:   equ 21
PANEL_WIDTH:    equ 11
NUMBER_COLUMN:  equ 28
STONES_COLUMN:  equ 30
PLAYER_COLUMN:  equ 23
TITLE_ROW:      equ 0
X_ROW:          equ 2
Y_ROW:          equ 5
LAST_MOVE_ROW:  equ 8
ROUND_ROW:      equ 10                  ; then the rounds in all, and the tally
DELAY_ROW:      equ 18                  ; then the next round's
BAR_ROW:        equ 21
HELP_ROW:       equ 22

TEXT_COLOUR:    equ BRIGHT+WHITE
BUSY_BAR:       equ BRIGHT+PAPER*BLUE+WHITE
X_BAR:          equ BRIGHT+PAPER*RED+WHITE
Y_BAR:          equ BRIGHT+PAPER*YELLOW+BLACK
RESULT_BAR:     equ BRIGHT+PAPER*GREEN+BLACK

panel_texts:
        TEXT TITLE_ROW,PANEL_COLUMN,"HEXAREVERSI"
        TEXT X_ROW,PANEL_COLUMN+3,"X"
        TEXT Y_ROW,PANEL_COLUMN+3,"Y"
        TEXT LAST_MOVE_ROW,PANEL_COLUMN,"LAST"
        TEXT ROUND_ROW,PANEL_COLUMN,"ROUND"
        TEXT ROUND_ROW+1,PANEL_COLUMN,"OF"
        TEXT ROUND_ROW+2,PANEL_COLUMN,"X WINS"
        TEXT ROUND_ROW+3,PANEL_COLUMN,"Y WINS"
        TEXT ROUND_ROW+4,PANEL_COLUMN,"DRAWS"
        TEXT DELAY_ROW-1,PANEL_COLUMN,"DELAY    ms"
        TEXT DELAY_ROW,PANEL_COLUMN,"NOW"
        TEXT DELAY_ROW+1,PANEL_COLUMN,"NEXT"
        TEXT HELP_ROW,0,"QAOP MOVE   SPACE PLAY    N PASS"
        TEXT HELP_ROW+1,0,"1/2 NOW 3/4 NEXT M MENU R RELOAD"
        defb END_OF_TEXTS

; PAINT attribute, row, column, rows, columns
PAINT:  MACRO
        defb \0,\2,\1,\4,\3
        ENDM

panel_paint:
        PAINT LABEL_COLOUR,LAST_MOVE_ROW,PANEL_COLUMN,12,7
        PAINT LABEL_COLOUR,DELAY_ROW-1,PANEL_COLUMN,1,PANEL_WIDTH
        PAINT LABEL_COLOUR,HELP_ROW,0,2,SCREEN_COLUMNS
        PAINT TEXT_COLOUR,HELP_ROW,0,1,4
        PAINT TEXT_COLOUR,HELP_ROW,12,1,5
        PAINT TEXT_COLOUR,HELP_ROW,26,1,1
        PAINT TEXT_COLOUR,HELP_ROW+1,0,1,3
        PAINT TEXT_COLOUR,HELP_ROW+1,8,1,3
        PAINT TEXT_COLOUR,HELP_ROW+1,17,1,1
        PAINT TEXT_COLOUR,HELP_ROW+1,24,1,1
        defb 0

rule_rows:      defb TITLE_ROW+1,LAST_MOVE_ROW-1,ROUND_ROW-1,DELAY_ROW-2,0
rule_glyph:     defb 0,0,0,0xFF,0,0,0,0

; Colour the boxes of the list at HL: any number of PAINT lines, then a 0.
paint_boxes:
        ld a,(hl)
        or a
        ret z
        inc hl
        ld c,(hl)
        inc hl
        ld b,(hl)
        inc hl
        ld e,(hl)
        inc hl
        ld d,(hl)
        inc hl
        call fill_attributes
        jr paint_boxes

blank_screen:
        ld a,BLACK
        call set_border
        ld a,TEXT_COLOUR
        jp clear_screen

; Draw all that stays the same throughout a match.
draw_surroundings:
        call blank_screen
        call draw_coordinates
        ld hl,panel_paint
        call paint_boxes
        ld hl,panel_texts
        call print_texts
        call draw_rules
        ld b,X_ROW
        ld hl,player_x
        ld a,X_COLOUR
        call draw_player
        ld b,Y_ROW
        ld hl,player_y
        ld a,Y_COLOUR
        ; falls through

; From row B: a stone with the attribute A, and the name of the player at HL.
draw_player:
        ld c,PANEL_COLUMN
        ld de,stone_art
        call draw_tile
        inc b
        ld c,PLAYER_COLUMN
        ld a,(hl)
        jp print_player

draw_rules:
        ld hl,rule_rows
@rule:  ld a,(hl)
        or a
        ret z
        ld b,a
        ld c,PANEL_COLUMN
        ld de,0x0100+PANEL_WIDTH
        ld a,CELL_COLOUR
        call fill_attributes
@cell:  ld de,rule_glyph
        call draw_glyph
        ld a,c
        cp SCREEN_COLUMNS
        jr nz,@-cell
        inc hl
        jr @-rule

show_stones:
        ld b,X_ROW
        ld a,SIDE_X
        call @+show
        ld b,Y_ROW
        ld a,SIDE_Y
@show:  call count_cells
        ld c,STONES_COLUMN
        jp print_two_digits

; Show the move L in the panel. Keeps HL.
show_last_move:
        push hl
        ld a,l
        ld hl,pass_text
        cp PASS
        jr z,@+show
        ld l,a
        call split_place
        ld hl,("0"*256)+"a"-1
        add hl,de
        ld (cell_text+2),hl
        ld hl,cell_text
@show:  call show_as_last_move
        pop hl
        ret

clear_last_move:
        ld hl,no_move_text
show_as_last_move:
        ld bc,LAST_MOVE_ROW*256+NUMBER_COLUMN
        jp print_at

cell_text:      defm "  a1"
                defb 0
pass_text:      defm "pass"
                defb 0
no_move_text:   defm "   -"
                defb 0

show_standing:
        ld hl,standing
        ld b,ROUND_ROW
        ld a,STANDING_COUNT
        jr show_numbers

show_delays:
        ld hl,delay_now
        ld b,DELAY_ROW
        ld a,2
; Show A numbers from HL on, down the panel from row B.
show_numbers:
        push af
        ld c,NUMBER_COLUMN
        ld d," "
        call print_number
        inc hl
        inc b
        pop af
        dec a
        jr nz,show_numbers
        ret

; BAR_TEXT column, "words". A # stands for a side's letter.
BAR_TEXT: MACRO
        defb \0
        defm \1
        defb 0
        ENDM

; Show the BAR_TEXT at HL, of the side to move, on the blue bar.
show_busy:
        ld a,(turn)
        ld c,a
        ld a,BUSY_BAR
; Show the BAR_TEXT at HL, of side C, with the attribute A. It is all done between the interrupt
; and the beam's reaching the bar, so no frame shows it half changed.
show_bar:
        halt
        push bc
        ld bc,BAR_ROW*256
        ld de,0x0100+SCREEN_COLUMNS
        call fill_attributes
        pop de
        ld d,(hl)
@column:
        ld a,c
        cp d
        jr c,@+blank                    ; before the words
        inc hl
        ld a,(hl)
        or a
        jr nz,@+letter
        dec hl                          ; after them
@blank: ld a," "
@letter:
        cp "#"
        jr nz,@+print
        ld a,e
@print: call print_char
        ld a,c
        cp SCREEN_COLUMNS
        jr nz,@-column
        ret
