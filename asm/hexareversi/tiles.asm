; Drawing tiles: pictures of two by two character cells, whose top left is at row B, column C.

; HL = the address of the pixels in column C of the screen's line A (0-191).
line_address:
        ld l,a
        and 0x07                        ; the line within its character cell
        ld h,a
        ld a,l
        rrca
        rrca
        rrca
        and 0x18                        ; the third of the screen
        or h
        or PIXELS/256
        ld h,a
        ld a,l
        rlca
        rlca
        and 0xE0                        ; the row within that third
        or c
        ld l,a
        ret

; Draw the picture at DE with the attribute A. Keeps A, BC, DE and HL.
draw_tile:
        call draw_diagonal
        push bc
        push de
        inc c
        inc de
        call draw_quarter
        ex de,hl
        push de
        ld de,15
        add hl,de
        pop de
        ex de,hl
        inc b
        dec c
        jr last_quarter

; The same, for only its top left and bottom right quarters.
draw_diagonal:
        call draw_quarter
        push bc
        push de
        ex de,hl
        push de
        ld de,17
        add hl,de
        pop de
        ex de,hl
        inc b
        inc c
last_quarter:
        call draw_quarter
        pop de
        pop bc
        ret

; Fill the cell at B,C with every other byte from DE on, and the attribute A. Keeps all registers.
draw_quarter:
        push af
        push bc
        push de
        push hl
        call attribute_address
        ld (hl),a
        ld a,b
        and 0x18
        or PIXELS/256
        ld h,a
        ld b,8
@line:  ld a,(de)
        ld (hl),a
        inc de
        inc de
        inc h
        djnz @-line
        pop hl
        pop de
        pop bc
        pop af
        ret

; Invert the character A, in bold, in the middle of a tile. Keeps BC, DE and HL.
stamp_char:
        push bc
        push de
        push hl
        call find_glyph
        ld a,b
        add a,a
        add a,a
        add a,a
        add a,4
        ld b,a
@line:  ld a,b
        call line_address
        push bc
        ld a,(de)
        ld c,a
        add a,a
        or c
        rrca
        rrca
        rrca
        rrca
        ld c,a                          ; its halves have changed places, each ready for its cell
        and 0x0F
        xor (hl)
        ld (hl),a
        inc l
        ld a,c
        and 0xF0
        xor (hl)
        ld (hl),a
        pop bc
        inc b
        inc de
        ld a,e
        and 0x07
        jr nz,@-line
        pop hl
        pop de
        pop bc
        ret
