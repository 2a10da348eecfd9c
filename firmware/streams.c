#include "streams.h"

#include "clock.h"
#include "crosspoint.h"
#include "keys.h"
#include "link.h"
#include "pins.h"
#include "wait.h"

static uint16_t next_edge;

static uint16_t checked_width(uint16_t ticks)
{
    require(ticks >= SHORTEST_PULSE_TICKS && ticks <= LONGEST_PULSE_TICKS);
    return ticks;
}

static uint16_t take_width(void)
{
    return checked_width(take_word());
}

static void pulse(uint16_t ticks)
{
    next_edge += ticks;
    wait_exactly_until(next_edge);
    PORTC ^= PIN_EAR;
}

void play_tape(void)
{
    uint16_t leader_pulses = take_word();
    uint16_t leader = take_width();
    uint16_t sync1 = take_width();
    uint16_t sync2 = take_width();
    uint16_t zero = take_width();
    uint16_t one = take_width();
    uint16_t count = take_word();

    next_edge = clock_short();
    PORTC |= PIN_EAR;
    while (leader_pulses--)
        pulse(leader);
    pulse(sync1);
    pulse(sync2);
    while (count--) {
        bool starved = !link_queued();
        uint8_t byte = take_byte();
        if (starved)
            next_edge = clock_short();
        for (uint8_t bit = 0x80; bit; bit >>= 1) {
            pulse(byte & bit ? one : zero);
            pulse(byte & bit ? one : zero);
        }
    }
    wait_from_now();
    wait_ms(TAPE_TAIL_MS);
    PORTC &= (uint8_t)~PIN_EAR;
}

/* A byte that came late would stretch a pulse, and the program's loader would get the blame. */
static uint8_t take_byte_now(void)
{
    if (!link_queued() && !link_dropped)
        link_give_up(STATE_STARVED);
    return take_byte();
}

static uint16_t take_word_now(void)
{
    uint8_t low = take_byte_now();
    return low | (uint16_t)take_byte_now() << 8;
}

static void play_tone(void)
{
    uint16_t width = checked_width(take_word_now());
    for (uint16_t count = take_word_now(); count; count--)
        pulse(width);
}

static void play_bits(void)
{
    uint16_t zero = checked_width(take_word_now());
    uint16_t one = checked_width(take_word_now());
    uint16_t count = take_word_now();
    while (count) {
        uint8_t byte = take_byte_now();
        for (uint8_t bit = 0x80; bit && count; bit >>= 1, count--) {
            pulse(byte & bit ? one : zero);
            pulse(byte & bit ? one : zero);
        }
    }
}

void play_pulses(void)
{
    uint8_t level = take_byte();
    require(level <= 1);
    next_edge = clock_short();
    PORTC = level ? PORTC | PIN_EAR : PORTC & (uint8_t)~PIN_EAR;
    for (uint8_t run; (run = take_byte_now()) != RUN_END;) {
        require(run == RUN_TONE || run == RUN_BITS);
        if (run == RUN_TONE)
            play_tone();
        else
            play_bits();
    }
}

/* The tick in progress may be nearly over, so it does not count. */
static uint16_t at_least(uint8_t us)
{
    return us * TICKS_PER_US + 1;
}

static inline void show(uint8_t column, uint8_t nibble, uint8_t changes)
{
    if (changes & _BV(column))
        crosspoint_set(column, !(nibble & _BV(column)));
}

void send_nibbles(void)
{
    uint8_t half_row = take_byte();
    uint16_t setup = at_least(take_byte());
    uint16_t hold = at_least(take_byte());
    uint16_t count = take_word();
    require(half_row < HALF_ROWS && !keys_are_ps2());

    crosspoint_select(keys_interface(), half_row * KEYS_PER_HALF_ROW);
    uint8_t shown = 0x0F; /* An open switch reads as 1. */
    uint16_t held_until = clock_short();
    while (count--) {
        /* The clock is open here, so a byte may be as late as it likes. */
        bool starved = !link_queued();
        if (starved)
            wait_at_least_until(held_until);
        uint8_t byte = take_byte();
        if (starved)
            held_until = clock_short();
        for (uint8_t half = 0; half < 2; half++) {
            uint8_t nibble = half ? byte & 0x0F : byte >> 4;
            uint8_t changes = nibble ^ shown;
            shown = nibble;
            wait_at_least_until(held_until);
            show(0, nibble, changes);
            show(1, nibble, changes);
            show(2, nibble, changes);
            show(3, nibble, changes);
            clock_spin_until(clock_short() + setup);
            crosspoint_set(CLOCK_BIT, !half);
            held_until = clock_short() + hold;
        }
    }
    wait_at_least_until(held_until);
    crosspoint_open_all();
}
