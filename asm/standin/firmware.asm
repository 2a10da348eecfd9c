; The virtual DivMMC's firmware: a stand-in for esxDOS, which cannot be shipped.
;
; It does one thing as esxDOS documents it: a line that starts with a full stop runs the command of
; that name at 2000 in DivMMC RAM, with HL at its arguments or 0. It has no card and no calls. The
; commands are in the EEPROM, at `commands`: each is a name, a 0, a length and the bytes.
;
; -D sets what differs between real firmwares, so that tests can vary it:
;   RET_AT      where in 1FF8-1FFF the RET is, or 0 for no plain RET at all
;   JP_HL_AT    where a JP (HL) is, or 0
;   SELECT      the value in port E3 while a command runs: its bank, and perhaps CONMEM

DIVMMC_PORT:    equ 0xE3
PAGING_PORT:    equ 0x7FFD
BASIC_48K:      equ 0x10
COMMAND:        equ 0x2000
E_LINE:         equ 0x5C59
CH_ADD:         equ 0x5C5D
ENTER:          equ 13

; DivMMC maps in after the first byte at each entry point, so that byte comes from the Spectrum's
; ROM, and the rest of its instruction from here. This goes back to the ROM at \0.
BACK_TO: MACRO
        push hl
        ld hl,\0
        jp leave
        ENDM

        org 0
        di
        jp start

        defs 0x0008-$
        ld hl,(CH_ADD)
        jp error

        defs 0x0038-$
        push af
        BACK_TO 0x0039

        defs 0x0066-$
        push af
        BACK_TO 0x0067

start:  ld bc,PAGING_PORT               ; like esxDOS, start a 128 in 48 BASIC with paging open
        ld a,BASIC_48K
        out (c),a
        xor a
        out (DIVMMC_PORT),a
        ld sp,0
        BACK_TO 0x0001

; BASIC takes a dot command for a syntax error.
error:  ld hl,(E_LINE)
        ld a,(hl)
        cp "."
        call z,find
        ld hl,(CH_ADD)
        BACK_TO 0x000B

find:   ld de,commands
@entry: ld a,(de)
        or a
        ret z
        ld hl,(E_LINE)
@match: inc hl
        ld a,(de)
        inc de
        or a
        jr z,@+named
        xor (hl)
        and 0xDF                        ; in either case
        jr z,@-match
@skip:  ld a,(de)
        inc de
        or a
        jr nz,@-skip
@other: ex de,hl
        ld e,(hl)
        inc hl
        ld d,(hl)
        inc hl
        add hl,de
        ex de,hl
        jr @-entry
@named: ld a,(hl)
        inc hl
        cp " "
        jr z,run
        ld hl,0
        cp ENTER
        jr nz,@-other

run:    push hl
        ld a,SELECT
        out (DIVMMC_PORT),a
        ex de,hl
        ld c,(hl)
        inc hl
        ld b,(hl)
        inc hl
        ld de,COMMAND
        ldir
        pop hl
        call COMMAND
        xor a
        out (DIVMMC_PORT),a
        ret

; Map out, and go to HL with the HL that is on the stack.
leave:  ex (sp),hl
        IF RET_AT
        jp RET_AT
        ELSE
        jp z,0x1FF8
        jp 0x1FF9
        ENDIF

        defs 0x04C6-$
        ld hl,0x053F
        BACK_TO 0x04C9

        defs 0x0562-$
        in a,(0xFE)
        BACK_TO 0x0564

commands:
        defs 0x1FF8-$

EXIT:   MACRO
        defb (\0 == RET_AT)*0xC9 + (\0 == JP_HL_AT)*0xE9
        ENDM

        IF RET_AT
        EXIT 0x1FF8
        EXIT 0x1FF9
        ELSE
        ret z
        ret nz
        ENDIF
        EXIT 0x1FFA
        EXIT 0x1FFB
        EXIT 0x1FFC
        EXIT 0x1FFD
        EXIT 0x1FFE
        EXIT 0x1FFF
