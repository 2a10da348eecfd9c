; Numbers from 0 to 9999, kept as four decimal digits in a word: 0x0400 is 400.
; Such words compare like any others, and are typed and printed without dividing.

LARGEST_NUMBER: equ 0x9999

; Add DE to the number at HL, stopping at the largest. Keeps BC, DE and HL.
add_number:
        ld a,(hl)
        add a,e
        daa
        ld (hl),a
        inc hl
        ld a,(hl)
        adc a,d
        daa
        ld (hl),a
        dec hl
        ret nc
        ld a,LARGEST_NUMBER/256
        jr fill_number

; Take DE from the number at HL, stopping at 0. Keeps BC, DE and HL.
subtract_number:
        ld a,(hl)
        sub e
        daa
        ld (hl),a
        inc hl
        ld a,(hl)
        sbc a,d
        daa
        ld (hl),a
        dec hl
        ret nc
        xor a
fill_number:
        inc hl
        ld (hl),a
        dec hl
        ld (hl),a
        ret

; Add 1 to the number at HL.
count_one:
        ld de,1
        jr add_number

; Roll the digit A into the number at HL from the right. Its first digit drops out.
type_digit:
        rld
        inc hl
        rld
        ret

; Print the number at HL at B,C, four columns wide, with the character D for leading zeros.
print_number:
        ld e,(hl)
        inc hl
        ld a,(hl)
        call @+first_of_two
        ld a,(hl)
        call @+digit
        ld a,e
        call @+first_of_two
        ld a,e
        ld d,"0"                        ; the units are never left out
        jr @+digit
@first_of_two:
        rrca
        rrca
        rrca
        rrca
@digit: and 0x0F
        jr z,@+print
        ld d,"0"
@print: add a,d
        jp print_char
