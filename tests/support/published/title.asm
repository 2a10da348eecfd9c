; The title. It takes whichever menu key is down, however long it has been.

TWO_PLAYER:     equ "1"

title:
        ld a,BLACK
        call set_border
        ld a,BACKGROUND
        call clear_screen
        ld hl,title_texts
        call print_texts
        IF UNIT >= 17
        ld b,8
        call spin
        ENDIF
@wait:  halt
        call animate_title
        ld hl,menu_keys
        call first_key_down
        jr z,@-wait
        ld (level),a
        IF UNIT >= 14
        ld b,1                          ; assumed length
        call black_beep
        ENDIF
        ret

; Assumed: the colours and their pace, and that no key is read while a note sounds.
animate_title:
        IF UNIT >= 20
        ld hl,title_frames
        inc (hl)
        ld a,(hl)
        rrca
        rrca
        rrca
        and 7
        add a,PAPER*WHITE
        ld bc,6*256+12
        ld de,1*256+7
        call fill_attributes
        ENDIF
        IF UNIT >= 21
        ld a,(title_frames)
        and 7
        ld b,3
        call z,black_beep
        ENDIF
        ret

title_texts:
        IF UNIT <= 12
        TEXT 8,12,"INK WAR"
        TEXT 14,9,"1 - TWO PLAYER"
        TEXT 16,8,"2 - VS COMPUTER"
        ELSE
        TEXT 6,12,"INK WAR"
        TEXT 12,9,"1 - TWO PLAYER"
        TEXT 14,10,"2 - AI EASY"
        TEXT 16,9,"3 - AI MEDIUM"
        TEXT 18,10,"4 - AI HARD"
        ENDIF
        IF UNIT >= 17
        TEXT 22,10,"VERSION 1.0"        ; assumed wording
        ENDIF
        defb END_OF_TEXTS

menu_keys:
        defm "12"
        IF UNIT >= 13
        defm "34"
        ENDIF
        defb 0

level:          defb TWO_PLAYER
title_frames:   defb 0
