#include "clock.h"

#include <avr/interrupt.h>
#include <avr/sleep.h>
#include <util/atomic.h>

/* An alarm nearer than this could pass before it is set, and then ring a whole lap late. */
#define NEAREST_ALARM_TICKS 8

static volatile uint16_t laps;

ISR(TIMER1_OVF_vect)
{
    laps++;
}

EMPTY_INTERRUPT(TIMER1_COMPA_vect)

void clock_init(void)
{
    TCCR1A = 0;
    TCCR1B = _BV(CS11);
    TIMSK1 = _BV(TOIE1) | _BV(OCIE1A);
    SMCR = _BV(SE); /* Idle mode: the timer and the UART run on. */
}

uint32_t clock_long(void)
{
    uint16_t low, high;
    ATOMIC_BLOCK(ATOMIC_FORCEON) {
        low = clock_short();
        high = laps;
        if (bit_is_set(TIFR1, TOV1) && low < 0x8000)
            high++; /* It has wrapped, and the interrupt is still to come. */
    }
    return (uint32_t)high << 16 | low;
}

uint8_t clock_laps(void)
{
    return (uint8_t)laps;
}

void clock_sleep(uint16_t time)
{
    if (!clock_reached(time - NEAREST_ALARM_TICKS)) {
        OCR1A = time;
        /* No interrupt can come between these two. */
        sei();
        sleep_cpu();
    }
    sei();
}
