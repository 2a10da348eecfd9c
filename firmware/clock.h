/* Time, in ticks of half a microsecond. */
#pragma once

#include <avr/io.h>
#include <stdbool.h>
#include <stdint.h>

#define TICKS_PER_US 2
#define TICKS_PER_MS 2000

void clock_init(void);

/* Wraps every 33 ms, so it serves for waits of up to 16 ms. */
static inline uint16_t clock_short(void)
{
    return TCNT1;
}

static inline bool clock_reached(uint16_t time)
{
    return (int16_t)(clock_short() - time) >= 0;
}

static inline void clock_spin_until(uint16_t time)
{
    while (!clock_reached(time))
        continue;
}

/* Wraps every 36 minutes. Its low half is clock_short(). */
uint32_t clock_long(void);

/* Counts the wraps of clock_short(). Much cheaper than clock_long(). */
uint8_t clock_laps(void);

/* Call with interrupts off. Turns them on, and sleeps until one comes or it is `time`. */
void clock_sleep(uint16_t time);
