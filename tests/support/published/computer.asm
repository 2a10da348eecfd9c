; Which computer player each unit has, and how long it thinks.

choose_cell:
        IF UNIT == 9
        jp choose_easy
        ELSE IF UNIT == 10
        jr slow_medium
        ELSE IF UNIT == 11
        call choose_defensive
        jr think_on
        ELSE IF UNIT == 12
        jr slow_hard
        ELSE
        ld a,(level)
        cp "2"
        jp z,choose_easy
        cp "3"
        jr nz,slow_hard
        ENDIF
        ; falls through

slow_medium:
        call choose_medium
        ; falls through

think_on:
        ld b,5
        jp spin

slow_hard:
        call choose_hard
        IF RIGHT_HARD == 0
        call first_of_the_sides
        ENDIF
        ld b,7
        jp spin

; The published Hard: the first empty cell of columns 0 and 7, or else the first of all.
first_of_the_sides:
        ld c,0
@side:  ld a,c
        inc a
        and COLUMN_BITS-1
        call z,owner_of
        ret z
        inc c
        bit 6,c
        jr z,@-side
        ld c,-1
@any:   inc c
        call owner_of
        jr nz,@-any
        ret

; It depends on exact timing, so no two benches give the same game.
random_byte:
        ld a,r
        ret
