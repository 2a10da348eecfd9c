/* The adapter's protocol. rig/wires/adapter.py holds the same numbers.
 *
 * The host sends the adapter a stream of steps, such as "hold Q for 80 ms". The adapter queues
 * them, runs them in order and times them itself, so USB delays never reach a key or a pulse. The
 * firmware's Python twin is in rig/virtual/adapter/, and the host's driver in rig/drivers/adapter/.
 *
 * This is version 4. Version 3 lacks only what the frame wire needs, and serves a bench without it.
 * The host refuses any other at the greeting, with a bench fault that says to run rig flash.
 *
 * Frames
 * ------
 * The line is 500000 baud, 8N1, with no flow control. Numbers are unsigned and little-endian.
 *
 * A frame is C0, a message, the message's CRC-32 (zlib's), and C0. Between the delimiters, C0 is
 * sent as DB DC and DB as DB DD, as in SLIP. A frame with a wrong CRC gets no answer.
 *
 * Messages
 * --------
 *   From     Kind         Fields, with their sizes in bytes    Meaning
 *   .......  ...........  ...................................  ....................................
 *   Host     01 HELLO                                          End any session and let go of
 *                                                              everything. Answered by IDENTITY
 *   Host     02 OPEN      session 1, interface 1               Drop all work, let go, and begin
 *                                                              this session at position 0. Does
 *                                                              nothing if it is already the session
 *   Host     03 DATA      session 1, position 2, bytes         The next part of the stream. With no
 *                                                              bytes, it only asks for a STATUS
 *   Host     04 MOVES     session 1, position 1, tag 1, moves  The next keys by frame. With none,
 *                                                              it only asks for a COUNT
 *   Host     05 LIVE      session 1, serial 1, tag 1, keys     Keys to move in the soonest frame
 *   Adapter  81 IDENTITY  version 1, name                      The name is spectrum-rig adapter.
 *                                                              Also sent unasked after a restart
 *   Adapter  82 STATUS    session 1, accepted 2, taken 2,      Answers OPEN and DATA; frames that
 *                         state 1                              come close together may share one
 *   Adapter  83 COUNT     session 1, tag 1, frame 4, age 2,    Answers MOVES and LIVE likewise.
 *                         counting 1, accepted 1, taken 1,     Also sent at a fault, and after
 *                         serial 1, live frame 2               every 16th move
 *
 * Sessions are numbered 1-255, and 0 means none. The interface is 0 for an MT8808, 1 for an MT8816,
 * 2 for a Next's PS/2 port and 3 for a ZX-Uno's. HELLO and IDENTITY keep this form in every
 * version, so that a host can always name a mismatch.
 *
 *   State        Meaning
 *   ...........  ..................................................................................
 *   0 idle       Everything accepted has been carried out
 *   1 busy       Steps are queued, running or only partly received
 *   2 silenced   No good frame came for 4 s while busy, or while a key was down or waiting for its
 *                frame. The queue is dropped, and keys, reset, relay and EAR are let go
 *   3 refused    A step had an unknown code or a field out of range. The queue is dropped likewise
 *   4 starved    The queue ran dry within a PULSES step. It is dropped likewise
 *   5 no frames  A step waited 100 ms for steady interrupts. The queue is dropped likewise
 *
 * In states 2 to 5, DATA is ignored until a new session is opened.
 *
 * Sending again, and credit
 * -------------------------
 * A position counts the session's bytes, modulo 65536. accepted is the position after the last byte
 * queued, and taken the position after the last byte that has left the queue. Frames need not begin
 * or end where steps do.
 *
 * The adapter queues a DATA frame only if its session is the current one, its position equals
 * accepted, and all of it fits. A repeated frame therefore does nothing, and nor does one that
 * follows a lost frame.
 *
 * The queue holds 1024 bytes, so the host may send up to position taken + 1024 without waiting. The
 * adapter sends a STATUS unasked each time taken passes a multiple of 128, and when it becomes idle
 * or drops its work.
 *
 *   The host                                        When
 *   ..............................................  ...............................................
 *   Sends HELLO, waits 2 s for the bootloader,      On opening the port, which resets most boards
 *   then repeats it until 5 s
 *   Sends again from accepted, in frames half as    After 50 ms without progress
 *   long (96 bytes of steps at most, 4 at least)
 *   Reports a bench fault                           After 60 such tries in a row; on states 2 to 5
 *   Reports a restart, as a bench fault             On an IDENTITY, or another session's STATUS, in
 *                                                   mid-session
 *   Sends an empty DATA every 250 ms                While it waits, and from a thread while any key
 *                                                   is held. It leaves the adapter alone with 3 s
 *                                                   of work at most
 *   Opens a new session                             To release all keys, after any fault, and on
 *                                                   closing
 *
 * Steps
 * -----
 *   Code  Step       Fields                                  What happens
 *   ....  .........  ......................................  ......................................
 *   1     WAIT       ms 2                                    Nothing
 *   2     PRESS      hold ms 2, gap ms 2, count 1, keys      1-40 keys go down 5 ms apart. After
 *                                                            the hold they come up in reverse, 5 ms
 *                                                            apart. Then the gap
 *   3     RESET      ms 2                                    Pulls the reset line. Over PS/2, also
 *                                                            holds the machine's reset keys
 *   4     POWER_OFF  ms 2                                    Energises the relay
 *   5     TAPE       leader pulses 2; widths of leader,      Plays one block on EAR
 *                    first sync, second sync, zero and one,
 *                    2 each; count 2; bytes
 *   6     NIBBLES    half-row 1, setup us 1, hold us 1,      Clocks the bytes through the switches.
 *                    count 2, bytes                          Refused over PS/2
 *   7     PULSES     level 1, runs                           Sets EAR, and plays the runs with no
 *                                                            gap between them
 *   8     CHANGES    count 1; for each, ms 2 and key 1       For each change, waits that long, then
 *                                                            releases the key, or presses it if 80
 *                                                            is added
 *   9     ON_EDGE    lead 1                                  Makes the next PRESS or CHANGES start
 *                                                            that many half microseconds before an
 *                                                            interrupt
 *   10    COUNT      lead 1                                  Waits for two interrupts, calls the
 *                                                            second's frame 0, and starts on the
 *                                                            queue of moves. Refused over PS/2
 *
 * A key is 5 x half-row + data bit, where half-row 0 is A8 (CAPS to V). Keys 40-44 are a Kempston
 * joystick's right, left, down, up and fire, which an MT8808 refuses. A PRESS or CHANGES starts
 * only once all of it has come, so a resend can lengthen the gap before it but never a hold within
 * it.
 *
 * Changes. Keys stay as the step leaves them, through later steps and while the adapter is idle. A
 * key that is already down, or up, stays so. The host sends a long sequence as steps of 100
 * changes, each of which is in the queue before the last has ended.
 *
 * Tape. Widths are in half microseconds, from 100 to 30000. EAR rises, then changes at the end of
 * each pulse. A bit is two pulses, highest bit first. EAR is low again 1 ms after the last pulse.
 *
 * Pulses. A run is 01, width 2, pulses 2; or 02, widths of zero and one 2 each, bits 2, bytes. 00
 * ends the step, and leaves EAR as it is. Widths and bits are as for tape.
 *
 * Nibbles. Bits 0-3 of the half-row carry a nibble, and bit 4 is the clock. An open switch reads as
 * 1, so the Z80 reads the nibble as it is.
 *
 *   D0-D3  ====X high nibble ==========X low nibble ===========X
 *   D4     ------------+                       +---------------    open
 *                      +-----------------------+                   closed
 *              | setup |     hold      | setup |     hold      |
 *
 * Data switches change one at a time. Setup and hold are minima, and the stream may stall between
 * bytes for as long as the host is late. Every switch opens after the last hold, with no clock
 * edge.
 *
 * Keys by frame
 * -------------
 * Here a frame is the Spectrum's. The timer notes each fall of /INT, and the next is foretold from
 * the last two, which must be 19.8 to 20.15 ms apart. A frame's keys move lead before its
 * interrupt, whatever step is running. A switch is closed while a step, a move or a live key holds
 * it.
 *
 * A move is two bytes: the frames since the move before, and a key as in CHANGES, or 7F for none.
 * Their queue holds 128. Positions count moves modulo 256, and work as for steps. A thread of the
 * host tops the queue up every 50 ms, with 8 moves to a message, and sends each three times once
 * one has been lost. LIVE is taken if its serial is the next and the one before has been made;
 * COUNT then gives its frame. The tag is the latest that was heard, and age is the half
 * microseconds since the frame began.
 *
 *   Counting   Meaning
 *   .........  ....................................................................................
 *   0, 1       Off; in step
 *   2 missed   An interrupt was missing, early or extra
 *   3 dry      A move came less than 2.5 ms before its frame. The host also says so if one has not
 *              come at all
 *   4 dropped  The adapter went into one of the states 2 to 5 while it held keys
 *
 * A fault empties the queue, and stays until the next COUNT step. A new session empties it too, but
 * the count goes on.
 *
 * PS/2
 * ----
 * The adapter is a keyboard with code set 2 and a 12.5 kHz clock. It sends AA when a PS/2 interface
 * is first chosen. A code that the machine interrupts is sent again whole, and one that cannot be
 * sent for 50 ms is dropped, so a machine without power does not stop the queue.
 *
 *                      Next                            ZX-Uno
 *   .................  ..............................  ......................................
 *   CAPS SHIFT         left Shift                      left Ctrl, then a break of right Ctrl
 *   SYMBOL SHIFT       left Ctrl                       Menu
 *   Reset              F4                              right Ctrl+Alt+Delete
 *   Kempston joystick  No codes: an MT8816's switches  Keypad 6, 4, 2 and 8; left Alt is fire
 *
 * The ZX-Uno's built-in key map has CAPS only on left Ctrl, and its letters and digits are empty
 * while Ctrl is down. One flag serves both Ctrl keys, so the break of the other clears it and
 * leaves CAPS down. That break also lets go of SYMBOL, which is pressed again if it was held. This
 * works in the built-in, ES and US maps.
 *
 *   The machine sends                          The adapter answers
 *   .........................................  ...................................
 *   FF                                         FA AA
 *   F2                                         FA AB 83
 *   EE                                         EE
 *   FE                                         Its last byte
 *   ED, F0 or F3, then an argument             FA to each, and then 02 after F0 00
 *   Any other command                          FA, and nothing changes
 *   A damaged byte, or one that is no command  FE
 *
 * A command that comes during a TAPE or PULSES step waits until the block's last pulse. If the
 * adapter restarts while it holds a key, it no longer knows to release it, and a ZX-Uno may keep
 * that key down until it is next pressed.
 *
 * Timing
 * ------
 * pytest tests/firmware holds both the twin and the compiled firmware, in simavr 1.6, to these
 * bounds. No physical board has been measured, and a board's own clock may add up to 0.5%.
 *
 *   Property                                        Bound
 *   ..............................................  ...............................................
 *   A hold, gap, reset or power cut on the matrix   within 0.1 ms
 *   A hold in a sequence on the matrix, or any of   within 0.2 ms
 *   450 changes timed from the first
 *   A hold over PS/2                                1.2 ms longer, within 0.2 ms: a break has one
 *                                                   more byte
 *   A tape pulse, while the host streams            within 5 us
 *   A frame's first move                            within 3 us of 100 us before the interrupt
 *   Its other moves                                 7 us apart at most. Over 14 start sooner, so
 *                                                   that all are in time
 *   A tape pulse, while a key moves by frame        within 60 us
 *   Setup and hold                                  never shorter than asked
 *   Half a PS/2 clock period                        30-50 us
 *   The twin's nibble rate                          within 4% of the firmware's
 *   Presses with 3% of bytes corrupted in each      none lost, doubled or stretched
 *   direction
 *
 * The model of the crosspoint chip also fails a test for a STROBE under 400 ns, or an address that
 * moves under it.
 */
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
