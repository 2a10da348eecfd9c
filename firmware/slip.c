#include "slip.h"

#include <avr/interrupt.h>
#include <avr/io.h>

#include "crc.h"
#include "protocol.h"

#define END 0xC0
#define ESCAPE 0xDB
#define ESCAPED_END 0xDC
#define ESCAPED_ESCAPE 0xDD

static volatile uint8_t ring[256];
static volatile uint8_t ring_head;
static uint8_t ring_tail;

static struct {
    uint32_t crc;
    bool escaped;
} in = {.crc = CRC_START};

static struct {
    enum { SENT, OPENING, MESSAGE, CHECK, CLOSING } part;
    const uint8_t *next;
    uint8_t left;
    uint8_t after_escape;
    uint32_t crc;
} out;

/* If the ring overflows, a frame fails its CRC and the host sends it again. */
ISR(USART_RX_vect)
{
    uint8_t head = ring_head;
    ring[head] = UDR0;
    ring_head = head + 1;
}

void slip_init(void)
{
    UCSR0A = _BV(U2X0);
    UBRR0 = F_CPU / 8 / BAUD - 1;
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UCSR0B = _BV(RXEN0) | _BV(TXEN0) | _BV(RXCIE0);
}

uint8_t slip_backlog(void)
{
    return ring_head - ring_tail;
}

enum heard slip_hear(uint8_t *byte)
{
    if (!slip_backlog())
        return HEARD_NOTHING;
    uint8_t raw = ring[ring_tail++];
    bool escaped = in.escaped;
    in.escaped = raw == ESCAPE;
    if (raw == END) {
        bool good = in.crc == CRC_RESIDUE;
        in.crc = CRC_START;
        return good ? HEARD_GOOD_END : HEARD_BAD_END;
    }
    if (raw == ESCAPE)
        return HEARD_NOTHING;
    if (escaped && raw == ESCAPED_END)
        raw = END;
    else if (escaped && raw == ESCAPED_ESCAPE)
        raw = ESCAPE;
    in.crc = crc_add(in.crc, raw);
    *byte = raw;
    return HEARD_BYTE;
}

void slip_send(const void *message, uint8_t length)
{
    out.part = OPENING;
    out.next = message;
    out.left = length;
    out.crc = CRC_START;
}

bool slip_sending(void)
{
    return out.part != SENT;
}

static void put_escaped(uint8_t byte)
{
    if (byte == END || byte == ESCAPE) {
        out.after_escape = byte == END ? ESCAPED_END : ESCAPED_ESCAPE;
        byte = ESCAPE;
    }
    UDR0 = byte;
}

void slip_send_more(void)
{
    if (bit_is_clear(UCSR0A, UDRE0))
        return;
    if (out.after_escape) {
        UDR0 = out.after_escape;
        out.after_escape = 0;
    } else if (out.part == MESSAGE) {
        put_escaped(*out.next);
        out.crc = crc_add(out.crc, *out.next++);
        if (!--out.left) {
            out.part = CHECK;
            out.left = CRC_BYTES;
        }
    } else if (out.part == CHECK) {
        put_escaped((uint8_t)~out.crc);
        out.crc >>= 8;
        if (!--out.left)
            out.part = CLOSING;
    } else {
        UDR0 = END;
        out.part = out.part == OPENING ? MESSAGE : SENT;
    }
}
