; The 128's RS232 socket, bit-banged through register 14 of the AY: bit 7 in, bit 3 out.
; The T-states are counted, so this must run from uncontended memory with an even bank paged.

BIT_T:          equ (CLOCK_HZ+BAUD//2)//BAUD
LINE_IDLE:      equ 0xFB                ; data out high, CTS on, and the inputs left free
DATA_OUT:       equ 0x08
ROOMY_T:        equ 100                 ; a bit longer than this has room for a delay loop

; Waste \0 T-states, to the nearest 4. Changes A and the flags, except carry.
DELAY:  MACRO
        ld a,\0//16
        dec a
        jr nz,$-1
        FOR (\0 & 15)//4, nop
        ENDM

get_byte:
        exx
@idle:  in a,(c)
        jp m,@-idle                     ; sees the start bit 0 to 22 T late: 11 on average
        ABSORB
        ld e,0x80                       ; falls into carry with the eighth bit
        IF BIT_T > ROOMY_T
        DELAY ((3*BIT_T//2-86+8)//16*16)
        ELSE
        nop                             ; 90 T from the edge to the middle of bit 0
        ENDIF
@bit:   in a,(c)
        rla
        rr e
        IF BIT_T > ROOMY_T
        DELAY (BIT_T-36)                ; after bit 7 too, or a 0 there would pass for a start bit
        jr nc,@-bit
        ELSE
        ASSERT BIT_T == 62
        jr c,@+whole
        ld a,0                          ; these two make the loop 62 T
        jr $+2
        jr @-bit
        ENDIF
@whole: ld a,e
        exx
        ret

link_farewell:
        ld a,GOOD
link_answer:
        call send
        ld a,(tag)
send:   ld bc,AY_WRITE
        cpl                             ; so that the zeros shifted in after it are the stop bit
        ld e,a
        ld d,10
        scf
@bit:   sbc a,a
        and DATA_OUT
        xor LINE_IDLE
        out (c),a
        IF BIT_T > ROOMY_T
        DELAY (BIT_T-54)
        ELSE
        nop
        nop
        ENDIF
        srl e
        dec d
        jr nz,@-bit
        ret

listener_end:

link_open:
        exx
        ld de,14*256+LINE_IDLE          ; first, so that the line does not dip as it turns output
        call @+write
        ld de,7*256+0xFF                ; the port is an output, and the sound is off
        call @+write
        ld de,14*256+LINE_IDLE
        call @+write
        ld b,AY_SELECT//256
        exx
        ret
@write: ld bc,AY_SELECT
        out (c),d
        ld b,AY_WRITE//256
        out (c),e
        ret
