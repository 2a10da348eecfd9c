/* The conversation with the host, which fills the queue of steps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol.h"

/* No call of link_poll() takes longer than this, interrupts included. */
#define LINK_POLL_US 25

/* Set when the step in hand must be abandoned. main.c clears it. */
extern bool link_dropped;
/* What the host last asked for. */
extern enum interface link_interface;

/* Does a little of whatever is due. */
void link_poll(void);
/* Whether received bytes will be lost unless link_poll() is called soon. */
bool link_is_urgent(void);
bool link_has_work(void);
/* Sleeps until `time` at the latest, or until a byte comes. Call it only when there is no work. */
void link_sleep(uint16_t time);

uint16_t link_queued(void);
uint8_t link_take(void);

/* The queue is empty and the last step is done. While `holding` keys, or moves that wait for their
   frames, silence still counts. */
void link_rest(bool holding);
/* Empties the queue, and takes no more steps in this session. */
void link_give_up(enum state why);
