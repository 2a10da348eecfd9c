#include "crosspoint.h"

#define PLACE(ax, ay) ((ax) % 8 | (ay) << AY_SHIFT | (ax) / 8 * PLACE_AX3)
#define ROW(ax) PLACE(ax, 0), PLACE(ax, 1), PLACE(ax, 2), PLACE(ax, 3), PLACE(ax, 4)
#define STICK(ax) PLACE(ax, JOYSTICK_Y)

/* X0-X7 go to KB2's pins in order, which is not the order of the address lines. */
const uint8_t mt8808_places[] PROGMEM = {
    ROW(5), ROW(2), ROW(1), ROW(0), ROW(3), ROW(4), ROW(6), ROW(7),
};
/* The MT8816 has X6 and X7 at addresses 8 and 9, X8-X11 at 10 to 13, and X12 at 6. */
const uint8_t mt8816_places[] PROGMEM = {
    ROW(5),    ROW(2),    ROW(1),    ROW(0),    ROW(3),   ROW(4), ROW(8), ROW(9),
    STICK(10), STICK(11), STICK(12), STICK(13), STICK(6),
};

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
