; The end of a game. The board and the scores stay on the screen.

; Say who won, and wait for a key.
results:
        ld a,BACKGROUND
        call colour_turn
        call verdict
        call print_texts
        ld hl,prompt_text
        call print_texts
        call celebration
        jp wait_any_key

; HL = the text that says who won.
verdict:
        ld a,BLUE_SIDE
        call count_cells
        ld c,a
        ld a,RED_SIDE
        call count_cells
        cp c
        ld hl,draw_text
        ret z
        ld hl,blue_wins_text
        ret c
        ld hl,red_wins_text
        ret

draw_text:
        TEXT 20,13,"DRAW!"
        defb END_OF_TEXTS
red_wins_text:
        TEXT 20,11,"RED WINS!"
        defb END_OF_TEXTS
blue_wins_text:
        TEXT 20,11,"BLUE WINS!"
        defb END_OF_TEXTS
prompt_text:
        TEXT 22,9,"PRESS ANY KEY"
        defb END_OF_TEXTS
