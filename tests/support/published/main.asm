; Needs -D UNIT (9-21) and -D RIGHT_HARD (0 or 1). It never enables interrupts itself.

        org 0x8000
        jp start

        include "../../../asm/lib/screen.asm"
        include "../../../asm/lib/keys.asm"
        include "../../../asm/lib/sound.asm"
        include "../../../asm/inkwar/options.asm"
        include "../../../asm/inkwar/board.asm"
        include "../../../asm/inkwar/strategy.asm"
        include "../../../asm/inkwar/display.asm"
        include "title.asm"
        include "play.asm"
        include "computer.asm"
        include "results.asm"

start:
        IF UNIT >= 16
        ld b,1
        call black_beep
        ENDIF
@again: call title
        call play
        call results
        jr @-again

; Sound a note for B frames. These builds write to the port with no thought for the border.
black_beep:
        ld a,BLACK
        call set_border
        ld c,NOTE_C5
        jp beep

; Count away B tenths of a frame, as these builds do, so that things change in mid-picture.
spin:
        push bc
        ld bc,264
@turn:  dec bc
        ld a,b
        or c
        jr nz,@-turn
        pop bc
        djnz spin
        ret

; C times over: the border colour H for D tenths of a frame, and then black for E.
flash_border:
        ld a,h
        call set_border
        ld b,d
        call spin
        ld a,BLACK
        call set_border
        ld b,e
        call spin
        dec c
        jr nz,flash_border
        ret
