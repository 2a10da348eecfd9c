; Starting a program in step with the frames, on a bench with the frame wire. Both boots use this.
;
; The host sets FRAME_T with -D. All of it runs in IM 2, from memory that is never contended.

GO_HALF_ROW:    equ 0xBF                ; ENTER, which every boot has just typed
OPCODE_RET:     equ 0xC9
OPCODE_SCF:     equ 0x37

; A HALT ends 0 to 3 T-states after the interrupt. Each round of the first loop is one T-state longer
; than a multiple of 4, so that figure climbs until it wraps to 0. The round in which it does has
; one NOP fewer in its HALT, which shows in R. The second loop's rounds leave it at 0.
;
; \0 is a routine that is EI, HALT, RET, and the interrupt's handler must be a RET. It ends GO_SEEN_T
; after the one interrupt at which the adapter holds ENTER. Changes AF and R.
ROUND_T:        equ 105
WRAP_NOPS:      equ (FRAME_T-ROUND_T-3)//4
GO_SEEN_T:      equ 71
FALL_IN_STEP: MACRO
        call \0                         ; this one may meet an interrupt that has already begun
        call \0
        ld a,WRAP_NOPS & 1              ; the other fetches before R is read are even
        ld r,a
        call \0
        ld a,r
        rra
        jr c,$-10
        call \0
        ld a,GO_HALF_ROW
        in a,(ULA_PORT)
        rra
        jp c,$-8
        ENDM

; Room for a delay of any length, which the host writes. Changes AF, BC and HL.
DELAY_BYTES:    equ 13
