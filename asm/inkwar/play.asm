; One game, from the first position until the board is full.

DIRECTION_KEYS: equ 4

play:
        call reset_board
        call reset_random               ; so that a game can be repeated from its moves alone
        xor a
        ld (cursor),a
        ld a,BACKGROUND
        call clear_screen
        call draw_level
        call draw_game
        call show_cursor
@frame: halt
        call take_turn
        call is_board_full
        jr nz,@-frame
        ret

; Do whatever the side to move does in this frame.
take_turn:
        ld a,(level)
        cp TWO_PLAYER
        jr z,person_acts
        ld a,(turn)
        cp RED_SIDE
        jr z,person_acts
        call thinking_pause
        call choose_cell
        jr claim

person_acts:
        ld hl,play_keys
        ld b,DIRECTION_KEYS
        call poll_keys
        ret z
        cp " "
        jp nz,move_cursor
        ld a,(cursor)
        ld c,a
        call owner_of
        jr z,claim
        call refusal
        jp draw_border

; Make the move at the empty cell C, and bring the cursor there.
claim:
        ld a,c
        call stir_random
        call take_cell
        call put_cursor
        call colour_cell
        call claim_sound
        call pass_turn
        call is_board_full
        jp z,draw_scores                ; it is nobody's turn, and nobody needs a cursor
        call draw_status
        jp show_cursor

; The directions are in the order of `steps`.
play_keys:
        defm "QAOP ",0
