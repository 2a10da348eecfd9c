; Sounds, flashes and pauses. The game reads no keys during any of them.
; FAST leaves out all but the refusal's flashes.

THINK_FRAMES:   equ 25

; Two notes, rising for red and falling for blue. Leaves the border black.
claim_sound:
        IF FAST == 0
        ld de,NOTE_C5*256+NOTE_G5
        ld a,(turn)
        cp RED_SIDE
        jr z,@+sound
        ld de,NOTE_G4*256+NOTE_C4
@sound: ld b,5
        ld c,d
        call busy_beep
        ld b,12
        ld c,e
        call beep
        ENDIF
        ret

; Lets a person see their own move before the computer's.
thinking_pause:
        IF FAST == 0
        ld b,THINK_FRAMES
        call wait_frames
        ENDIF
        ret

; For a claim on a cell that is taken. Leaves the border black.
refusal:
        IF FAST == 0
        ld bc,2*256+NOTE_A3
        call busy_beep
        ENDIF
        ld c,3
        ld de,RED*256+2
        jr flash_border

; For the end of a game. Leaves the border black.
celebration:
        IF FAST
        ld a,BLACK
        jp set_border
        ELSE
        ld c,5
        ld de,WHITE*256+4
        ENDIF
        ; falls through

; C times over, show the colour D and then black, for E frames each.
flash_border:
        ld a,d
        call @+show
        ld a,BLACK
        call @+show
        dec c
        jr nz,flash_border
        ret
@show:  call set_border
        ld b,e
        jp wait_frames

; As `beep`, with a black border.
busy_beep:
        ld a,BLACK
        call set_border
        jp beep
