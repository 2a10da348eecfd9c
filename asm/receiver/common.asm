; What both boots and every link share. docs/reference/loader-protocol.md has the bytes.
;
; The host sets LINK, BAUD and CLOCK_HZ with -D. It also writes over each operand or word that is
; marked "host", finding it by its label.

LINK_AY:        equ 0
LINK_NEXT:      equ 1
LINK_UNO:       equ 2
LINK_KEYS:      equ 3

SYNC:           equ 0xB1                ; starts each part of a packet, and names the version
POLYNOMIAL:     equ 0x2D                ; x^16 + x^5 + x^3 + x^2 + 1

; Answers. The low three bits of a bad one are the border's colour on the keys link.
GOOD:           equ 0x95
DAMAGED:        equ 0x5A
BAD_MEMORY:     equ 0x26

MAGENTA:        equ 3
GREEN:          equ 4
YELLOW:         equ 6

ULA_PORT:       equ 0xFE
PAGING_PORT:    equ 0x7FFD
AY_SELECT:      equ 0xFFFD
AY_WRITE:       equ 0xBFFD
AT_REST:        equ 0x10                ; bank 0 is paged: an odd one would contend the AY's port

WORK_BYTES:     equ 0x900               ; the worker and its list of jobs

; Add the byte E to the check: its parity in D, its remainder in HL. Always 46 T. Changes AF.
ABSORB: MACRO
        add hl,hl
        sbc a,a
        and POLYNOMIAL
        xor e
        xor l
        ld l,a
        ld a,d
        xor e
        ld d,a
        ENDM

; Page the memory that packets are received under, and show that the receiver is listening.
GET_READY: MACRO
        ld bc,PAGING_PORT
        ld a,AT_REST
        out (c),a
        ld a,MAGENTA
        out (ULA_PORT),a
        ENDM

; Pop four words, each a value and the high byte of an AY port, and write them. These are the
; registers that the ay link needs until its last answer. Changes A, BC and E.
        IF LINK == LINK_AY
RESTORE_AY_T:   equ 198
        ELSE
RESTORE_AY_T:   equ 0
        ENDIF
RESTORE_AY: MACRO
        ld e,4
        pop bc
        ld a,c
        ld c,AY_SELECT & 0xFF
        out (c),a
        dec e
        jr nz,$-7
        ENDM

; Every opcode after this counts in R, so each boot says in FETCHES how many follow. Changes A.
RESTORE_I_IM_R: MACRO
        ld a,0
finish_i: equ $-1                       ; host
        ld i,a
        im 0
finish_im: equ $-1                      ; host
        ld a,0
finish_r: equ $-1                       ; host
        ld r,a
        ENDM
