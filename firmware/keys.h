/* The Spectrum's keys, by whichever interface is in use. Key n is on half-row n / 5, bit n % 5.
   After them come the joystick's switches, in the order of a Kempston interface's bits. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol.h"

#define KEY_COUNT (HALF_ROWS * KEYS_PER_HALF_ROW)
#define CONTROL_COUNT (KEY_COUNT + JOYSTICK_SWITCHES)
#define MOST_RESET_KEYS 3

/* An interface needs only one of these lists, so they share their RAM. */
extern union keys_list {
    /* Over PS/2: the keys that are held, in the order in which they went down. */
    uint8_t held[CONTROL_COUNT + MOST_RESET_KEYS];
    /* On the matrix: the live moves that wait for their frame. */
    uint8_t live[CONTROL_COUNT];
} keys_list;

/* Lets go of every key by the old interface, then changes to this one. */
void keys_use(enum interface next);
enum interface keys_interface(void);
bool keys_are_ps2(void);

/* Whether this interface has such a key or switch. */
bool keys_have(uint8_t key);
/* Changes nothing for a key that is so already. */
void keys_set(uint8_t key, bool down);
bool keys_any_down(void);

/* A switch is closed while any of these holds it. */
enum holder { HOLDER_STEP = 1, HOLDER_QUEUE = 2, HOLDER_LIVE = 4 };

/* Moves a key's switch, within MOVE_TICKS. `move` is the key, with GOES_DOWN if it does. Does
   nothing if the chip has no such switch. */
void keys_switch(enum holder holder, uint8_t move);

/* The chord is the keys that the step in hand is to press, by their places in it. */
void keys_put_in_chord(uint8_t place, uint8_t key);
uint8_t keys_of_chord(uint8_t place);
/* Makes it the keys that reset the machine, and returns how many there are: none, on a matrix. */
uint8_t keys_reset_chord(void);
