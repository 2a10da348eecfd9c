/* Everything that takes time. The link is served meanwhile, and if it drops the step in hand, these
   functions do not return but call drop_step(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Lets go of everything, and waits for the next step on an empty stack. It is in main.c. */
__attribute__((noreturn)) void drop_step(void);

/* Refuses the step in hand, unless it is sensible. */
void require(bool sensible);

void wait_for_step(void);
void wait_for_bytes(uint16_t count);
uint8_t take_byte(void);
uint16_t take_word(void);

/* Each wait_ms() counts from the end of the one before, so that small delays do not add up.
   This makes the next one count from now. */
void wait_from_now(void);
void wait_ms(uint16_t ms);

/* Returns on the tick, for a `time` less than 16 ms away. */
void wait_exactly_until(uint16_t time);
/* May be some microseconds late, and gets more of the link's work done. It counts no frames. */
void wait_at_least_until(uint16_t time);

/* Returns once the Spectrum's interrupts are steady, and drops the step if they do not become so. */
void wait_for_frames(void);
/* Returns `lead` ticks before an interrupt. */
void wait_for_edge(uint8_t lead);
