; The ZX-Uno's UART. It has no FIFO, and is deaf from a byte's stop bit until that byte is read.
; No Z80 at 3.5 MHz can be that quick every time, so the host follows each byte with FF. Its only
; falling edge passes while the UART is deaf, which makes it a gap of one byte.

UNO_NUMBER:     equ 0xFC3B              ; the register's value is at the next high byte
UART_DATA:      equ 0xC6
UART_STATUS:    equ 0xC7
SENDING_BIT:    equ 6

; Choose the register \0, and leave BC at its value.
CHOOSE: MACRO
        ld bc,UNO_NUMBER
        ld a,\0
        out (c),a
        inc b
        ENDM

get_byte:
        exx
        CHOOSE UART_STATUS
@wait:  in a,(c)
        jp p,@-wait
        ABSORB                          ; here, it keeps the UART deaf until the gap has begun
        CHOOSE UART_DATA
        in e,(c)
        ld a,e
        exx
        ret

link_farewell:
        ld a,GOOD
link_answer:
        call send
        ld a,(tag)
send:   ld e,a
        CHOOSE UART_DATA
        out (c),e
        CHOOSE UART_STATUS
@busy:  in a,(c)
        bit SENDING_BIT,a
        jr nz,@-busy
link_open:
        ret

listener_end:
