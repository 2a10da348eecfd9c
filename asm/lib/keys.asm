; The keyboard, read straight from its matrix. Include screen.asm too, and leave interrupts on.
;
; A key is known by its character: "Q", "1", " ", or one of the three names below.
; Every routine may change AF, and keeps the other registers unless it says so.

KEY_CAPS:       equ 1
KEY_SYMBOL:     equ 2
KEY_ENTER:      equ 13

KEY_COUNT:      equ 40
KEYS_IN_HALF_ROW: equ 5
REPEAT_DELAY:   equ 9                   ; frames from a held key's first step to its second

; NZ if any key is down.
any_key_down:
        xor a                           ; selects all eight half-rows at once
        in a,(ULA_PORT)
        cpl
        and 0x1F
        ret

; Return in the first frame in which no key is down.
wait_keys_up:
        halt
        call any_key_down
        jr nz,wait_keys_up
        ret

; Wait for a fresh press of any key: one that is already down must come up first.
wait_any_key:
        call wait_keys_up
@wait:  halt
        call any_key_down
        jr z,@-wait
        ret

; NZ if the key A is down.
key_down:
        push bc
        push hl
        ld hl,key_matrix
        ld bc,KEY_COUNT
        cpir
        ld a,c                          ; how many keys come after it in key_matrix
        ld bc,0x7F00+ULA_PORT           ; the last half-row
@half_row:
        sub KEYS_IN_HALF_ROW
        jr c,@+read
        rrc b
        jr @-half_row
@read:  in l,(c)
        ld b,a                          ; -5 for the key on bit 4, up to -1 for that on bit 0
@bit:   rr l
        inc b
        jr nz,@-bit
        sbc a,a                         ; the key's bit is now the carry, and 0 means down
        inc a
        pop hl
        pop bc
        ret

; A = the first key that is down of the list at HL, which ends in a 0. With none, A = 0 and Z.
; Leaves HL at that key, or at the 0.
first_key_down:
        ld a,(hl)
        or a
        ret z
        call key_down
        ld a,(hl)
        ret nz
        inc hl
        jr first_key_down

; Call once a frame. A = the key that acts now, of the list at HL; with none, A = 0 and Z.
; Of several that are down only the first in the list counts. A key acts when it goes down.
; The first B of the list, if held, act again after REPEAT_DELAY frames and then in every frame.
; Leaves C = the key's place in the list, from 0. Changes HL.
poll_keys:
        ld c,l
        call first_key_down
        push af
        ld a,l
        sub c
        ld c,a
        pop af
        ld hl,held_key
        cp (hl)
        ld (hl),a
        ld hl,repeat_wait
        jr z,@+held
        ld (hl),REPEAT_DELAY
        or a
        ret
@held:  ld a,c
        cp b
        jr nc,@+nothing
        dec (hl)
        jr nz,@+nothing
        inc (hl)
        ld a,(held_key)
        or a
        ret
@nothing:
        xor a
        ret

; The half-rows in the order of their address lines, each from bit 0 to bit 4.
key_matrix:
        defb KEY_CAPS
        defm "ZXCV"
        defm "ASDFG"
        defm "QWERT"
        defm "12345"
        defm "09876"
        defm "POIUY"
        defb KEY_ENTER
        defm "LKJH"
        defb " ",KEY_SYMBOL
        defm "MNB"

held_key:       defb 0
repeat_wait:    defb 0
