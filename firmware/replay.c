#include "replay.h"

#include "clock.h"
#include "keys.h"
#include "pins.h"

/* More than any one turn of a wait takes, so that the last of the wait can be spun out. */
#define SPIN_TICKS (40 * TICKS_PER_US)
/* From the end of that wait until the first switch has moved. */
#define FIRST_MOVE_TICKS 9

struct move {
    uint8_t after_frames;
    uint8_t key;
};

bool replay_has_news;

static struct count count;

/* The latest interrupt, and the length of the frame that it ended: 0 if that is not known. */
static uint16_t interrupt_time;
static uint16_t period;

/* What is next to do in this frame, and how many ticks after its interrupt. While it is NOTHING the
   wire is ignored, as an input that is left open may chatter. */
static enum { NOTHING, TO_FIND_FIRST, TO_PLAN, TO_MOVE, TO_GIVE_UP } next;
static uint16_t next_age;
static uint8_t lead_ticks;

static struct move queue[FRAME_QUEUE_MOVES];
static bool queue_runs;
/* The frame of the latest move that was planned. */
static uint32_t queue_frame;
static uint8_t queue_planned;

/* Of the moves in keys_list.live. */
static uint8_t live_count;
static uint8_t live_planned;

void replay_init(void)
{
    /* The comparator goes high when /INT falls below the 1.1 V reference, and the timer notes when.
       The timer's own pin for that is taken by the crosspoint's address. */
    ADMUX = INT_CHANNEL;
    ADCSRB = _BV(ACME);
    ACSR = _BV(ACBG) | _BV(ACIC);
    TCCR1B |= _BV(ICNC1) | _BV(ICES1);
}

static uint16_t age(void)
{
    return clock_short() - interrupt_time;
}

static void forget_moves(void)
{
    queue_runs = false;
    count.taken = count.accepted;
    queue_planned = live_count = live_planned = 0;
}

static void fail(enum counting why)
{
    if (count.state == COUNTING_IN_STEP) {
        count.state = why;
        replay_has_news = true;
        /* Moves that are waiting for the next count are none of this one's. */
        if (queue_runs)
            forget_moves();
    }
}

static void lose_frames(void)
{
    fail(COUNTING_MISSED);
    next = NOTHING;
    period = queue_planned = live_count = live_planned = 0;
}

static void await_interrupt(void)
{
    next = TO_GIVE_UP;
    next_age = LONGEST_FRAME_TICKS;
}

static void note_interrupt(void)
{
    uint16_t time = ICR1;
    TIFR1 = _BV(ICF1);
    uint16_t length = time - interrupt_time;
    interrupt_time = time;
    count.frame++;
    if (next == TO_FIND_FIRST) {
        await_interrupt();
    } else if (next == TO_GIVE_UP && length >= SHORTEST_FRAME_TICKS &&
               length <= LONGEST_FRAME_TICKS) {
        period = length;
        next = TO_PLAN;
        next_age = period - PLAN_TICKS;
    } else {
        lose_frames();
    }
}

static struct move *queued(uint8_t place)
{
    return &queue[place % FRAME_QUEUE_MOVES];
}

/* Settles which keys move before the next interrupt. */
static void plan(void)
{
    for (uint8_t place = count.taken; queue_runs && place != count.accepted; place++) {
        uint32_t frame = queue_frame + queued(place)->after_frames;
        if (frame > count.frame + 1)
            break;
        queue_frame = frame;
        queue_planned++;
        if (frame <= count.frame)
            fail(COUNTING_DRY);
    }
    live_planned = live_count;
    uint16_t needed = (queue_planned + live_planned) * MOVE_TICKS;
    if (needed) {
        next = TO_MOVE;
        next_age = period - (needed > lead_ticks ? needed : lead_ticks);
        next_age -= SPIN_TICKS + FIRST_MOVE_TICKS;
    } else {
        await_interrupt();
    }
}

static void move_keys(void)
{
    uint8_t taken = count.taken, end = taken + queue_planned;
    clock_spin_until(interrupt_time + next_age + SPIN_TICKS);
    for (uint8_t place = taken; place != end; place++)
        keys_switch(HOLDER_QUEUE, queued(place)->key);
    for (uint8_t i = 0; i < live_planned; i++)
        keys_switch(HOLDER_LIVE, keys_list.live[i]);
    count.taken = end;
    queue_planned = 0;
    if (live_planned)
        live_count = live_planned = 0;
    if (taken / REPORT_EVERY_MOVES != end / REPORT_EVERY_MOVES)
        replay_has_news = true;
    if (bit_is_set(TIFR1, ICF1))
        fail(COUNTING_MISSED);
    await_interrupt();
}

/* Kept out of replay_poll(), which runs between any two bytes from the host, and must be quick. */
__attribute__((noinline)) static void work(void)
{
    if (bit_is_set(TIFR1, ICF1))
        note_interrupt();
    else if (next == TO_PLAN)
        plan();
    else if (next == TO_MOVE)
        move_keys();
    else
        lose_frames();
}

bool replay_poll(void)
{
    if (next == NOTHING || (bit_is_clear(TIFR1, ICF1) && age() < next_age))
        return false;
    work();
    return true;
}

bool replay_is_urgent(void)
{
    return next == TO_MOVE;
}

bool replay_busy(void)
{
    return count.taken != count.accepted || live_count;
}

void replay_stop(void)
{
    count.state = COUNTING_OFF;
    lose_frames();
}

void replay_listen(void)
{
    if (next == NOTHING) {
        TIFR1 = _BV(ICF1);
        interrupt_time = clock_short();
        await_interrupt();
        next = TO_FIND_FIRST;
    }
}

bool replay_steady(void)
{
    return period;
}

uint16_t replay_next_interrupt(void)
{
    return interrupt_time + period;
}

void replay_begin(uint8_t lead)
{
    lead_ticks = lead;
    count.frame = queue_frame = 0;
    count.state = COUNTING_IN_STEP;
    queue_runs = true;
}

void replay_drop(bool asked)
{
    if (asked)
        count.accepted = count.live_serial = 0;
    else if (replay_busy() || keys_any_down())
        fail(COUNTING_DROPPED);
    forget_moves();
}

void replay_report(struct count *report)
{
    count.age = age();
    *report = count;
}

uint16_t replay_room(enum kind kind)
{
    if (kind == KIND_MOVES)
        return (FRAME_QUEUE_MOVES - (uint8_t)(count.accepted - count.taken)) * sizeof *queue;
    return live_count || keys_are_ps2() ? 0 : sizeof keys_list.live;
}

void replay_stage(enum kind kind, uint8_t offset, uint8_t byte)
{
    if (kind == KIND_MOVES)
        ((uint8_t *)queued(count.accepted + offset / sizeof *queue))[offset % sizeof *queue] = byte;
    else
        keys_list.live[offset] = byte;
}

void replay_accept(enum kind kind, uint8_t number, uint16_t bytes)
{
    if (kind == KIND_MOVES) {
        if (number == count.accepted)
            count.accepted += bytes / sizeof *queue;
    } else if (number == (uint8_t)(count.live_serial + 1) && !live_count &&
               count.state == COUNTING_IN_STEP) {
        count.live_serial = number;
        count.live_frame = count.frame + (next == TO_PLAN ? 1 : 2);
        live_count = bytes;
    }
}
