; Random numbers that owe nothing to time, so the same moves give the same game on any machine.
;
; Every routine may change AF, and keeps the other registers.

RANDOM_START:   equ 0xACE1

; Go back to the start of the sequence.
reset_random:
        push hl
        ld hl,RANDOM_START
        ld (random_state),hl
        pop hl
        ret

; Mix A, such as the cell that a player chose, into all the numbers to come.
stir_random:
        push hl
        ld hl,(random_state)
        xor l
        ld l,a
        or h
        jr z,@+keep                     ; a state of 0 would stay 0 for ever
        ld (random_state),hl
@keep:  pop hl
        ; falls through

; A = a random byte. This is a 16-bit xorshift, whose period is 65,535.
random_byte:
        push hl
        ld hl,(random_state)
        ld a,h                          ; x ^= x << 7, then x ^= x >> 9, a byte at a time
        rra
        ld a,l
        rra
        xor h
        ld h,a
        ld a,l
        rra
        ld a,h
        rra
        xor l
        ld l,a
        xor h                           ; x ^= x << 8
        ld h,a
        ld (random_state),hl
        pop hl
        ret

; A = a random number from 0 to A-1, for A of 1-255.
random_below:
        push bc
        push de
        push hl
        ld b,a
        call random_byte
        ld e,a
        ld d,0
        ld h,d
        ld l,d
@add:   add hl,de                       ; the answer is the high byte of their product
        djnz @-add
        ld a,h
        pop hl
        pop de
        pop bc
        ret

random_state:   defw RANDOM_START
