; Reads the keys on each interrupt and keeps the last, so that none is lost to thinking or drawing.

VECTORS:        equ 0xB800              ; 257 equal bytes, as the bus may add any offset
VECTOR:         equ 0xB9B9              ; where they all point
JP_OPCODE:      equ 0xC3
NO_KEY:         equ 0xFF

wanted_keys:    defw 0
waiting_key:    defb NO_KEY

start_keyboard:
        ld hl,VECTORS
        ld de,VECTORS+1
        ld bc,256
        ld (hl),VECTOR/256
        ldir
        ld a,JP_OPCODE
        ld (VECTOR),a
        ld hl,on_interrupt
        ld (VECTOR+1),hl
        ld a,VECTORS/256
        ld i,a
        im 2
        ret

; From now on, listen for the keys of the list at HL, which ends in a 0.
listen_for:
        ld (wanted_keys),hl
        ei
        jr take_key

; Wait a frame. A = the place in the list of the last key that went down; Z if none has.
next_key:
        halt
take_key:
        ld hl,waiting_key
        ld a,(hl)
        ld (hl),NO_KEY
        cp NO_KEY
        ret

on_interrupt:
        push af
        push bc
        push hl
        ld hl,no_keys                   ; a short list is quick, and leaves the beeper's note clean
        call any_key_down
        jr z,@+poll
        ld hl,(wanted_keys)
@poll:  ld b,0
        call poll_keys
        jr z,@+done
        ld a,c
        ld (waiting_key),a
@done:  pop hl
        pop bc
        pop af
        ei
        ret

no_keys:        defb 0
