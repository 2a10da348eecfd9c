; The results. These builds can only ever reach a draw.

results:
        IF UNIT >= 14
        ld b,1                          ; assumed length
        call black_beep
        ENDIF
        ld a,BACKGROUND
        call colour_turn
        IF UNIT >= 15
        ld b,8
        call spin
        ld bc,20*256+8
        call draw_red_score
        ld c,20
        call draw_blue_score
        ENDIF
        ld hl,result_texts
        call print_texts
        ld c,5
        ld h,WHITE
        ld de,57*256+29                 ; assumed: shared out as in a refusal
        call flash_border
        ld b,4
        call wait_frames
        jp wait_any_key

result_texts:
        IF UNIT >= 15
        TEXT 18,11,"GAME OVER"
        TEXT 22,12,"DRAW!"
        TEXT 24,9,"PRESS ANY KEY"       ; off the screen, so its pixels land among the attributes
        ELSE
        TEXT 20,13,"DRAW!"
        TEXT 22,9,"PRESS ANY KEY"
        ENDIF
        defb END_OF_TEXTS
