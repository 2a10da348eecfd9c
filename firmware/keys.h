/* The Spectrum's keys, by whichever interface is in use. Key n is on half-row n / 5, bit n % 5. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol.h"

#define KEY_COUNT (HALF_ROWS * KEYS_PER_HALF_ROW)
#define MOST_RESET_KEYS 3

/* Lets go of every key by the old interface, then changes to this one. */
void keys_use(enum interface next);
enum interface keys_interface(void);
bool keys_are_ps2(void);

/* At most MOST_CHORD_KEYS may be down. They come up in the reverse order. */
void keys_press(uint8_t key);
void keys_release_last(void);

/* Fills in the keys that reset the machine, and returns how many there are: none, on a matrix. */
uint8_t keys_reset_chord(uint8_t chord[MOST_RESET_KEYS]);
