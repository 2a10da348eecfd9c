; Drawing the board: stones, legal moves, the cursor, and stones turning over.

BOARD_ROW:      equ 2                   ; the top of row 1
BOARD_COLUMN:   equ 2                   ; the left of a5

X_COLOUR:       equ BRIGHT+RED
Y_COLOUR:       equ BRIGHT+YELLOW
CELL_COLOUR:    equ BRIGHT+BLUE
CURSOR_COLOUR:  equ BRIGHT+WHITE
LABEL_COLOUR:   equ CYAN

NOBODY:         equ 0
NOWHERE:        equ 0

marked_side:    defb NOBODY             ; whose legal moves are lit
shown_cursor:   defb NOWHERE

; B,C = the top left of the tile of the place L. Keeps HL.
tile_of:
        call split_place
; The same for row D and column E, which may lie just outside the board.
tile_at:
        ld a,d
        add a,a
        add a,BOARD_ROW-2
        ld b,a
        ld a,e
        add a,a
        sub d                           ; each row starts half a tile left of the one above
        add a,BOARD_COLUMN+3
        ld c,a
        ret

; Draw every cell, with no cursor and no moves lit.
draw_bare_board:
        ld a,NOWHERE
        ld (shown_cursor),a
        ld a,NOBODY
; Draw every cell, lighting the legal moves of side A.
draw_board:
        ld (marked_side),a
        ld hl,BOARD
@cell:  call next_cell
        ret nc
        call draw_cell
        jr @-cell

; Draw the cell HL of BOARD. Keeps HL.
draw_cell:
        call cell_art
        call draw_on_cell
        ld a,(shown_cursor)
        cp l
        ret nz
        ld de,hexagon_art
        ld a,CURSOR_COLOUR
        jp draw_diagonal                ; the other two quarters still show what is under it

; Draw the picture at DE with the attribute A on the cell L. Leaves B,C at its tile. Keeps HL.
draw_on_cell:
        push af
        push de
        call tile_of
        pop de
        pop af
        jp draw_tile

; DE = the picture and A = the attribute of the cell HL. Keeps HL.
cell_art:
        ld de,stone_art
        ld a,(hl)
        cp EMPTY
        jr nz,side_colour
        ld de,outline_art
        ld a,(marked_side)
        ld c,a
        cp NOBODY
        call nz,count_turned
        ld a,CELL_COLOUR
        ret z
        ld de,hexagon_art
        ret

; A = the attribute of side A's stones.
side_colour:
        cp SIDE_X
        ld a,X_COLOUR
        ret z
        ld a,Y_COLOUR
        ret

; Turn over each stone that BOARD and SPARE_BOARD give to different sides.
turn_stones:
        ld h,SPARE_BOARD/256
        ld de,tilted_art
        ld c,NOTE_E5
        call draw_turning
        ld h,BOARD/256
        ld de,edge_art
        ld c,NOTE_G5
        call draw_turning
        ld de,tilted_art
        ld c,NOTE_C6
        ; falls through

; Draw them as the picture at DE, in their colours on board H, and sound the pitch C. Keeps H.
draw_turning:
        push bc
        ld l,0
@cell:  call next_cell
        jr nc,@+done
        push hl
        ld h,SPARE_BOARD/256
        ld a,(hl)
        ld h,BOARD/256
        xor (hl)
        pop hl
        dec a
        jr nz,@-cell
        ld a,(hl)
        call side_colour
        call draw_on_cell
        jr @-cell
@done:  pop bc
        ld b,1
        jp beep

; Write each row's number at its left, and each column's letter at its top.
draw_coordinates:
        ld l,9
@line:  ld a,l
        sub 5
        jr nc,@+before
        xor a
@before:
        ld h,a                          ; where row L, and also column L, has yet to begin
        ld d,l
        ld e,h
        ld a,"0"
        call draw_coordinate
        ld d,h
        ld e,l
        ld a,"a"-1
        call draw_coordinate
        dec l
        jr nz,@-line
        ret

; Write the character A + L in the tile of row D, column E. Keeps HL.
draw_coordinate:
        add a,l
        push af
        call tile_at
        ld de,0x0202
        ld a,LABEL_COLOUR
        call fill_attributes
        pop af
        jp stamp_char
