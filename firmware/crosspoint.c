#include "crosspoint.h"

#include <util/delay.h>

#include "pins.h"

/* The data sheet asks for 20 ns of STROBE and 40 ns of RESET, but across 12 V. We have 5 V. */
#define STROBE_US 0.5
#define RESET_US 3

/* The MT8816's addresses 6 and 7 are X12 and X13. X6 and X7 are found at 8 and 9. */
#define MT8816_FIRST_MOVED_X 6
#define MT8816_MOVED_BY 2

/* X0-X7 go to KB2's pins in order, which is not the order of the address lines. */
static const uint8_t x_of_half_row[HALF_ROWS] = {5, 2, 1, 0, 3, 4, 6, 7};

static uint8_t ax;

void crosspoint_init(void)
{
    /* A resistor has held RESET high since power came, and it stays high until STROBE is driven. */
    PORTD |= PIN_CHIP_RESET;
    DDRD |= PIN_CHIP_RESET | PIN_STROBE | PIN_CHIP_DATA | PIN_AX3;
    DDRB = 0x3F;
    crosspoint_open_all();
}

void crosspoint_open_all(void)
{
    PORTD |= PIN_CHIP_RESET;
    _delay_us(RESET_US);
    PORTD &= (uint8_t)~PIN_CHIP_RESET;
}

void crosspoint_select(enum interface chip, uint8_t half_row)
{
    uint8_t address = x_of_half_row[half_row];
    if (chip == INTERFACE_MT8816 && address >= MT8816_FIRST_MOVED_X)
        address += MT8816_MOVED_BY;
    if (address & 8)
        PORTD |= PIN_AX3;
    else
        PORTD &= (uint8_t)~PIN_AX3;
    ax = address & 7;
}

void crosspoint_set(uint8_t column, bool closed)
{
    PORTB = (uint8_t)(ax | column << AY_SHIFT);
    if (closed)
        PORTD |= PIN_CHIP_DATA;
    else
        PORTD &= (uint8_t)~PIN_CHIP_DATA;
    PORTD |= PIN_STROBE;
    _delay_us(STROBE_US);
    PORTD &= (uint8_t)~PIN_STROBE;
}
