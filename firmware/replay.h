/* Counts the Spectrum's frames from its /INT line, and moves keys just before their interrupts.

   The keys come from a queue of their own, or live from the host, and move whatever step is
   running. A program may read them sooner after an interrupt than a switch can be moved, so each
   interrupt is foretold from the two before it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol.h"

/* The fields of a COUNT message that follow its session and tag. */
struct count {
    uint32_t frame;
    uint16_t age;
    uint8_t state;
    uint8_t accepted;
    uint8_t taken;
    uint8_t live_serial;
    uint16_t live_frame;
};

/* Set when the host should hear of the count. The link clears it. */
extern bool replay_has_news;

void replay_init(void);

/* Does whatever is due, and returns whether there was anything. Call it every millisecond. */
bool replay_poll(void);
/* Whether keys are about to move, so that it must be called without a break. */
bool replay_is_urgent(void);
/* Whether keys are waiting for their frames. */
bool replay_busy(void);

/* Ends the count, and ignores the interrupts. */
void replay_stop(void);
/* Starts to look for them, unless it is doing so. It stops at one that is out of time. */
void replay_listen(void);
/* Whether the latest two interrupts were a frame apart, and the next is not overdue. */
bool replay_steady(void);
/* When the next interrupt will come, by clock_short(), if they are steady. */
uint16_t replay_next_interrupt(void);

/* Calls the frame under way 0, and starts on the queue. Keys move `lead` ticks early. */
void replay_begin(uint8_t lead);
/* Forgets the keys that were to move, and counts on. Unless the host `asked`, that is a fault. */
void replay_drop(bool asked);
void replay_report(struct count *report);

/* A MOVES or LIVE message is staged a byte at a time, within the room that there was when it began.
   It counts for nothing unless it is then accepted. */
uint16_t replay_room(enum kind kind);
void replay_stage(enum kind kind, uint8_t offset, uint8_t byte);
void replay_accept(enum kind kind, uint8_t number, uint16_t bytes);
