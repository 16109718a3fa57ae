"""The other tests, and the benchmarks, are only as good as the boards' verdicts and gauges."""

import pytest
from support.targets import BARE_METAL, TARGETS, BoardError, reported, run_c


@pytest.mark.parametrize("target", TARGETS)
def test_a_failing_program_fails_with_what_it_printed(target, tmp_path):
    source = '#include "board.h"\nint main(void) { board_report("low", INT32_MIN); return 3; }'
    with pytest.raises(BoardError, match="low: -2147483648"):
        run_c(target, source, tmp_path)


def test_the_cortex_m0_faults_on_an_unaligned_load(tmp_path):
    source = "int words[2]; char *volatile odd = (char *)words + 1; int main(void) { return *(int *)odd; }"
    with pytest.raises(BoardError, match="hard fault"):
        run_c("cortex-m0", source, tmp_path)


GAUGES = r"""
#include "board.h"
int main(void)
{
    volatile uint8_t frame[600];
    frame[0] = 0;
    const uint32_t start = board_clock();
#if defined __arm__
    uint32_t turns = 500000;
    __asm__ volatile(".syntax unified\n1: subs %0, #1\nbne 1b" : "+l"(turns) : : "cc");
#elif defined __riscv
    uint32_t turns = 500000;
    __asm__ volatile("1: addi %0, %0, -1\nbnez %0, 1b" : "+r"(turns));
#else
    __builtin_avr_delay_cycles(1000000);
#endif
    board_report("clock", (int32_t)(board_clock() - start));
    board_report("stack", board_stack_peak());
    return frame[0];
}
"""


@pytest.mark.parametrize("target", BARE_METAL)
def test_the_gauges_read_a_known_loop_and_a_known_frame(target, tmp_path):
    gauges = reported(run_c(target, GAUGES, tmp_path))
    assert gauges["clock"] == pytest.approx(1_000_000, rel=0.001)
    assert 600 <= gauges["stack"] <= 750
