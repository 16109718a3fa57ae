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
curve_learner learner;

bool calibrate()
{
    uint8_t arena[CURVE_LEARNER_ARENA_SIZE(POINTS, OUTPUTS_ONLY)];
    dgann_fit *run;
    if (curve_learner_refine(&run, arena, sizeof arena, &learner, readings, degrees, POINTS,
                             OUTPUTS_ONLY))
        return false;
    dgann_fit_step(run, SWEEPS * CURVE_LEARNER_SWEEP(OUTPUTS_ONLY));
    return curve_learner_save(stored, sizeof stored, eeprom_update_byte, &learner) == DGANN_OK;
}

void printTemperature(const char *label, curve_input_t reading)
{
    Serial.print(label);
    Serial.println((float)curve_learner_predict(&learner, &reading) / (1L << CURVE_SHIFT), 1);
}

void setup()
{
    Serial.begin(9600);
    curve_learner_init(&learner);
    printTemperature("factory curve at 40 C: ", 686);
    if (curve_learner_load(&learner, stored, sizeof stored, eeprom_read_byte) != DGANN_OK)
        Serial.println(calibrate() ? "calibrated and stored" : "calibration failed");
    printTemperature("this sensor at 40 C: ", 686);
}

void loop()
{
}
