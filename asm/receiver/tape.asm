; The receiver for a tape boot. It lives in the Spectrum's own RAM, in the page at HOME (set with
; -D, in bank 2), so it ends by putting back the bytes that belong there.
;
; Each ORG starts a piece that the host cuts out: the starter and the listener go on the tape, and
; the others follow over the link.

        include "common.asm"
        include "step.asm"

NEEDS_VECTOR:   equ 1

; The start of the REM line. USR passes its address in BC, wherever BASIC has put it.
        org 0
starter:
        di
        ld hl,starter_end
        add hl,bc
        ld de,HOME
        ld bc,resident_end-HOME
        ldir
        jp opening
starter_end:

        org HOME
resident:
        include "listener.asm"
opening:
        ld sp,HOME
        GET_READY
        call link_open
        jp listen
resident_end:

        org HOME-WORK_BYTES
        include "worker.asm"

        org HOME-WORK_BYTES
        include "swap.asm"

        org HOME-WORK_BYTES+0x100
        include "survey.asm"

; For a start in step, this waits in a run of equal bytes, with `in_step` right after it. It copies
; that over the listener, which has had its last packet and is to be displaced anyway.
        org 0x300
mover:  call link_farewell
        ld hl,0
mover_body: equ $-2                     ; host: where `mover_end` is
        ld de,in_step
        ld bc,in_step_end-in_step
        ldir
        jp @+begin
mover_end:

        org stored
in_step:
await:  ei
        halt
@handler: ret
@begin: ld b,mover_end-mover+in_step_end-in_step
@wipe:  dec hl
        ld (hl),0
in_step_filler: equ $-1                 ; host
        djnz @-wipe
        push ix                         ; borrow the two bytes that the survey found
        pop hl
        ld e,(hl)
        ld (hl),@-handler & 0xFF
        inc hl
        ld d,(hl)
        ld (hl),@-handler//256
        FALL_IN_STEP await
        ld (hl),d
        dec hl
        ld (hl),e
        ld ix,0
in_step_ix: equ $-2                     ; host
in_step_delay:
        FOR DELAY_BYTES, nop            ; host
        jp 0
in_step_finish: equ $-2                 ; host: just after the farewell in `finish`
in_step_end:
        ASSERT in_step_end <= listener_end

; The last packet, if the finish is hidden in RAM that must be paged in first.
        org listener_end
gate:   call link_farewell
        ld bc,PAGING_PORT
        ld a,0
gate_paging: equ $-1                    ; host
        out (c),a
        jp 0
gate_finish: equ $-2                    ; host: just after the farewell in `finish` or `mover`
gate_end:
        ASSERT gate_end <= HOME+256

; The finish runs wherever the host can hide it, right after the bytes that belong at HOME.
        org 0x100
finish: call link_farewell
        ld sp,0
finish_table: equ $-2                   ; host: where `finish_end` is
        pop hl
        pop bc
        ld de,HOME
        ldir
        IF LINK == LINK_AY
        RESTORE_AY
        ENDIF
        pop af
        out (ULA_PORT),a
        pop bc
        pop de
        pop hl
        exx
        pop de
        pop hl
        pop bc
        RESTORE_I_IM_R
        pop af
        jp 0
finish_last: equ $-2                    ; host: where `last` is
finish_end:                             ; host: the words popped above follow

; The last stub wipes out all of the above, downwards from the table's end, with the word HL.
; It cannot wipe itself, so its bytes are the ones that are lost. It leaves the flags alone.
        org 0x200
last:   push hl
        djnz last
        ld b,PAGING_PORT//256
        out (c),a
        ld a,0
last_a: equ $-1                         ; host
        ld bc,0
last_bc: equ $-2                        ; host
        ld hl,0
last_hl: equ $-2                        ; host
        ld sp,0
last_sp: equ $-2                        ; host
last_ei: ei                             ; host: or DI. No interrupt can come before the jump ends
        jp 0
last_pc: equ $-2                        ; host
last_end:

FETCHES:        equ 11                  ; what R counts after it is set, besides 2 a word wiped

; The time from the interrupt with ENTER to the program, besides the delay, 21 T for each byte put
; back and 24 for each word wiped. The delay lasts past the paper, so none of it is contended.
FINISH_T:       equ GO_SEEN_T+289+RESTORE_AY_T
