; The cursor, which both sides share. It is white, and its mark says whose cell it is on.

CURSOR_PAPER:   equ BRIGHT+PAPER*WHITE

; Take the step numbered C in `steps`, unless it leads off the board.
move_cursor:
        ld ix,steps
        ld b,0
        add ix,bc
        add ix,bc                       ; two bytes each
        ld a,(cursor)
        ld c,a
        call step_from
        ret nc
        ld c,l
        call put_cursor
        ; falls through

show_cursor:
        ld a,(cursor)
        ld c,a
        ld hl,cursor_colours
        call by_owner
        call paint_cell
        ld hl,cursor_marks
        call by_owner
        jr mark_cell

; Hide the cursor, and make C the cell where it will next be shown. Keeps C.
put_cursor:
        push bc
        call hide_cursor
        pop bc
        ld a,c
        ld (cursor),a
        ret

hide_cursor:
        ld a,(cursor)
        ld c,a
        call colour_cell
        ld a," "
        ; falls through

; Print the character A in cell C.
mark_cell:
        call place_of
        jp print_char

cursor_colours:
        defb CURSOR_PAPER+BLACK,CURSOR_PAPER+RED,CURSOR_PAPER+BLUE
cursor_marks:
        defm "+12"

cursor: defb 0
