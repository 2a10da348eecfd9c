/* Messages on the UART: SLIP delimiters and a CRC. Each call deals with one byte at most, so
   that it fits between two edges of a timed signal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum heard {
    HEARD_NOTHING,
    HEARD_BYTE, /* Of a message or of its CRC: which, only the frame's end will show. */
    HEARD_GOOD_END,
    HEARD_BAD_END,
};

void slip_init(void);

/* How many received bytes are waiting. There is room for 255. */
uint8_t slip_backlog(void);
enum heard slip_hear(uint8_t *byte);

/* Call only when slip_sending() is false, and leave `message` alone until it is again. */
void slip_send(const void *message, uint8_t length);
bool slip_sending(void);
void slip_send_more(void);
