; The beeper, and waiting. Include screen.asm too, and leave interrupts on.
;
; Both routines change AF and B, and keep the other registers.

SPEAKER:        equ 0x10                ; its bit in the ULA's port
TICKS_A_FRAME:  equ 69888/32            ; the beeper counts time in ticks of 32 T-states

; Pitches for `beep`: the ticks in half a wave.
NOTE_A3:        equ 249
NOTE_C4:        equ 209
NOTE_E4:        equ 166
NOTE_G4:        equ 140
NOTE_C5:        equ 105
NOTE_E5:        equ 83
NOTE_G5:        equ 70
NOTE_C6:        equ 52

; Sound the pitch C for the length of B frames (1-255). The border keeps its colour.
beep:
        push de
        push hl
        ld hl,0
        ld a,(border)
@frame: ld de,TICKS_A_FRAME
        add hl,de                       ; less what the last frame's last half wave ran over
        ld e,c
@half_wave:
        xor SPEAKER
        out (ULA_PORT),a
        ld d,c
        dec d                           ; the rest of this loop takes two ticks
        dec d
@tick:  nop
        nop
        nop
        nop
        dec d
        jr nz,@-tick
        sbc hl,de                       ; D is 0 again, and XOR cleared the carry
        jr nc,@-half_wave
        djnz @-frame
        and 0xFF-SPEAKER
        out (ULA_PORT),a
        pop hl
        pop de
        ret

; Wait for B frames (1-255) to begin.
wait_frames:
        halt
        djnz wait_frames
        ret
