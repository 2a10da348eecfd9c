; The title screen, and the levels that its menu offers.

TWO_PLAYER:     equ 0                   ; `level` is the place of the chosen key in menu_keys
LEVEL_ROW:      equ 18
LEVEL_COLUMN:   equ 12

; Show the menu, and set `level` to what the player chooses.
title:
        ld a,BLACK
        call set_border
        ld a,BACKGROUND
        call clear_screen
        ld hl,title_texts
        call print_texts
        call wait_keys_up               ; or the key that left the results would choose too
@wait:  halt
        ld hl,menu_keys
        ld b,0
        call poll_keys
        jr z,@-wait
        ld a,c
        ld (level),a
        ret

; C = the computer's move at this level.
choose_cell:
        ld hl,level_strategies
        call by_level
        jp (hl)

draw_level:
        IF SHOW_LEVEL
        ld a,(level)
        cp TWO_PLAYER
        ret z
        ld hl,level_names
        call by_level
        ld bc,LEVEL_ROW*256+LEVEL_COLUMN
        call print_at
        ENDIF
        ret

; HL = this level's word in the table at HL, which starts with the first computer player.
by_level:
        ld a,(level)
        dec a
        add a,a
        ld e,a
        ld d,0
        add hl,de
        ld a,(hl)
        inc hl
        ld h,(hl)
        ld l,a
        ret

title_texts:
        TEXT 6,12,"INK WAR"
        TEXT 9,6,"KEYS: Q A O P SPACE"
        TEXT 12,9,"1 - TWO PLAYER"
        TEXT 14,10,"2 - AI EASY"
        TEXT 16,9,"3 - AI MEDIUM"
        TEXT 18,10,"4 - AI HARD"
        IF FIVE_LEVELS
        TEXT 20,10,"5 - AI EXPERT"
        TEXT 22,10,"6 - AI DEFENSIVE"
        ENDIF
        defb END_OF_TEXTS

menu_keys:
        defm "1234"
        IF FIVE_LEVELS
        defm "56"
        ENDIF
        defb 0

level_strategies:
        defw choose_easy,choose_medium,choose_hard,choose_expert,choose_defensive
level_names:
        defw @+easy,@+medium,@+hard,@+expert,@+defensive
@easy:          defm "EASY",0
@medium:        defm "MEDIUM",0
@hard:          defm "HARD",0
@expert:        defm "EXPERT",0
@defensive:     defm "DEFENSIVE",0

level:  defb TWO_PLAYER
