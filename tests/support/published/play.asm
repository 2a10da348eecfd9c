; One game, with these builds' keys and cursor.

WHITE_CELL:     equ BRIGHT+PAPER*WHITE
YELLOW_CELL:    equ BRIGHT+PAPER*YELLOW

play:
        call reset_board
        xor a
        ld (cursor),a
        ld (held_key),a
        ld a,BACKGROUND
        call clear_screen
        call draw_game
        call show_cursor
@held:  call any_key_down
        jr nz,@-held
@frame: halt
        call take_turn
        call is_board_full
        jr nz,@-frame
        ret

take_turn:
        ld a,(level)
        cp TWO_PLAYER
        jr z,person_acts
        ld a,(turn)
        cp RED_SIDE
        jr z,person_acts
        ld b,25
        call wait_frames
        call choose_cell
        ld a,c
        ld (cursor),a                   ; the stale cursor: nothing erases it from red's cell
        jr claim

person_acts:
        IF UNIT >= 18
        ld hl,blink_frames              ; assumed: a step does not restart the blink
        inc (hl)
        call show_cursor
        ENDIF
        ld hl,play_keys
        call first_key_down
        cp " "
        jr z,@+space                    ; acts for as long as it is down, and is not remembered
        ld de,play_keys
        or a
        sbc hl,de
        ld e,l
        ld hl,held_key
        cp (hl)
        ld (hl),a
        ld hl,repeat_wait
        jr z,@+held
        ld (hl),REPEAT_DELAY
        jr @+step
@held:  dec (hl)
        ret nz
        inc (hl)
@step:  or a
        ret z
        ld ix,steps
        ld d,0
        add ix,de
        add ix,de
        ld a,(cursor)
        ld c,a
        call step_from
        ret nc
        ld a,l
        ld (cursor),a
        call colour_cell
        jr show_cursor
@space: ld a,(cursor)
        ld c,a
        call owner_of
        jr z,claim
        ld b,1
        call black_beep
        ld c,3
        ld h,RED
        ld de,30*256+15
        call flash_border
        jp draw_border

claim:
        call take_cell
        IF UNIT >= 19
        ld a,WHITE_CELL
        call flicker
        ld a,YELLOW_CELL
        call flicker
        ld a,WHITE_CELL
        call flicker
        ENDIF
        call colour_cell
        ld b,17
        call black_beep
        call pass_turn
        call is_board_full
        jp z,draw_scores
        call draw_status
        ; falls through

show_cursor:
        ld a,(cursor)
        ld c,a
        call owner_of
        IF UNIT >= 18
        jr z,@+empty
        ENDIF
        ld hl,cursor_colours
        call by_owner
        ld hl,blink_frames
        bit 3,(hl)
        jp z,paint_cell
        xor BRIGHT
        jp paint_cell
@empty: ld hl,blink_frames
        ld a,WHITE_CELL
        bit 4,(hl)
        jp z,paint_cell
        ld a,EMPTY_CELL
        bit 5,(hl)
        jp z,paint_cell
        ld a,YELLOW_CELL
        jp paint_cell

; Show the attribute A in cell C for a third of seven frames.
flicker:
        call paint_cell
        ld b,23
        jp spin

cursor_colours: defb WHITE_CELL,WHITE_CELL+RED,WHITE_CELL+BLUE
play_keys:      defm "QAOP ",0
cursor:         defb 0
blink_frames:   defb 0
