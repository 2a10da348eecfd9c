; The test card. The rig learns a bench's picture and latency from it, and proves with it that
; the video and the keys work. rig/vision/card.py holds the same layout, and a test compares them.
;
;   rows 0-3, 20-23   black text on white, out to the corners: geometry, sharpness and shading
;   rows 4-5, 18-19   all 16 shades, in opposite orders: the palette
;   rows 6-8          text in many colours: how far colour smears
;   rows 9-16         a lamp for each bit of the key matrix, a half-row to a line
;   row 17            three bytes, a cell to a bit: the frame count in Gray code, the frame in
;                     which a press first shows, and the number of presses; at its ends, a lamp for
;                     each switch of a Kempston joystick
;   row 20            one more byte: the number of presses that came twice
;
; While T and N are both down the beeper sounds 1 kHz, and the card does nothing else. While T and M
; are, the AY's channels take turns to sound 600, 800 and 1200 Hz.

ATTRIBUTES:     equ 0x5800
FONT:           equ 0x3C00          ; where the shape of code 0 would be
VECTORS:        equ 0x9000          ; 257 bytes, as the bus may hold anything in an interrupt
HANDLER:        equ 0x9191

BORDER:         equ 1
PLAIN:          equ 0x38            ; black on white
LAMP_UNUSED:    equ 0x30            ; yellow
LAMP_USED:      equ 0x20            ; green
LAMP_DOWN:      equ 0x00            ; black

KEYS_ROW:       equ 9
KEYS_COLUMN:    equ 6
KEY_WIDTH:      equ 4
BYTES_ROW:      equ 17
DOUBLES_ROW:    equ 20
DOUBLES_COLUMN: equ 12
BOUNCE_SCANS:   equ 9               ; about 12 ms; the rig presses every 16
KEMPSTON:       equ 0x1F
SPEAKER:        equ 0x10
TONE_DELAY:     equ 125             ; with the rest of the loop, 1750 T-states
AY_SELECT:      equ 0xFFFD
AY_DATA_HIGH:   equ 0xBF
AY_MIXER:       equ 7
AY_VOLUMES:     equ 8
AY_FRAMES:      equ 6               ; for each channel
STICK_ROW:      equ ATTRIBUTES+32*BYTES_ROW

                org 0x8000

start:          di
                ld sp,VECTORS
                ld a,BORDER
                out (0xFE),a
                call draw_card

                ; Mode 2 keeps the ROM, and any interface that pages itself over it, out of the way.
                ld hl,VECTORS
                ld de,VECTORS+1
                ld bc,256
                ld (hl),HANDLER>>8
                ldir
                ld a,0xC3                   ; jp
                ld (HANDLER),a
                ld hl,each_frame
                ld (HANDLER+1),hl
                ld a,VECTORS>>8
                ld i,a
                im 2
                ei

; The keys are scanned about once a millisecond, so that the rig can count hundreds of presses soon.
watch_keys:     call tone_keys
                call z,sound_tone
                call ay_keys
                call z,sound_ay
                call scan_keys
                ld hl,bounce_left
                xor a
                cp (hl)
                jr z,watch_keys
                dec (hl)
                jr watch_keys

; Sets Z if T and N are both down. No one fault in the wiring makes them so.
tone_keys:      ld a,0xFB
                in a,(0xFE)
                and 0x10
                ret nz
                ld a,0x7F
                in a,(0xFE)
                and 0x08
                ret

; Sets Z if T and M are both down.
ay_keys:        ld a,0xFB
                in a,(0xFE)
                and 0x10
                ret nz
                ld a,0x7F
                in a,(0xFE)
                and 0x04
                ret

sound_tone:     di
                ld c,BORDER
@edge:          ld a,c
                xor SPEAKER
                ld c,a
                out (0xFE),a
                ld b,TONE_DELAY
half_cycle:     djnz half_cycle
                call tone_keys
                jr z,@-edge
                ld a,BORDER
                out (0xFE),a
                ei
                ret

; Each channel is played alone, as a stereo socket may not bring all three to the rig.
sound_ay:       ld hl,ay_periods
                ld d,0
