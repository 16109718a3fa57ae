// A sketch never ends. This stops the emulated Uno after two of its seconds, by sleeping for good.
#include <Arduino.h>
#include <avr/sleep.h>

// The Arduino core calls this just before setup().
void initVariant()
{
    TCCR1A = 0;
    TCCR1B = _BV(CS12) | _BV(CS10); // ticks every 1024 cycles
    OCR1A = 2 * F_CPU / 1024;
    TIFR1 = _BV(OCF1A);
    TIMSK1 = _BV(OCIE1A);
}

ISR(TIMER1_COMPA_vect)
{
    sleep_mode();
}
