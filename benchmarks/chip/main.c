/* Solves a task from each seed, and counts the instructions from the start of init. */
#include "task.h"

#ifdef SIZE_ONLY /* no gauges and no printing, so that the image holds the trainer alone */
int main(void)
{
    if (!start(0)) return 1;
    while (!step()) continue;
    return !verify();
}
#else
#include "board.h"

#define GIVE_UP 1000000000u

int main(void)
{
    uint32_t longest = 0;
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        uint32_t before = board_clock();
        if (!start(seed)) return 1;
        uint32_t spent = board_clock() - before;
        int solved = 0;
        while (!solved && spent < GIVE_UP) {
            before = board_clock();
            solved = step();
            const uint32_t cost = board_clock() - before;
            if (cost > longest) longest = cost;
            spent += cost;
        }
        if (solved && !verify()) return 2;
        board_print_number((int32_t)seed);
        board_report(solved ? "solved" : "unsolved", (int32_t)spent);
    }
    board_report("longest step", (int32_t)longest);
    board_report("stack", board_stack_peak());
    return 0;
}
#endif
