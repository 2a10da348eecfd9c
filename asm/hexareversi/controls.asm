; The keys during a match: a person's moves, the delays, and the ways out.

FRAME_MS:       equ 0x0020
REFUSAL_FRAMES: equ 15

cursor:         defb CENTRE
waited:         defw 0

MATCH_KEY_COUNT: equ 6                  ; these work whoever is to move
game_keys:
        defm "1234MRQAOP N"
        defb 0
match_routines:
        defw now_shorter,now_longer,next_shorter,next_longer,leave_match,start

; Wait a frame, and obey any of the match's keys. A = any other key that went down, or else 0.
read_keys:
        call next_key
        jr z,@+none
        cp MATCH_KEY_COUNT
        jr c,@+obey
        ld e,a
        ld d,0
        ld hl,game_keys
        add hl,de
        ld a,(hl)
        ret
@obey:  ld hl,match_routines
        call dispatch
        call show_delays
@none:  xor a
        ret

now_shorter:
        ld hl,delay_now
        jr @+shorter
next_shorter:
        ld hl,delay_next
@shorter:
        ld de,DELAY_STEP
        jp subtract_number

now_longer:
        ld hl,delay_now
        jr @+longer
next_longer:
        ld hl,delay_next
@longer:
        ld de,DELAY_STEP
        jp add_number

; Let this round's delay go by, and at least one frame. A change to it counts at once.
wait_delay:
        ld hl,0
        ld (waited),hl
@frame: call read_keys
        ld hl,waited
        ld de,FRAME_MS
        call add_number
        ld hl,(waited)
        ld de,(delay_now)
        or a
        sbc hl,de
        jr c,@-frame
        ret

; L = the legal move that a person chooses. What was pressed before the turn began is
; dropped: a key that bounces must not play twice, or pass for both sides.
human_move:
        call read_keys
@key:   call read_keys
        ld l,PASS
        cp "N"
        ret z
        cp " "
        jr z,@+play
        or a
        call nz,move_cursor
        jr @-key
@play:  ld a,(turn)
        ld c,a
        ld a,(cursor)
        ld l,a
        ld h,BOARD/256
        call count_turned
        ret nz
        ld hl,refusal_text
        call show_busy
        ld bc,REFUSAL_FRAMES*256+NOTE_A3
        call beep
        call show_turn
        jr human_move

refusal_text:   BAR_TEXT 8,"NOT A LEGAL MOVE"

; Move the cursor as the key A says. Rows are staggered, so up and down have two cells to choose
; from: they lean right from an odd row and left from an even one, unless that is off the board.
move_cursor:
        ld hl,(cursor)
        ld h,BOARD/256
        ld bc,0xFFFF                    ; B and C are the steps that lean right and left
        cp "O"
        jr z,@+choose
        ld bc,0x0101
        cp "P"
        jr z,@+choose
        ld bc,(256-10)*256+256-11
        cp "Q"
        jr z,@+choose
        ld bc,11*256+10
@choose:
        call split_place
        bit 0,d
        jr nz,@+try
        ld a,b
        ld b,c
        ld c,a
@try:   ld e,l
        ld a,b
        call step_from
        ld a,c
        call z,step_from
        ret z
        ld a,l
        ld (cursor),a
        ld (shown_cursor),a
        push de
        call draw_cell
        pop de
        ld l,e
        jp draw_cell

; L = the place E + A. Z if that is off board H.
step_from:
        add a,e
        ld l,a
        ld a,(hl)
        cp OFF_BOARD
        ret
