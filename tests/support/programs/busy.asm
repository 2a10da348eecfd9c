; A busy game, for the size of films. A landscape of random tiles scrolls a pixel at a time, eight
; sprites fly below it, and a row of colours changes in every update. No two frames are alike.

PIXEL_ADDRESS:  equ 0x22B0          ; in the ROM: for x = C and y = A
ATTRIBUTES:     equ 0x5800
LINES:          equ 96              ; of landscape
SPRITES:        equ 8
TILES:          equ 0x3E08          ; the ROM's letters

                org 32768

start:          di
                ld sp,0xFF00
                ld iy,0x5C3A
                im 1
                ld a,1
                out (254),a
                ld hl,0x4000
                ld de,0x4001
                ld bc,6143
                ld (hl),0
                ldir
                ld hl,ATTRIBUTES
paint:          ld a,l
                rlca
                rlca
                and 3
                add a,0x44
                ld (hl),a
                inc hl
                ld a,h
                cp 0x5B
                jr nz,paint

                call sprites
update:         ei
                halt
                di
                call sprites
                call move
                call sprites
                call scroll
                call colours
                jr update

scroll:         ld hl,ticks
                inc (hl)
                ld a,(hl)
                and 7
                call z,next_column
                ld de,column
                xor a
scroll_line:    push af
                ld c,255
                call PIXEL_ADDRESS
                ex de,hl
                sla (hl)
                inc hl
                ex de,hl
                ld b,8
scroll_bytes:   rl (hl)
                dec l
                rl (hl)
                dec l
                rl (hl)
                dec l
                rl (hl)
                dec l
                djnz scroll_bytes
                pop af
                inc a
                cp LINES
                jr nz,scroll_line
                ret

next_column:    ld de,column
next_tile:      ld hl,(seed)
                inc hl
                res 5,h
                ld (seed),hl
                ld a,(hl)
                and 15
                add a,a
                add a,a
                add a,a
                ld c,a
                ld b,0
                ld hl,TILES
                add hl,bc
                ld c,8
                ldir
                ld a,e
                cp (column+LINES)&255
                jr nz,next_tile
                ret

colours:        ld hl,ATTRIBUTES+23*32
                ld a,(ticks)
                ld b,32
next_colour:    and 0x38
                ld (hl),a
                add a,8
                inc l
                djnz next_colour
                ret

; Draws each sprite, or takes it off again.
sprites:        ld ix,places
                ld b,SPRITES
next_sprite:    push bc
                ld c,(ix+0)
                ld a,(ix+1)
                add a,LINES
                call PIXEL_ADDRESS
                ld de,TILES+8*16
                ld b,16
sprite_line:    ld a,(de)
                xor (hl)
                ld (hl),a
                inc l
                ld a,(de)
                cpl
                xor (hl)
                ld (hl),a
                dec l
                inc e
                inc h
                ld a,h
                and 7
                jr nz,same_row
                ld a,l
                add a,32
                ld l,a
                jr c,same_row
                ld a,h
                sub 8
                ld h,a
same_row:       djnz sprite_line
                inc ix
                inc ix
                pop bc
                djnz next_sprite
                ret

move:           ld hl,places
                ld b,SPRITES
next_move:      ld a,(hl)
                add a,b
                cp 240
                jr c,across
                sub 240
across:         ld (hl),a
                inc hl
                ld a,(hl)
                add a,9
                sub b
                cp 72
                jr c,down
                sub 72
down:           ld (hl),a
                inc hl
                djnz next_move
                ret

ticks:          defb 7
seed:           defw 0
places:         defb 0,0,30,70,60,40,90,20,120,50,150,60,180,30,210,10
column:         defs LINES
