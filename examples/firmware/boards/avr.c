/* simavr's ATmega328P, the chip of the Arduino Uno: a 16-bit int and 2 KB of RAM. */
#include "bare_metal.h"
#include <avr/interrupt.h>
#include <avr/sleep.h>

/* The start-up code runs the .init sections in turn, and would call main from .init9. */
__asm__(".pushsection .init8, \"ax\"\n"
        "jmp board_run\n"
        ".popsection");

void board_print(const char *text)
{
    UCSR0B = _BV(TXEN0);
    for (; *text != '\0'; text++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *text;
    }
}

/* simavr stops when the chip sleeps for good, but has no way to pass a status on. */
void board_exit(int status)
{
    board_report("exit", status);
    cli();
    sleep_mode();
}

static volatile uint16_t overflows;

ISR(TIMER1_OVF_vect)
{
    overflows++;
}

uint32_t board_clock(void)
{
    if (TCCR1B == 0) {
        TIMSK1 = _BV(TOIE1);
        TCCR1B = _BV(CS10);
        sei();
    }
    uint16_t high, low;
    do {
        high = overflows;
        low = TCNT1;
    } while (high != overflows);
    return (uint32_t)high << 16 | low;
}
