; Noughts and crosses. A person plays X with the keys 1-9.
; The computer takes the centre if it can, and else the first empty cell.

CLS:            equ 0x0D6B              ; in the ROM
CHAN_OPEN:      equ 0x1601
PR_STRING:      equ 0x203C
LAST_K:         equ 0x5C08              ; the ROM's interrupt leaves each key here
AT:             equ 22
EMPTY:          equ "-"
STATUS_SIZE:    equ 11

        org 0x8000

start:  call CLS
        ld a,2
        call CHAN_OPEN
        ld hl,press_space
game_over:
        call show
@wait:  call get_key
        cp " "
        jr nz,@-wait
        ld hl,board
        ld b,9
@clear: ld (hl),EMPTY
        inc hl
        djnz @-clear

person: ld hl,x_to_move
        call show
@key:   call get_key
        sub "1"
        cp 9
        jr nc,@-key
        call cell
        cp EMPTY
        jr nz,@-key
        ld (hl),"X"
        call has_line
        ld hl,x_wins
        jr z,game_over
        call first_empty
        ld hl,draw
        jr nz,game_over

        ld hl,o_to_move
        call show
        ld b,25                         ; half a second, for all to see X's move
@pause: halt
        djnz @-pause
        ld a,4
        call cell
        cp EMPTY
        call nz,first_empty
        ld (hl),"O"
        call has_line
        ld hl,o_wins
        jr z,game_over
        jr person

get_key:
        ld hl,LAST_K
        ld (hl),0
        halt
        ld a,(hl)
        ret

; HL = cell number A, and A = what it holds.
cell:   push bc
        ld hl,board
        ld b,0
        ld c,a
        add hl,bc
        pop bc
        ld a,(hl)
        ret

; HL = the first empty cell. NZ if there is none.
first_empty:
        ld hl,board
        ld bc,9
        ld a,EMPTY
        cpir
        dec hl
        ret

; Z if the mark at HL stands three in a line anywhere.
has_line:
        ld c,(hl)
        ld ix,lines
        ld b,8
@line:  call @+holds
        ld e,a
        call @+holds
        ld d,a
        call @+holds
        or d
        or e
        ret z
        djnz @-line
        ret
@holds: ld a,(ix+0)
        inc ix
        call cell
        xor c
        ret

; Print the board, and then the status at HL.
show:   push hl
        ld de,board
        ld a,2
@row:   push af
        ld bc,3
        call print_row
        pop af
        inc a
        cp 5
        jr nz,@-row
        pop de
        ld bc,STATUS_SIZE
        ld a,6
; Print the BC characters at DE on row A.
print_row:
        push af
        ld a,AT
        rst 0x10
        pop af
        rst 0x10
        xor a
        rst 0x10
        jp PR_STRING

board:          defm "         "
lines:          defb 0,1,2, 3,4,5, 6,7,8, 0,3,6, 1,4,7, 2,5,8, 0,4,8, 2,4,6
press_space:    defm "PRESS SPACE"
x_to_move:      defm "X TO MOVE  "
o_to_move:      defm "O TO MOVE  "
x_wins:         defm "X WINS     "
o_wins:         defm "O WINS     "
draw:           defm "DRAW       "