@period:        ld e,(hl)
                call write_ay
                inc hl
                inc d
                ld a,d
                cp 6
                jr nz,@-period
                ld bc,AY_SELECT
                ld d,AY_MIXER
                out (c),d
                in a,(c)
                and 0xC0                    ; the serial port's direction stays as it is
                or 0x38                     ; tones, and no noise
                ld e,a
                call write_ay
@round:         ld d,AY_VOLUMES
@channel:       ld e,15
                call write_ay
                ld a,(frame)
                add a,AY_FRAMES
                ld l,a
@note:          call ay_keys
                ld e,0
                jr nz,write_ay
                ld a,(frame)
                cp l
                jr nz,@-note
                call write_ay
                inc d
                ld a,d
                cp AY_VOLUMES+3
                jr nz,@-channel
                jr @-round

; Writes E to the AY's register D. Changes BC.
write_ay:       ld bc,AY_SELECT
                out (c),d
                ld b,AY_DATA_HIGH
                out (c),e
                ret

; This is done long before the beam reaches row 17, so a frame shows its own number.
each_frame:     push af
                push bc
                push hl
                ld hl,frame
                inc (hl)
                ld a,(hl)
                srl a
                xor (hl)                    ; Gray code: a blend of two frames spoils one bit only
                ld hl,ATTRIBUTES+32*BYTES_ROW+3
                call show_byte
                ld a,(pressed_in)
                call show_byte
                ld a,(presses)
                call show_byte
                ld hl,ATTRIBUTES+32*DOUBLES_ROW+DOUBLES_COLUMN
                ld a,(doubles)
                call show_byte
                pop hl
                pop bc
                pop af
                ei
                ret

; Lights the lamps, and notes each key that has gone down. A lamp's colour is its key's memory.
scan_keys:      ld hl,ATTRIBUTES+32*KEYS_ROW+KEYS_COLUMN
                ld bc,0xFEFE
@half_row:      in e,(c)
                ld d,5
@key:           call show_key
                ld a,l
                add a,KEY_WIDTH
                ld l,a
                dec d
                jr nz,@-key
                ld de,32-5*KEY_WIDTH
                add hl,de
                rlc b
                jr c,@-half_row
                ld a,(has_kempston)
                or a
                ret z

                in a,(KEMPSTON)
                cpl
                ld e,a
                ld bc,stick_columns
                ld h,STICK_ROW>>8
                ld d,5
@switch:        ld a,(bc)
                add a,32*(BYTES_ROW-16)     ; its place in the last third
                ld l,a
                call show_key
                inc bc
                dec d
                jr nz,@-switch
                ret

; Shows the key in bit 0 of E, which is 0 when down, in the lamp at HL. Shifts E on.
show_key:       rr e
                ld a,(hl)
                jr c,@+up
                ld (hl),LAMP_DOWN
                cp LAMP_DOWN
                jr nz,count_press
                ret
@up:            cp LAMP_DOWN
                ret nz
                ld (hl),LAMP_USED
                ret

; Counts a key that has gone down: as a double if it comes soon after the last press. Changes A.
count_press:    push hl
                ld hl,doubles
                ld a,(bounce_left)
                or a
                jr nz,@+count
                ld a,BOUNCE_SCANS
                ld (bounce_left),a
                ld a,(frame)
                inc a
                ld (pressed_in),a
                ld hl,presses
@count:         inc (hl)
                pop hl
                ret

; Shows A in the eight cells from HL, high bit first and white for 1. Leaves HL a cell beyond them.
show_byte:      ld b,8
                ld c,a
@bit:           rl c
                sbc a,a
                and PLAIN
                ld (hl),a
                inc hl
                djnz @-bit
                inc hl
                ret

frame:          defb 0
pressed_in:     defb 0
presses:        defb 0
doubles:        defb 0
bounce_left:    defb 0
has_kempston:   defb 0                      ; the rig sets it: with no interface, the port floats
ay_periods:     defw 185,139,92             ; 110,837 Hz divided by each pitch
; Right, left, down, up and fire.
stick_columns:  defb 1,0,29,30,31

                include "picture.asm"
