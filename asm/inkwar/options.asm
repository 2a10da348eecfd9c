; The build's options, and their values when -D does not give them.

        IF defined(FAST) == 0
FAST:           equ 0                   ; no sounds and no pauses
        ENDIF

        IF defined(DIAGONALS) == 0
DIAGONALS:      equ 0                   ; a cell has eight neighbours, not four
        ENDIF

        IF defined(HIGH_CORNERS) == 0
HIGH_CORNERS:   equ 0                   ; corners and edges are worth double
        ENDIF

        IF defined(CENTRE) == 0
CENTRE:         equ 0                   ; the inner cells get the bonus, and the rim none
        ENDIF

        IF defined(FIVE_LEVELS) == 0
FIVE_LEVELS:    equ 0                   ; the menu offers Expert and Defensive too
        ENDIF

        IF defined(SHOW_LEVEL) == 0
SHOW_LEVEL:     equ 1                   ; the level's name stands under the board
        ENDIF
