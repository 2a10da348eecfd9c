/* CRC-32, as in Ethernet and zlib. */
#pragma once

#include <stdint.h>

#define CRC_BYTES 4
#define CRC_START 0xFFFFFFFFUL
/* What is left after a message followed by its own CRC. */
#define CRC_RESIDUE 0xDEBB20E3UL

uint32_t crc_add(uint32_t crc, uint8_t byte);
