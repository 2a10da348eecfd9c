; Finds out what a start in step depends on, while there is still memory for a table of vectors.

LOW_PAGE:       equ survey//256+3
HIGH_PAGE:      equ LOW_PAGE+1
TABLE:          equ (HIGH_PAGE+1)*256
SLACK_T:        equ 250                 ; a 48K's frame and a 128's differ by 1020
LOOPS:          equ (FRAME_T-SLACK_T-60)//26

survey:
@await: ei                              ; first in its page, as in `in_step`: an interface that
        halt                            ; drives the bus may do so only for some addresses
        ret

; Whatever the bus holds at an interrupt, these set carry only if both bytes are HIGH_PAGE.
survey_begin:
        ld a,OPCODE_RET
        ld (LOW_PAGE*257),a
        ld (HIGH_PAGE*256+LOW_PAGE),a
        ld (HIGH_PAGE*257+1),a
        ld a,OPCODE_SCF
        ld (HIGH_PAGE*257),a
        ld a,TABLE//256
        ld i,a
        im 2

; The frame must be as long as the host takes it to be.
        ld c,0
        call @+split
        ld bc,LOOPS
@waste: dec bc
        ld a,b
        or c
        jr nz,@-waste
        ld b,2*SLACK_T//13
        ei
        djnz $
        di
        ld a,BAD_MEMORY
        jp nc,answer

; A tape boot will have no room for the table, but only for the one vector that is used. Find
; which that is, a bit in each frame, and keep its address in IX.
        IF NEEDS_VECTOR
        ld de,0x0080
@bit:   ld a,d
        or e
        ld c,a
        call @+split
        jr nc,@+lower
        ld d,c
@lower: srl e
        jr nc,@-bit
        ld e,d
        ld d,0
        ld ix,TABLE
        add ix,de
        ENDIF
        jp stored

; Take an interrupt, and return carry if its byte on the bus was at least C.
@split: ld hl,TABLE
@fill:  ld a,l
        cp c
        ld a,HIGH_PAGE
        sbc a,0
        ld (hl),a
        inc l
        jr nz,@-fill
        inc h
        ld (hl),HIGH_PAGE
        or a
        jp @-await
survey_end:
