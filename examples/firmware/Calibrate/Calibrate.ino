// Calibrates a factory thermistor curve to this board's own sensor, from three reference points,
// and keeps the result in EEPROM.  Run: python examples/firmware/run.py arduino
#include "curve.h" // written by make_curve.py
#include <avr/eeprom.h>
#include <dgann.h>

enum { POINTS = 3, OUTPUTS_ONLY = 1, SWEEPS = 4 };

// What the ADC read in three baths, and their temperatures in the model's fixed point.
const curve_input_t readings[POINTS] = {256, 540, 800};
const int32_t degrees[POINTS] = {0, 25L << CURVE_SHIFT, 55L << CURVE_SHIFT};

uint8_t EEMEM stored[CURVE_LEARNER_STORED_SIZE];
uint8_t arena[CURVE_LEARNER_ARENA_SIZE(POINTS, OUTPUTS_ONLY)];
curve_learner learner;
dgann_fit *run;
int visitsLeft;

void printTemperature(const char *label, curve_input_t reading)
{
    Serial.print(label);
    Serial.println(curve_learner_predict(&learner, &reading) * 10 >> CURVE_SHIFT);
}

void setup()
{
    Serial.begin(9600);
    curve_learner_init(&learner);
    if (curve_learner_load(&learner, stored, sizeof stored, eeprom_read_byte) == DGANN_OK) {
        Serial.println("loaded an earlier calibration");
    } else if (curve_learner_refine(&run, arena, sizeof arena, &learner, readings, degrees, POINTS,
                                    OUTPUTS_ONLY) == DGANN_OK) {
        visitsLeft = SWEEPS * CURVE_LEARNER_SWEEP(OUTPUTS_ONLY);
    }
    printTemperature("tenths of a degree at 40 C: ", 686);
}

void loop()
{
    if (visitsLeft == 0) return;
    dgann_fit_step(run, 1);
    if (--visitsLeft > 0) return;
    if (curve_learner_save(stored, sizeof stored, eeprom_update_byte, &learner) == DGANN_OK)
        Serial.println("calibrated and stored");
    printTemperature("tenths of a degree at 40 C: ", 686);
}
