/* The keyboard adapter: takes steps from the host's queue, one after another, and times them.

   The only interrupts count time and put received bytes in a ring. All else runs in this one
   thread, which serves the link and the keys that go by frame whenever it waits (wait.h). There is
   no watchdog: after one fires, the Nano's old bootloader loops until the power is cut. */

#include <avr/interrupt.h>

#include "clock.h"
#include "crosspoint.h"
#include "keys.h"
#include "link.h"
#include "pins.h"
#include "replay.h"
#include "slip.h"
#include "streams.h"
#include "wait.h"

#define CHANGE_BYTES 3

/* If not 0, the next keys start so many ticks before an interrupt. */
static uint8_t edge_lead;

static void start_keys(void)
{
    if (edge_lead)
        wait_for_edge(edge_lead);
    edge_lead = 0;
    wait_from_now();
}

static void press_chord(uint8_t count, uint16_t hold_ms)
{
    start_keys();
    for (uint8_t i = 0; i < count; i++) {
        if (i)
            wait_ms(KEY_SLOT_MS);
        keys_set(keys_of_chord(i), true);
    }
    wait_ms(hold_ms);
    for (uint8_t i = 0; i < count; i++) {
        if (i)
            wait_ms(KEY_SLOT_MS);
        keys_set(keys_of_chord(count - 1 - i), false);
    }
}

/* No key goes down until the whole step has come, so a slow host cannot lengthen a hold. */
static void press(void)
{
    uint16_t hold_ms = take_word();
    uint16_t gap_ms = take_word();
    uint8_t count = take_byte();
    require(count >= 1 && count <= MOST_CHORD_KEYS);
    for (uint8_t i = 0; i < count; i++) {
        uint8_t key = take_byte();
        require(keys_have(key));
        keys_put_in_chord(i, key);
    }
    press_chord(count, hold_ms);
    wait_ms(gap_ms);
}

/* Keys that this leaves down stay down. Like a press, it starts only when all of it has come. */
static void change_keys(void)
{
    uint8_t count = take_byte();
    wait_for_bytes(count * CHANGE_BYTES);
    start_keys();
    while (count--) {
        wait_ms(take_word());
        uint8_t change = take_byte();
        uint8_t key = change & (uint8_t)~GOES_DOWN;
        require(keys_have(key));
        keys_set(key, change & GOES_DOWN);
    }
}

static void reset(uint16_t hold_ms)
{
    uint8_t count = keys_reset_chord();
    PORTC |= PIN_RESET;
    press_chord(count, hold_ms);
    PORTC &= (uint8_t)~PIN_RESET;
}

static void pause(uint16_t ms)
{
    wait_from_now();
    wait_ms(ms);
}

static void power_off(uint16_t ms)
{
    PORTC |= PIN_RELAY;
    pause(ms);
    PORTC &= (uint8_t)~PIN_RELAY;
}

static void count_frames(uint8_t lead)
{
    require(!keys_are_ps2());
    replay_stop();
    wait_for_frames();
    replay_begin(lead);
}

static void step(void)
{
    switch (take_byte()) {
    case STEP_WAIT:
        pause(take_word());
        break;
    case STEP_PRESS:
        press();
        break;
    case STEP_RESET:
        reset(take_word());
        break;
    case STEP_POWER_OFF:
        power_off(take_word());
        break;
    case STEP_TAPE:
        play_tape();
        break;
    case STEP_NIBBLES:
        send_nibbles();
        break;
    case STEP_PULSES:
        play_pulses();
        break;
    case STEP_CHANGES:
        change_keys();
        break;
    case STEP_ON_EDGE:
        edge_lead = take_byte();
        break;
    case STEP_COUNT:
        count_frames(take_byte());
        break;
    default:
        require(false);
    }
}

static void let_go(void)
{
    link_dropped = false;
    edge_lead = 0;
    PORTC = 0;
    keys_use(link_interface);
}

/* Not inlined, so that its frame is made after drop_step() has emptied the stack. */
__attribute__((noinline, noreturn)) static void take_steps(void)
{
    if (link_dropped)
        let_go();
    for (;;) {
        wait_for_step();
        step();
    }
}

/* A longjmp() would do the same, for 23 bytes of RAM. */
__attribute__((noinline)) void drop_step(void)
{
    cli();
    SP = RAMEND;
    sei();
    take_steps();
}

int main(void)
{
    DDRC = PIN_RESET | PIN_RELAY | PIN_EAR;
    crosspoint_init();
    clock_init();
    replay_init();
    slip_init();
    sei();
    take_steps();
}
