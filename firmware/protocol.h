/* The numbers of docs/reference/adapter-protocol.md. rig/wires/adapter.py holds the same ones. */
#pragma once

#define NAME "spectrum-rig adapter"
#define VERSION 4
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

#define SHORTEST_FRAME_TICKS 39600
#define LONGEST_FRAME_TICKS 40300
#define STEADY_WITHIN_MS 100
#define PLAN_TICKS 5000
#define MOVE_TICKS 14
#define FRAME_QUEUE_MOVES 128
#define REPORT_EVERY_MOVES 16

enum kind {
    KIND_HELLO = 0x01,
    KIND_OPEN = 0x02,
    KIND_DATA = 0x03,
    KIND_MOVES = 0x04,
    KIND_LIVE = 0x05,
    KIND_IDENTITY = 0x81,
    KIND_STATUS = 0x82,
    KIND_COUNT = 0x83,
};

enum state {
    STATE_IDLE = 0,
    STATE_BUSY = 1,
    STATE_SILENCED = 2,
    STATE_REFUSED = 3,
    STATE_STARVED = 4,
    STATE_NO_FRAMES = 5,
};

enum counting {
    COUNTING_OFF = 0,
    COUNTING_IN_STEP = 1,
    COUNTING_MISSED = 2,
    COUNTING_DRY = 3,
    COUNTING_DROPPED = 4,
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
    STEP_ON_EDGE = 9,
    STEP_COUNT = 10,
};

enum run {
    RUN_END = 0,
    RUN_TONE = 1,
    RUN_BITS = 2,
};
