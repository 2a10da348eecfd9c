; The receiver as an esxDOS dot command. It lives in DivMMC RAM, so it needs none of the Spectrum's.
;
; The first piece is the file on the card. The host sends the others, and sets IN_STEP with -D.

        include "common.asm"
        include "step.asm"

NEEDS_VECTOR:   equ 0
DIVMMC_PORT:    equ 0xE3
CONMEM:         equ 0x80
DIVMMC_BANKS:   equ 64
MAP_IN:         equ 0x3D00              ; a fetch here maps DivMMC in until a fetch in EXITS
EXITS:          equ 0x1FF8
EXIT_COUNT:     equ 8
OPCODE_JP_HL:   equ 0xE9
OUR_MARK:       equ 0x6752
SCREEN:         equ 0x4000
BORDCR:         equ 0x5C48

HOME:           equ 0x2100
WORK_AREA:      equ 0x2200
VECTORS:        equ 0x2C00
HANDLER:        equ 0x2D2D

        org 0x2000
command:
        jr start
        defm "spectrum-rig"             ; `rig card` replaces no file without it
way_out: defw 0                         ; the address of a RET that maps DivMMC out
mark:   defw 0

start:  di
        ld hl,probe
        ld de,SCREEN
        ld bc,probe_end-probe
        ldir
        ld hl,OUR_MARK
        ld (mark),hl
        ld a,(MAP_IN)
        ld e,a
        ld a,OPCODE_JP_HL
        ld (MAP_IN),a
        jp SCREEN

; CONMEM would hold DivMMC in, so it has to be cleared. But the same write chooses the bank, and the
; port cannot be read. This finds our bank by its mark, running from the screen while it looks.
probe:  ld bc,CONMEM*256+DIVMMC_PORT
@bank:  out (c),b
        ld hl,(mark)
        ld a,l
        xor OUR_MARK & 0xFF
        ld l,a
        ld a,h
        xor OUR_MARK//256
        or l
        ld hl,found
        jp z,MAP_IN
        inc b
        ld a,b
        cp CONMEM+DIVMMC_BANKS
        jr nz,@-bank
        ld a,YELLOW                     ; not a DivMMC, and there is no telling how to get back
        out (ULA_PORT),a
        halt
probe_end:

found:  res 7,b
        out (c),b
        ld a,e
        ld (MAP_IN),a
        ld hl,0
        ld (mark),hl

        ld hl,EXITS                     ; firmwares differ in where they keep theirs
        ld bc,EXIT_COUNT
        ld a,OPCODE_RET
        cpir
        jr nz,refuse
        dec hl
        ld (way_out),hl

        ld sp,HOME
        GET_READY
        call link_open
        jp listen

; Hold a yellow border for long enough that the host sees it, then have esxDOS print the reason.
refuse: ld a,YELLOW
        out (ULA_PORT),a
        ld e,10
@hold:  dec bc
        ld a,b
        or c
        jr nz,@-hold
        dec e
        jr nz,@-hold
        ld a,(BORDCR)
        FOR 3, rrca
        and 7
        out (ULA_PORT),a
        xor a
        ld hl,no_way_out
        scf
        ei
        ret
no_way_out:
        defm "No RET at 1FF8-1FF"
        defb "F"+0x80

        ASSERT $+16 <= HOME
        defs HOME-$
        include "listener.asm"
command_end:
        ASSERT command_end <= WORK_AREA

        org WORK_AREA
        include "worker.asm"

        org WORK_AREA
        include "swap.asm"

        org WORK_AREA+0x100
        include "survey.asm"

        org 0x6000
        include "next_roms.asm"

; The last packet. The program's address is already under its stack, for the RET to take.
        org WORK_AREA
finish: call link_farewell
        ld hl,(way_out)
        ld (@+leave+1),hl

        ld hl,VECTORS                   ; an interrupt between EI and that RET would go astray,
        ld de,VECTORS+1                 ; so let one pass first, leaving a frame's grace
        ld bc,256
        ld (hl),HANDLER//256
        ld a,h
        ld i,a
        ldir
        ld a,OPCODE_RET
        ld (HANDLER),a
        im 2
        IF IN_STEP
        FALL_IN_STEP await
finish_delay:
        FOR DELAY_BYTES, nop            ; host
        ELSE
        call await
        ENDIF

        ld sp,finish_end
        IF LINK == LINK_AY
        RESTORE_AY
        ENDIF
        pop af
        out (ULA_PORT),a
        pop af
        ld bc,PAGING_PORT
        out (c),a
        pop bc
        pop de
        pop hl
        exx
        pop bc
        pop de
        pop hl
        RESTORE_I_IM_R
        pop af
        ld sp,0
finish_sp: equ $-2                      ; host
finish_ei: ei                           ; host: or DI
@leave: jp 0
await:  ei
        halt
        ret
finish_end:                             ; host: the words popped above follow

FETCHES:        equ 5                   ; what R counts after it is set
FINISH_T:       equ GO_SEEN_T+211+RESTORE_AY_T ; from the interrupt with ENTER, besides the delay
