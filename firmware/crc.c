#include "crc.h"

#include <avr/pgmspace.h>

/* A CRC is linear, so the entry for a byte is the XOR of the entries for its bits. */
#define TERM(n, bit, entry) ((n) >> (bit) & 1 ? (entry) : 0)
#define ENTRY(n)                                                                        \
    (TERM(n, 0, 0x77073096UL) ^ TERM(n, 1, 0xEE0E612CUL) ^ TERM(n, 2, 0x076DC419UL) ^   \
     TERM(n, 3, 0x0EDB8832UL) ^ TERM(n, 4, 0x1DB71064UL) ^ TERM(n, 5, 0x3B6E20C8UL) ^   \
     TERM(n, 6, 0x76DC4190UL) ^ TERM(n, 7, 0xEDB88320UL))
#define ENTRIES_4(n) ENTRY(n), ENTRY(n + 1), ENTRY(n + 2), ENTRY(n + 3)
#define ENTRIES_16(n) ENTRIES_4(n), ENTRIES_4(n + 4), ENTRIES_4(n + 8), ENTRIES_4(n + 12)
#define ENTRIES_64(n) ENTRIES_16(n), ENTRIES_16(n + 16), ENTRIES_16(n + 32), ENTRIES_16(n + 48)

static const uint32_t table[256] PROGMEM = {
    ENTRIES_64(0), ENTRIES_64(64), ENTRIES_64(128), ENTRIES_64(192),
};

uint32_t crc_add(uint32_t crc, uint8_t byte)
{
    return pgm_read_dword(&table[(uint8_t)crc ^ byte]) ^ crc >> 8;
}
