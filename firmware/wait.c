#include "wait.h"

#include "clock.h"
#include "keys.h"
#include "link.h"
#include "ps2.h"
#include "replay.h"

#define POLL_TICKS (LINK_POLL_US * TICKS_PER_US)
#define USUAL_POLL_TICKS (10 * TICKS_PER_US)
/* Longer than a turn of serve_once(), and short enough for wait_exactly_until(). */
#define NEAR_TICKS (3 * TICKS_PER_MS)

/* When the latest wait_ms() was due to end. */
static uint32_t wait_end;

static void drop_if_told(void)
{
    if (link_dropped)
        drop_step();
}

static void poll(void)
{
    if (!replay_poll())
        link_poll();
    drop_if_told();
}

/* Sleeps until `time` at the latest, unless there is work to do. */
static void sleep_if_idle(uint16_t time)
{
    if (link_has_work() || replay_is_urgent())
        return;
    uint16_t latest = clock_short() + TICKS_PER_MS;
    link_sleep((int16_t)(time - latest) < 0 ? time : latest);
}

/* One turn of a wait that can afford to be a millisecond late. */
static void serve_once(uint16_t sleep_until)
{
    drop_if_told();
    if (keys_are_ps2() && ps2_has_work())
        ps2_serve();
    else
        sleep_if_idle(sleep_until);
    poll();
}

void require(bool sensible)
{
    if (!sensible)
        link_give_up(STATE_REFUSED);
    drop_if_told();
}

void wait_for_step(void)
{
    drop_if_told();
    while (!link_queued()) {
        link_rest(keys_any_down() || replay_busy());
        serve_once(clock_short() + TICKS_PER_MS);
    }
}

void wait_for_bytes(uint16_t count)
{
    drop_if_told();
    while (link_queued() < count)
        serve_once(clock_short() + TICKS_PER_MS);
}

uint8_t take_byte(void)
{
    drop_if_told();
    while (!link_queued())
        serve_once(clock_short() + TICKS_PER_MS);
    return link_take();
}

uint16_t take_word(void)
{
    uint8_t low = take_byte();
    return low | (uint16_t)take_byte() << 8;
}

void wait_from_now(void)
{
    wait_end = clock_long();
}

void wait_ms(uint16_t ms)
{
    wait_end += (uint32_t)ms * TICKS_PER_MS;
    drop_if_told();
    for (int32_t left; (left = (int32_t)(wait_end - clock_long())) > 0;)
        serve_once(left > TICKS_PER_MS ? clock_short() + TICKS_PER_MS : (uint16_t)wait_end);
}

void wait_exactly_until(uint16_t time)
{
    while (!clock_reached(time - POLL_TICKS)) {
        poll();
        sleep_if_idle(time - POLL_TICKS);
    }
    clock_spin_until(time);
}

void wait_at_least_until(uint16_t time)
{
    do {
        link_poll();
        drop_if_told();
    } while (!clock_reached(time - USUAL_POLL_TICKS) || link_is_urgent());
    clock_spin_until(time);
}

void wait_for_frames(void)
{
    wait_from_now();
    while (!replay_steady()) {
        if (clock_long() - wait_end > (uint32_t)STEADY_WITHIN_MS * TICKS_PER_MS)
            link_give_up(STATE_NO_FRAMES);
        replay_listen();
        serve_once(clock_short() + TICKS_PER_MS);
    }
}

void wait_for_edge(uint8_t lead)
{
    uint16_t edge;
    for (;;) {
        wait_for_frames();
        edge = replay_next_interrupt() - lead;
        if ((uint16_t)(edge - clock_short()) < NEAR_TICKS)
            break;
        serve_once(clock_short() + TICKS_PER_MS);
    }
    wait_exactly_until(edge);
}
