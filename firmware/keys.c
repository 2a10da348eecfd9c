#include "keys.h"

#include <avr/pgmspace.h>
#include <string.h>

#include "crosspoint.h"
#include "ps2.h"

#define KEY_CAPS 0
#define KEY_SYMBOL 36
/* Keys that only a PC has. */
enum { KEY_F4 = CONTROL_COUNT, KEY_RIGHT_CTRL, KEY_LEFT_ALT, KEY_DELETE, KEY_END };

#define LEFT_SHIFT 0x12
#define LEFT_CTRL 0x14
#define RIGHT_CTRL 0xE014
#define MENU 0xE02F

/* Set 2, a half-row to a line. The two shifts differ by machine. */
static const uint16_t ps2_codes[KEY_END] PROGMEM = {
    0x00, 0x1A, 0x22, 0x21, 0x2A, /* CAPS Z X C V */
    0x1C, 0x1B, 0x23, 0x2B, 0x34, /* A S D F G */
    0x15, 0x1D, 0x24, 0x2D, 0x2C, /* Q W E R T */
    0x16, 0x1E, 0x26, 0x25, 0x2E, /* 1 2 3 4 5 */
    0x45, 0x46, 0x3E, 0x3D, 0x36, /* 0 9 8 7 6 */
    0x4D, 0x44, 0x43, 0x3C, 0x35, /* P O I U Y */
    0x5A, 0x4B, 0x42, 0x3B, 0x33, /* ENTER L K J H */
    0x29, 0x00, 0x3A, 0x31, 0x32, /* SPACE SYMBOL M N B */
    0x74, 0x6B, 0x72, 0x75, 0x11, /* A ZX-Uno's joystick: keypad 6, 4, 2 and 8, and Alt */
    [KEY_F4] = 0x0C,
    [KEY_RIGHT_CTRL] = RIGHT_CTRL,
    [KEY_LEFT_ALT] = 0x11,
    [KEY_DELETE] = 0xE071,
};

#define HOLDER_BITS 3
#define ANY_HOLDER (HOLDER_STEP | HOLDER_QUEUE | HOLDER_LIVE)
#define KEY_TOP_BIT (0x100 >> HOLDER_BITS)
_Static_assert(KEY_END <= 2 * KEY_TOP_BIT && MOST_CHORD_KEYS <= CONTROL_COUNT, "A chord must fit");

union keys_list keys_list;

static enum interface interface;
static uint8_t held_count;
/* What holds each switch closed, and how many holds that makes in all. */
static uint8_t holders[CONTROL_COUNT];
static uint8_t holds;
/* RAM is short, so the chord's nth key is in the five spare bits of holders[n], and bit n of this. */
static uint8_t chord_top_bits[(MOST_CHORD_KEYS + 7) / 8];

enum interface keys_interface(void)
{
    return interface;
}

bool keys_are_ps2(void)
{
    return interface >= INTERFACE_PS2_NEXT;
}

static uint16_t ps2_code(uint8_t key)
{
    /* On the ZX-Uno, Shift changes the PC's layout and is no Spectrum key. */
    if (key == KEY_CAPS)
        return interface == INTERFACE_PS2_NEXT ? LEFT_SHIFT : LEFT_CTRL;
    if (key == KEY_SYMBOL)
        return interface == INTERFACE_PS2_NEXT ? LEFT_CTRL : MENU;
    return pgm_read_word(&ps2_codes[key]);
}

/* The ZX-Uno's built-in key map has CAPS only on left Ctrl, and no letters or digits while Ctrl is
   down. A break of right Ctrl clears that flag and leaves CAPS down, but lets go of SYMBOL. */
static void cancel_ctrl(void)
{
    ps2_key(RIGHT_CTRL, false);
    if (memchr(keys_list.held, KEY_SYMBOL, held_count))
        ps2_key(MENU, true);
}

void keys_switch(enum holder holder, uint8_t move)
{
    uint8_t key = move & (uint8_t)~GOES_DOWN;
    if (!keys_have(key))
        return;
    uint8_t holding = holders[key] & (uint8_t)~holder;
    if (move & GOES_DOWN)
        holding |= holder;
    crosspoint_select(interface, key);
    crosspoint_strobe(holding & ANY_HOLDER);
    if (holding > holders[key])
        holds++;
    else if (holding < holders[key])
        holds--;
    holders[key] = holding;
}

static void send_ps2(uint8_t key, bool down)
{
    /* Only the ZX-Uno has keys for its joystick. A Next's is wired to switches too. */
    bool is_joystick = key >= KEY_COUNT && key < CONTROL_COUNT;
    if (is_joystick && interface != INTERFACE_PS2_UNO) {
        keys_switch(HOLDER_STEP, down ? key | GOES_DOWN : key);
    } else {
        ps2_key(ps2_code(key), down);
        if (interface == INTERFACE_PS2_UNO && key == KEY_CAPS && down)
            cancel_ctrl();
    }
}

bool keys_have(uint8_t key)
{
    return key < (interface == INTERFACE_MT8808 ? KEY_COUNT : CONTROL_COUNT);
}

void keys_set(uint8_t key, bool down)
{
    if (!keys_are_ps2()) {
        keys_switch(HOLDER_STEP, down ? key | GOES_DOWN : key);
        return;
    }
    uint8_t *place = memchr(keys_list.held, key, held_count);
    if (down == (place != NULL))
        return;
    if (down)
        keys_list.held[held_count++] = key;
    else
        memmove(place, place + 1, (size_t)(&keys_list.held[--held_count] - place));
    send_ps2(key, down);
}

bool keys_any_down(void)
{
    return held_count || holds;
}

void keys_use(enum interface next)
{
    crosspoint_open_all();
    memset(holders, 0, sizeof holders);
    holds = 0;
    while (held_count)
        keys_set(keys_list.held[held_count - 1], false);
    bool was_ps2 = keys_are_ps2();
    interface = next;
    if (keys_are_ps2() && !was_ps2)
        ps2_announce();
}

void keys_put_in_chord(uint8_t place, uint8_t key)
{
    holders[place] = (uint8_t)(key << HOLDER_BITS) | (holders[place] & ANY_HOLDER);
    uint8_t bit = _BV(place % 8);
    if (key & KEY_TOP_BIT)
        chord_top_bits[place / 8] |= bit;
    else
        chord_top_bits[place / 8] &= (uint8_t)~bit;
}

uint8_t keys_of_chord(uint8_t place)
{
    uint8_t key = holders[place] >> HOLDER_BITS;
    return chord_top_bits[place / 8] & _BV(place % 8) ? key | KEY_TOP_BIT : key;
}

uint8_t keys_reset_chord(void)
{
    uint8_t count = 0;
    if (interface == INTERFACE_PS2_NEXT) {
        keys_put_in_chord(count++, KEY_F4);
    } else if (interface == INTERFACE_PS2_UNO) {
        keys_put_in_chord(count++, KEY_RIGHT_CTRL);
        keys_put_in_chord(count++, KEY_LEFT_ALT);
        keys_put_in_chord(count++, KEY_DELETE);
    }
    return count;
}
