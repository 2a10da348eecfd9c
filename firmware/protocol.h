/* The numbers of docs/reference/adapter-protocol.md. rig/wires/adapter.py holds the same ones. */
#pragma once

#define NAME "spectrum-rig adapter"
#define VERSION 3
#define BAUD 500000UL

#define QUEUE_BYTES 1024
#define REPORT_EVERY_BYTES 128
#define SILENCE_MS 4000UL
#define NO_SESSION 0

#define SHORTEST_PULSE_TICKS 100
#define LONGEST_PULSE_TICKS 30000
#define TAPE_TAIL_MS 1
#define KEY_SLOT_MS 5
#define MOST_CHORD_KEYS 40
#define HALF_ROWS 8
#define KEYS_PER_HALF_ROW 5
#define CLOCK_BIT 4
#define JOYSTICK_SWITCHES 5
#define JOYSTICK_Y 5
#define GOES_DOWN 0x80

enum kind {
    KIND_HELLO = 0x01,
    KIND_OPEN = 0x02,
    KIND_DATA = 0x03,
    KIND_IDENTITY = 0x81,
    KIND_STATUS = 0x82,
};

enum state {
    STATE_IDLE = 0,
    STATE_BUSY = 1,
    STATE_SILENCED = 2,
    STATE_REFUSED = 3,
    STATE_STARVED = 4,
};

enum interface {
    INTERFACE_MT8808 = 0,
    INTERFACE_MT8816 = 1,
    INTERFACE_PS2_NEXT = 2,
    INTERFACE_PS2_UNO = 3,
};

enum step {
    STEP_WAIT = 1,
    STEP_PRESS = 2,
    STEP_RESET = 3,
    STEP_POWER_OFF = 4,
    STEP_TAPE = 5,
    STEP_NIBBLES = 6,
    STEP_PULSES = 7,
    STEP_CHANGES = 8,
};

enum run {
    RUN_END = 0,
    RUN_TONE = 1,
    RUN_BITS = 2,
};
