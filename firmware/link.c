#include "link.h"

#include <avr/interrupt.h>
#include <avr/pgmspace.h>

#include "clock.h"
#include "crc.h"
#include "replay.h"
#include "slip.h"

#define HELLO_BYTES 1
#define OPEN_BYTES 3
/* Of a DATA, MOVES or LIVE message. */
#define HEAD_BYTES 4
#define URGENT_BACKLOG 128
/* Counting may start just before a lap ends, so one more than the time rounded up. */
#define SILENCE_LAPS ((SILENCE_MS * TICKS_PER_MS >> 16) + 2)

bool link_dropped;
enum interface link_interface;

static uint8_t queue[QUEUE_BYTES];

static struct status {
    uint8_t kind;
    uint8_t session;
    uint16_t accepted;
    uint16_t taken;
    uint8_t state;
} status = {.kind = KIND_STATUS};

static const struct identity {
    uint8_t kind;
    uint8_t version;
    char name[sizeof NAME - 1];
} identity PROGMEM = {KIND_IDENTITY, VERSION, NAME};

/* The frame that is coming in. What follows its head goes straight to the free part of its queue,
   where it counts for nothing unless the frame proves good. */
static struct {
    union {
        uint8_t head[HEAD_BYTES];
        struct {
            uint8_t kind;
            uint8_t session;
            union {
                uint8_t interface;
                uint16_t position;
                struct {
                    uint8_t number;
                    uint8_t tag;
                };
            };
        };
    };
    uint16_t length;
    uint16_t room;
    bool is_for_replay;
} frame;

static bool identity_due = true;
static bool status_due;
static uint8_t latest_tag;
static bool keys_held;
static uint8_t last_heard_lap;

uint16_t link_queued(void)
{
    return status.accepted - status.taken;
}

uint8_t link_take(void)
{
    uint8_t byte = queue[status.taken++ % QUEUE_BYTES];
    if (status.taken % REPORT_EVERY_BYTES == 0)
        status_due = true;
    return byte;
}

void link_rest(bool holding)
{
    keys_held = holding;
    if (status.state == STATE_BUSY) {
        status.state = STATE_IDLE;
        status_due = true;
    }
}

void link_give_up(enum state why)
{
    status.taken = status.accepted;
    status.state = why;
    keys_held = false;
    replay_drop(false);
    status_due = link_dropped = true;
}

static void begin(uint8_t session)
{
    status.session = session;
    status.accepted = status.taken = 0;
    status.state = STATE_BUSY;
    latest_tag = 0;
    replay_drop(true);
    link_dropped = true;
}

static void open_session(void)
{
    if (frame.session == status.session || frame.session == NO_SESSION ||
        frame.interface > INTERFACE_PS2_UNO)
        return;
    link_interface = frame.interface;
    begin(frame.session);
}

static bool can_accept(uint16_t count)
{
    return frame.session == status.session && status.session != NO_SESSION &&
           status.state <= STATE_BUSY && count <= frame.room;
}

static void accept_steps(uint16_t count)
{
    if (can_accept(count) && frame.position == status.accepted) {
        status.accepted += count;
        status.state = STATE_BUSY;
    }
}

static void handle_message(uint16_t length)
{
    last_heard_lap = clock_laps();
    if (frame.kind == KIND_HELLO && length == HELLO_BYTES) {
        begin(NO_SESSION);
        identity_due = true;
        return;
    }
    if (frame.is_for_replay && length >= HEAD_BYTES) {
        if (can_accept(length - HEAD_BYTES))
            replay_accept(frame.kind, frame.number, length - HEAD_BYTES);
        latest_tag = frame.tag;
        replay_has_news = true;
        return;
    }
    if (frame.kind == KIND_OPEN && length == OPEN_BYTES)
        open_session();
    else if (frame.kind == KIND_DATA && length > HEAD_BYTES)
        accept_steps(length - HEAD_BYTES);
    status_due = true;
}

static void keep(uint8_t byte)
{
    if (frame.length < HEAD_BYTES) {
        frame.head[frame.length] = byte;
        frame.is_for_replay = frame.kind == KIND_MOVES || frame.kind == KIND_LIVE;
        frame.room = frame.is_for_replay ? replay_room(frame.kind) : QUEUE_BYTES - link_queued();
    } else if (frame.length - HEAD_BYTES < frame.room) {
        if (frame.is_for_replay)
            replay_stage(frame.kind, frame.length - HEAD_BYTES, byte);
        else
            queue[(status.accepted + frame.length - HEAD_BYTES) % QUEUE_BYTES] = byte;
    }
    if (frame.length < UINT16_MAX)
        frame.length++;
}

static void receive_more(void)
{
    uint8_t byte = 0;
    enum heard heard = slip_hear(&byte);
    if (heard == HEARD_BYTE) {
        keep(byte);
    } else if (heard != HEARD_NOTHING) {
        if (heard == HEARD_GOOD_END && frame.length > CRC_BYTES)
            handle_message(frame.length - CRC_BYTES);
        frame.length = 0;
    }
}

static void send_more(void)
{
    /* Only one message goes out at a time. */
    static union {
        struct identity identity;
        struct status status;
        struct {
            uint8_t kind, session, tag;
            struct count count;
        } counted;
    } out;
    if (slip_sending()) {
        slip_send_more();
    } else if (identity_due) {
        identity_due = false;
        memcpy_P(&out.identity, &identity, sizeof identity);
        slip_send(&out, sizeof out.identity);
    } else if (status_due) {
        status_due = false;
        out.status = status;
        slip_send(&out, sizeof out.status);
    } else if (replay_has_news) {
        replay_has_news = false;
        out.counted.kind = KIND_COUNT;
        out.counted.session = status.session;
        out.counted.tag = latest_tag;
        replay_report(&out.counted.count);
        slip_send(&out, sizeof out.counted);
    }
}

void link_poll(void)
{
    receive_more();
    send_more();
    if ((status.state == STATE_BUSY || keys_held) &&
        (uint8_t)(clock_laps() - last_heard_lap) >= SILENCE_LAPS)
        link_give_up(STATE_SILENCED);
}

bool link_is_urgent(void)
{
    return slip_backlog() >= URGENT_BACKLOG;
}

bool link_has_work(void)
{
    return slip_backlog() || slip_sending() || identity_due || status_due || replay_has_news;
}

void link_sleep(uint16_t time)
{
    cli();
    if (slip_backlog())
        sei();
    else
        clock_sleep(time);
}
