/* The MT8808 or MT8816 that stands in for the keyboard's switches. */
#pragma once

#include <avr/pgmspace.h>
#include <stdbool.h>
#include <stdint.h>
#include <util/delay.h>

#include "pins.h"
#include "protocol.h"

/* The data sheet asks for 20 ns of STROBE and 40 ns of RESET, but across 12 V. We have 5 V. */
#define STROBE_US 0.5
#define RESET_US 3

void crosspoint_init(void);
void crosspoint_open_all(void);

/* Each key's switch: the value for port B, with PLACE_AX3 if AX3 is to be high. */
#define PLACE_AX3 0x80
extern const uint8_t mt8808_places[] PROGMEM;
extern const uint8_t mt8816_places[] PROGMEM;

/* These are inline, because the nibble stream moves 75,000 switches a second, and a frame's keys
   should all move at once. */

/* Addresses a key's switch. Only an MT8816 has room for the joystick's. */
__attribute__((always_inline)) static inline void crosspoint_select(enum interface chip, uint8_t key)
{
    uint8_t place = pgm_read_byte((chip == INTERFACE_MT8808 ? mt8808_places : mt8816_places) + key);
    if (place & PLACE_AX3)
        PORTD |= PIN_AX3;
    else
        PORTD &= (uint8_t)~PIN_AX3;
    PORTB = place & (uint8_t)~PLACE_AX3;
}

/* Sets the switch that is addressed. */
__attribute__((always_inline)) static inline void crosspoint_strobe(bool closed)
{
    if (closed)
        PORTD |= PIN_CHIP_DATA;
    else
        PORTD &= (uint8_t)~PIN_CHIP_DATA;
    PORTD |= PIN_STROBE;
    _delay_us(STROBE_US);
    PORTD &= (uint8_t)~PIN_STROBE;
}

/* Sets a switch in the same half-row as the one that is addressed. */
__attribute__((always_inline)) static inline void crosspoint_set(uint8_t column, bool closed)
{
    PORTB = (uint8_t)((PORTB & AX_MASK) | column << AY_SHIFT);
    crosspoint_strobe(closed);
}
