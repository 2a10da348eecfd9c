; Printing and colouring, in character cells. Needs nothing of the ROM but its font.
;
; A place is always B = row (0-23) and C = column (0-31). Printing sets pixels and leaves the
; colours alone. Every routine may change AF, and keeps the other registers unless it says so.

PIXELS:         equ 0x4000
ATTRIBUTES:     equ 0x5800
SCREEN_ROWS:    equ 24
SCREEN_COLUMNS: equ 32
ROM_FONT:       equ 0x3C00              ; where character 0 would be; the first is the space
ULA_PORT:       equ 0xFE

; An attribute is written as BRIGHT + PAPER*RED + WHITE, the last colour being the ink.
BLACK:          equ 0
BLUE:           equ 1
RED:            equ 2
MAGENTA:        equ 3
GREEN:          equ 4
CYAN:           equ 5
YELLOW:         equ 6
WHITE:          equ 7
PAPER:          equ 8
BRIGHT:         equ 0x40
FLASH:          equ 0x80

END_OF_TEXTS:   equ 0xFF

; Blank the screen and give every cell the attribute A. Takes over two frames. Changes BC, DE, HL.
clear_screen:
        ld hl,PIXELS
        ld de,PIXELS+1
        ld bc,ATTRIBUTES-PIXELS
        ld (hl),0
        ldir
        ld bc,SCREEN_ROWS*SCREEN_COLUMNS-1
        ld (hl),a
        ldir
        ret

; Make the border colour A. The port cannot be read back, so `border` remembers it for the beeper.
set_border:
        ld (border),a
        out (ULA_PORT),a
        ret

; HL = the address of the attribute at B,C. Keeps A.
attribute_address:
        push af
        ld a,b
        rrca
        rrca
        rrca                            ; row*32, with its top two bits come round to the bottom
        ld h,a
        and 0xE0
        or c
        ld l,a
        ld a,h
        and 0x03
        or ATTRIBUTES/256
        ld h,a
        pop af
        ret

; Give the attribute A to a box D rows high and E columns wide, whose top left is at B,C. Keeps A.
fill_attributes:
        push bc
        push de
        push hl
        call attribute_address
@row:   push hl
        ld b,e
@cell:  ld (hl),a
        inc hl
        djnz @-cell
        pop hl
        ld c,SCREEN_COLUMNS
        add hl,bc
        dec d
        jr nz,@-row
        pop hl
        pop de
        pop bc
        ret

; Draw the eight bytes at DE in the cell at B,C. Leaves DE after them and C one column on.
draw_glyph:
        push hl
        call attribute_address
        ld a,b                          ; pixels share the low byte of their attribute's address
        and 0x18
        or PIXELS/256
        ld h,a
        push bc
        ld b,8
@line:  ld a,(de)
        ld (hl),a
        inc de
        inc h
        djnz @-line
        pop bc
        pop hl
        inc c
        ret

; Print the character A at B,C. Leaves C one column on.
print_char:
        push de
        push hl
        call find_glyph
        call draw_glyph
        pop hl
        pop de
        ret

; DE = the ROM's glyph for the character A. Changes HL.
find_glyph:
        ld l,a
        ld h,0
        add hl,hl
        add hl,hl
        add hl,hl
        ld de,ROM_FONT
        add hl,de
        ex de,hl
        ret

; Print A (0-99) as two digits at B,C. Leaves C after them.
print_two_digits:
        push de
        ld d,"0"-1
@tens:  inc d
        sub 10
        jr nc,@-tens
        add a,"0"+10
        ld e,a
        ld a,d
        call print_char
        ld a,e
        pop de
        jr print_char

; Print the text at HL, which ends in a 0, at B,C. Leaves HL after the 0 and C after the text.
print_at:
        ld a,(hl)
        inc hl
        or a
        ret z
        call print_char
        jr print_at

; Print the list at HL: any number of TEXT lines, then the byte END_OF_TEXTS. Changes BC, HL.
print_texts:
        ld a,(hl)
        cp END_OF_TEXTS
        ret z
        ld b,a
        inc hl
        ld c,(hl)
        inc hl
        call print_at
        jr print_texts

; TEXT row, column, "words". The assembler would split the words at a comma.
TEXT:   MACRO
        defb \0,\1
        defm \2
        defb 0
        ENDM

border: defb BLACK
