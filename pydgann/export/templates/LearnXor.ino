// Learns exclusive-or on the board, a little in each pass of loop(), and prints its answers.
#include <dgann.h>

enum { ROWS = 4, INPUTS = 2, HIDDEN = 1, OUTPUTS = 1, POOL = 4, WEIGHT_LIMIT = 7 };

// Each row's inputs, then its output.
const uint8_t table[ROWS][INPUTS + OUTPUTS] = {{0, 0, 0}, {0, 1, 1}, {1, 0, 1}, {1, 1, 0}};

uint8_t arena[DGANN_DISTRIBUTED_SIZE(ROWS, INPUTS, HIDDEN, OUTPUTS, POOL)];
dgann_distributed *run;
bool learning;

void setup()
{
    Serial.begin(9600);
    dgann_distributed_config config = {};
    config.table = table[0];
    config.rows = ROWS;
    config.inputs = INPUTS;
    config.hidden = HIDDEN;
    config.outputs = OUTPUTS;
    config.pool = POOL;
    config.weight_limit = WEIGHT_LIMIT;
    learning = dgann_distributed_init(&run, arena, sizeof arena, &config) == DGANN_OK;
    if (!learning) Serial.println("the settings were refused");
}

void printAnswers(const dgann_network *network)
{
    for (const auto &row : table) {
        int16_t sources[INPUTS + HIDDEN] = {row[0], row[1]};
        int32_t answer;
        dgann_predict(&answer, network, sources);
        Serial.print(row[0]);
        Serial.print(" xor ");
        Serial.print(row[1]);
        Serial.print(" = ");
        Serial.println(answer);
    }
}

void loop()
{
    if (learning && dgann_distributed_step(run, 1)->best_errors == 0) {
        learning = false;
        printAnswers(dgann_distributed_best(run));
    }
    // The rest of your sketch goes here.
}
