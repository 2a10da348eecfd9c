/* Runs an ATmega328P in simavr for Python, and logs what its pins and its UART do. */

#include <simavr/avr_acomp.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_timer.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>
#include <stdlib.h>
#include <string.h>

enum { DDRB = 0x24, PORTB, DDRC = 0x27, PORTC, DDRD = 0x2A, PORTD, UCSR0A = 0xC0, UBRR0L = 0xC4 };
enum { EVENT_PINS, EVENT_BYTE };

DEFINE_FIFO(uint16_t, uart_fifo);

struct event {
    uint64_t cycle, kind, value;
};

struct chip {
    avr_t *avr;
    avr_uart_t *uart;
    uint64_t pins;
    struct event *events;
    int count;
    uint16_t lowest_sp;
    int deepest_fifo;
};

static void note(struct chip *chip, int kind, uint64_t value)
{
    chip->events[chip->count++] = (struct event){chip->avr->cycle, kind, value};
}

static void on_byte(avr_irq_t *irq, uint32_t value, void *chip)
{
    note(chip, EVENT_BYTE, value);
}

/* simavr's own would hold a sleeping chip to the wall clock. */
static void never_sleep(avr_t *avr, avr_cycle_count_t cycles) {}

static void never_log(avr_t *avr, const int level, const char *format, va_list arguments) {}

/* Wakes simavr, which would otherwise skip past the end of a run while the chip sleeps. */
static avr_cycle_count_t fence(avr_t *avr, avr_cycle_count_t when, void *chip)
{
    return when + 1;
}

struct chip *chip_new(uint8_t *flash, uint32_t size)
{
    struct chip *chip = calloc(1, sizeof *chip);
    avr_global_logger_set(never_log);
    avr_t *avr = chip->avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    avr_loadcode(avr, flash, size, 0);
    avr->frequency = 16000000;
    avr->sleep = never_sleep;
    uint32_t flags = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT),
                            on_byte, chip);
    for (avr_io_t *io = avr->io_port; io; io = io->next)
        if (!strcmp(io->kind, "uart"))
            chip->uart = (avr_uart_t *)io;
    /* On the chip, the comparator takes the place of PB0 as what the timer captures. simavr leaves
       both connected. */
    avr_unconnect_irq(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('B'), 0),
                      avr_io_getirq(avr, AVR_IOCTL_TIMER_GETIRQ('1'), TIMER_IRQ_IN_ICP));
    chip->lowest_sp = avr->ramend;
    return chip;
}

void chip_free(struct chip *chip)
{
    avr_terminate(chip->avr);
    free(chip->avr);
    free(chip);
}

int chip_cycles_per_bit(struct chip *chip)
{
    const uint8_t *data = chip->avr->data;
    return (data[UBRR0L] + 1) * (data[UCSR0A] & 2 ? 8 : 16);
}

int chip_lowest_sp(struct chip *chip)
{
    return chip->lowest_sp;
}

/* simavr's UART holds 63 unread bytes where a real one holds 2, with a third on its way in. */
int chip_deepest_fifo(struct chip *chip)
{
    return chip->deepest_fifo;
}

uint64_t chip_cycle(struct chip *chip)
{
    return chip->avr->cycle;
}

/* The start bit begins now. */
void chip_hear(struct chip *chip, uint8_t byte)
{
    /* simavr takes eleven bit times over a byte. */
    chip->uart->cycles_per_byte = 10 * chip_cycles_per_bit(chip);
    avr_raise_irq(avr_io_getirq(chip->avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_INPUT), byte);
    int depth = uart_fifo_get_read_size(&chip->uart->input);
    if (depth > chip->deepest_fifo)
        chip->deepest_fifo = depth;
}

/* What these pins of port D read as while they are inputs. */
void chip_drive_port_d(struct chip *chip, uint8_t mask, uint8_t levels)
{
    avr_ioport_external_t outside = {.name = 'D', .mask = mask, .value = levels};
    avr_ioctl(chip->avr, AVR_IOCTL_IOPORT_SET_EXTERNAL('D'), &outside);
    for (int pin = 0; pin < 8; pin++)
        if (mask >> pin & 1)
            avr_raise_irq(avr_io_getirq(chip->avr, AVR_IOCTL_IOPORT_GETIRQ('D'), pin),
                          levels >> pin & 1);
}

void chip_drive_a3(struct chip *chip, int millivolts)
{
    avr_raise_irq(avr_io_getirq(chip->avr, AVR_IOCTL_ACOMP_GETIRQ, ACOMP_IRQ_ADC3), millivolts);
}

/* Runs to `cycle`, or until `events` is full. Returns their number, or -1 if the chip crashed. */
int chip_run(struct chip *chip, uint64_t cycle, struct event *events, int room)
{
    avr_t *avr = chip->avr;
    const uint8_t *data = avr->data;
    chip->events = events;
    chip->count = 0;
    if (avr->cycle >= cycle)
        return 0;
    avr_cycle_timer_register(avr, cycle - avr->cycle, fence, chip);
    while (avr->cycle < cycle && chip->count < room - 2) {
        int state = avr_run(avr);
        if (state == cpu_Done || state == cpu_Crashed)
            return -1;
        uint64_t pins = data[PORTB] | data[PORTC] << 8 | data[PORTD] << 16 |
                        (uint64_t)(data[DDRB] | data[DDRC] << 8 | data[DDRD] << 16) << 24;
        if (pins != chip->pins)
            note(chip, EVENT_PINS, chip->pins = pins);
        /* Only with interrupts on: between the writes of its two halves, SP is neither value. */
        uint16_t sp = data[R_SPL] | data[R_SPH] << 8;
        if (sp < chip->lowest_sp && avr->sreg[S_I] && !avr->interrupt_state)
            chip->lowest_sp = sp;
    }
    avr_cycle_timer_cancel(avr, fence, chip);
    return chip->count;
}
