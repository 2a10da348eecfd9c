; Ink War, for the 48K Spectrum: red and blue take turns to claim the cells of an 8 x 8 board.
;
; Build it with `rig build inkwar`. Routines may change any register unless they say otherwise.

        include "options.asm"

        org 0x8000

        include "../lib/screen.asm"
        include "../lib/keys.asm"
        include "../lib/sound.asm"
        include "../lib/random.asm"

start:  im 1                            ; interrupts only time the frames, so the ROM's will do
        ei
@again: call title
        call play
        call results
        jr @-again

        include "board.asm"
        include "strategy.asm"
        include "display.asm"
        include "cursor.asm"
        include "effects.asm"
        include "title.asm"
        include "play.asm"
        include "results.asm"
