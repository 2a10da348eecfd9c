; The computer player, who is always blue.
;
; Each choose_ routine returns an empty cell in C, so the board must not be full. Most give every
; empty cell a score and take the best, or the first of the best.

        IF DIAGONALS
NEIGHBOURS:     equ 8                   ; how many of `steps` lead to a neighbour
        ELSE
NEIGHBOURS:     equ 4
        ENDIF

; The tables of scores hold TAKEN for a cell with an owner, and more than that for any other.
TAKEN:          equ 0
NO_SCORE:       equ 1                   ; in `scores`, what stands for a score of 0
NO_OUTLOOK:     equ 64                  ; and in `outlooks`, which can be negative

; Any cell: the first empty one at or after a random one.
choose_easy:
        call random_byte
@try:   and CELLS-1
        ld c,a
        call owner_of
        ret z
        ld a,c
        inc a
        jr @-try

; Grows its own ground.
choose_medium:
        ld d,BLUE_SIDE
        call score_neighbours
        jr best_or_any

; Grows its own ground and crowds red's.
choose_defensive:
        ld d,BOTH_SIDES
        call score_neighbours
        jr best_or_any

; As Defensive, and minds where on the board a cell is.
choose_hard:
        call score_as_hard
        ; falls through

best_or_any:
        ld hl,scores
        call best_cell
        cp NO_SCORE
        jr z,choose_easy
        ret

; As Hard, less the best score that the move would leave to red.
choose_expert:
        call score_as_hard
        ld c,CELLS-1
@cell:  ld h,scores/256
        ld l,c
        ld a,(hl)
        cp TAKEN
        call nz,outlook_of
        ld hl,outlooks
        ld b,0
        add hl,bc
        ld (hl),a
        dec c
        jp p,@-cell
        ld hl,outlooks
        ; falls through

; C = the first cell with the highest value in the table at HL, and A = that value.
best_cell:
        xor a
        ld b,CELLS
@cell:  cp (hl)
        jr nc,@+next                    ; only a higher value unseats an earlier cell
        ld a,(hl)
        ld c,l
@next:  inc l
        djnz @-cell
        res 6,c                         ; `outlooks` is the second 64 bytes of its page
        ret

; A = Expert's value for the empty cell C, whose entry in `scores` HL points at. Keeps C.
outlook_of:
        ld d,(hl)
        ld (hl),TAKEN
        push hl
        push bc
        ld l,0
        call best_cell
        pop bc
        ld e,a                          ; the best that is left, unless a neighbour overtakes it
        ld ix,steps
        ld b,NEIGHBOURS
@step:  call step_from
        jr nc,@+next
        ld a,(hl)
        cp e                            ; it gains just 1, so it must be level with the best now
        jr z,@+overtaken
@next:  inc ix
        inc ix
        djnz @-step
        dec e
@overtaken:
        inc e
        pop hl
        ld (hl),d
        ld a,NO_OUTLOOK
        add a,d
        sub e
        ret

; Fill `scores` with each cell's neighbours of either side, plus the bonus for its place.
score_as_hard:
        ld d,BOTH_SIDES
        call score_neighbours
        ld hl,scores
        ld b,CELLS
@cell:  ld a,(hl)
        cp TAKEN
        jr z,@+next
        call bonus_of
        add a,(hl)
        ld (hl),a
@next:  inc l
        djnz @-cell
        ret

; Fill `scores` with how many of each cell's neighbours belong to the sides in the mask D.
score_neighbours:
        ld c,CELLS-1
@cell:  ld e,TAKEN
        call owner_of
        call z,count_neighbours
        ld h,scores/256
        ld l,c
        ld (hl),e
        dec c
        jp p,@-cell
        ret

; E = the entry in `scores` for cell C and the mask D. H is the board's page. Keeps C, D.
count_neighbours:
        ld e,NO_SCORE
        ld ix,steps
        ld b,NEIGHBOURS
@step:  call step_from
        jr nc,@+next
        ld a,(hl)
        and d
        jr z,@+next
        inc e
@next:  inc ix
        inc ix
        djnz @-step
        ret

; A = the bonus for the place of cell L. Keeps B, HL.
bonus_of:
        ld de,bonuses
        ld a,l
        inc a
        and COLUMN_BITS-1               ; 0 for columns 7 and 0, and for no other
        jr nz,@+row
        inc de
@row:   ld a,l
        add a,BOARD_SIZE
        and ROW_BITS-BOARD_SIZE         ; and likewise for the rows
        jr nz,@+found
        inc de
@found: ld a,(de)
        ret

; For an inner cell, one on an edge, and a corner.
bonuses:
        IF CENTRE
        defb 2,0,0
        ELSE IF HIGH_CORNERS
        defb 0,2,4
        ELSE
        defb 0,1,2
        ENDIF

        ALIGN 256
scores:   FOR CELLS, defb TAKEN
outlooks: FOR CELLS, defb TAKEN
