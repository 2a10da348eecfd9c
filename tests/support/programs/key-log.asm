; In each of 250 frames, logs the keys B to SPACE first thing in its interrupt, then R, and a sum of
; what its main loop read from them meanwhile. It starts the log with the keys and R as it finds them.
; The main loop reads contended memory, so a start that is one T-state out changes the log.

LOG:    equ 0xA000
FRAMES: equ 250

        org 0x8000
start:  ld a,0x7F
        in a,(0xFE)
        di
        ld (LOG),a
        ld a,r
        ld (LOG+1),a
        ld hl,0x9000
        ld de,0x9001
        ld bc,256
        ld (hl),0x91
        ld a,h
        ld i,a
        ldir
        im 2
        ld hl,LOG+4
        ld de,FRAMES
        ld bc,0x7FFE
        ei
poll:   in a,(c)
        add a,d
        rlca
        ld d,a
        ld a,(0x4000)
        jr poll

        org 0x9191
        ex af,af'
        in a,(c)
        ld (hl),a
        inc hl
        ld a,r
        ld (hl),a
        inc hl
        ld (hl),d
        inc hl
        inc hl
        dec e
        jr z,$
        ex af,af'
        ei
        ret
