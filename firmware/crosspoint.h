/* The MT8808 or MT8816 that stands in for the keyboard's switches. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol.h"

void crosspoint_init(void);
void crosspoint_open_all(void);

/* Later calls of crosspoint_set() are about this half-row. */
void crosspoint_select(enum interface chip, uint8_t half_row);
void crosspoint_set(uint8_t column, bool closed);
