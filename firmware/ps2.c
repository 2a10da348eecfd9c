#include "ps2.h"

#include <util/parity.h>

#include "clock.h"
#include "link.h"
#include "pins.h"

#define HALF_US 40
#define SETUP_US 15
#define BUS_FREE_US 50
#define BYTE_GAP_US 300
/* A machine without power holds the clock low for good. */
#define GIVE_UP_MS 50

#define EXTENDED 0xE0
#define BREAK 0xF0
#define SELF_TEST_PASSED 0xAA
#define ACKNOWLEDGE 0xFA

enum command {
    SET_LEDS = 0xED, /* No command is lower. */
    ECHO = 0xEE,
    CODE_SET = 0xF0,
    READ_ID = 0xF2,
    SET_RATE = 0xF3,
    RESEND = 0xFE,
    RESET = 0xFF,
};

/* Bytes that are sent again from the first if the machine cuts one of them short. */
struct outgoing {
    uint8_t bytes[3];
    uint8_t length;
    uint8_t sent;
};

static struct outgoing code, reply;
static uint8_t last_sent = SELF_TEST_PASSED;
static uint8_t wants_argument;

static bool pending(const struct outgoing *outgoing)
{
    return outgoing->sent < outgoing->length;
}

static void add(struct outgoing *outgoing, uint8_t byte)
{
    outgoing->bytes[outgoing->length++] = byte;
}

static bool is_high(uint8_t pin)
{
    return PIND & pin;
}

static void set_line(uint8_t pin, bool high)
{
    if (high)
        DDRD &= (uint8_t)~pin;
    else
        DDRD |= pin;
}

static void spin_us(uint16_t us)
{
    clock_spin_until(clock_short() + us * TICKS_PER_US);
}

/* One clock pulse, unless the machine is holding the clock. */
static bool clock_out(bool bit)
{
    set_line(PIN_PS2_DATA, bit);
    spin_us(SETUP_US);
    if (!is_high(PIN_PS2_CLOCK)) {
        set_line(PIN_PS2_DATA, true);
        return false;
    }
    set_line(PIN_PS2_CLOCK, false);
    spin_us(HALF_US);
    set_line(PIN_PS2_CLOCK, true);
    spin_us(HALF_US - SETUP_US - 3); /* The code between two pulses takes the rest. */
    return true;
}

/* What follows the start bit: eight bits from the lowest, odd parity, and the stop bit. */
static uint16_t bits_of(uint8_t byte)
{
    return byte | (parity_even_bit(byte) ? 0 : 0x100) | 0x200;
}

static bool send(uint8_t byte)
{
    for (uint16_t bits = bits_of(byte) << 1; bits; bits >>= 1)
        if (!clock_out(bits & 1))
            return false;
    if (byte != RESEND)
        last_sent = byte;
    return true;
}

static void answer(uint8_t byte)
{
    if (byte == RESEND) {
        add(&reply, last_sent);
        return;
    }
    uint8_t command = wants_argument;
    wants_argument = byte == SET_LEDS || byte == CODE_SET || byte == SET_RATE ? byte : 0;
    if (byte < SET_LEDS && !command)
        add(&reply, RESEND);
    else
        add(&reply, byte == ECHO ? ECHO : ACKNOWLEDGE);
    if (command == CODE_SET && byte == 0) {
        add(&reply, 2);
    } else if (byte == READ_ID) {
        add(&reply, 0xAB);
        add(&reply, 0x83);
    } else if (byte == RESET) {
        add(&reply, SELF_TEST_PASSED);
    }
}

static void receive(void)
{
    reply.length = reply.sent = 0;
    if (pending(&code))
        code.sent = 0;
    uint16_t bits = 0;
    for (uint16_t place = 1; place <= 0x200; place <<= 1) {
        if (!clock_out(true))
            return;
        if (is_high(PIN_PS2_DATA))
            bits |= place;
    }
    clock_out(false);
    set_line(PIN_PS2_DATA, true);
    if (bits == bits_of((uint8_t)bits))
        answer((uint8_t)bits);
    else
        add(&reply, RESEND);
}

bool ps2_has_work(void)
{
    return is_high(PIN_PS2_CLOCK) && (!is_high(PIN_PS2_DATA) || pending(&reply) || pending(&code));
}

void ps2_serve(void)
{
    if (!is_high(PIN_PS2_DATA)) {
        receive();
    } else {
        struct outgoing *outgoing = pending(&reply) ? &reply : &code;
        spin_us(BUS_FREE_US);
        /* The machine may have moved since ps2_has_work() looked. */
        if (!pending(outgoing) || !is_high(PIN_PS2_CLOCK) || !is_high(PIN_PS2_DATA))
            return;
        outgoing->sent = send(outgoing->bytes[outgoing->sent]) ? outgoing->sent + 1 : 0;
    }
    uint16_t end = clock_short() + BYTE_GAP_US * TICKS_PER_US;
    while (!clock_reached(end) || link_is_urgent())
        link_poll();
}

static void deliver(void)
{
    uint32_t start = clock_long();
    while (pending(&code) && clock_long() - start < (uint32_t)GIVE_UP_MS * TICKS_PER_MS) {
        link_poll();
        if (ps2_has_work())
            ps2_serve();
    }
    code.length = code.sent = 0;
}

void ps2_announce(void)
{
    add(&code, SELF_TEST_PASSED);
    deliver();
}

void ps2_key(uint16_t key_code, bool down)
{
    if (key_code >> 8)
        add(&code, EXTENDED);
    if (!down)
        add(&code, BREAK);
    add(&code, (uint8_t)key_code);
    deliver();
}
