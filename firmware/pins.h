/* The Nano's pins, as in docs/reference/wiring.md. D8-D13 are all of port B: AX0-2, then AY0-2. */
#pragma once

#include <avr/io.h>

/* Port C. Each is high when active, so the pull-downs hold them off while the board boots. */
#define PIN_RESET _BV(PC0) /* A0, to a transistor that pulls the Spectrum's /RESET low */
#define PIN_RELAY _BV(PC1) /* A1 */
#define PIN_EAR _BV(PC2)   /* A2 */
#define INT_CHANNEL 3      /* A3, an input from the Spectrum's /INT */

/* Port D. */
#define PIN_PS2_CLOCK _BV(PD2)  /* D2 */
#define PIN_PS2_DATA _BV(PD3)   /* D3 */
#define PIN_AX3 _BV(PD4)        /* D4, for the MT8816 */
#define PIN_CHIP_RESET _BV(PD5) /* D5 */
#define PIN_CHIP_DATA _BV(PD6)  /* D6 */
#define PIN_STROBE _BV(PD7)     /* D7 */

#define AX_MASK 7
#define AY_SHIFT 3
