; A block that walks along a row while P is down, beside a cell that flashes. With SPACE it acts
; on bit 6 of the keyboard's port, which reads 1 on an issue 2 board: by TRAP 1 it then jumps to
; another row, by 2 it resets, and by 3 it hangs.

TRAP:   equ 1

        org 0x8000
start:  ld a,0x0F
        out (0xFE),a
        ld a,0xB9
        ld (0x5800),a
        ld hl,0x5880
step:   ld (hl),0x10
        halt
        halt
        ld (hl),0x38
        ld a,0xDF
        in a,(0xFE)
        rra
        jr c,@+space
        inc l
@space: ld a,0x7F
        in a,(0xFE)
        and 0x41
        cp 0x40
        jr nz,step
        ld a,TRAP
        cp 2
        jp z,0
        jr nc,@+hang
        ld h,0x5A
        jr step
@hang:  ld (hl),0x10
        jr $
