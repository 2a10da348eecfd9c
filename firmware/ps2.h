/* A keyboard's end of the PS/2 lines. They are only ever pulled low: the machine pulls them up,
   to whatever voltage it can bear. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Says that the keyboard has just passed its self-test. */
void ps2_announce(void);

/* `code` is from set 2, with 0xE0 as its high byte if it is an extended one. */
void ps2_key(uint16_t code, bool down);

bool ps2_has_work(void);
/* Takes a command from the machine, or sends it one byte. Lasts about 1.2 ms. */
void ps2_serve(void);
