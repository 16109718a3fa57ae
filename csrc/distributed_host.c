/* For callers that choose the rules at run time. Resuming links all of them. */
#include "arena.h"
#include "distributed.h"

size_t dgann_distributed_size(dgann_rules rules, const dgann_distributed_config *config)
{
    const uint32_t rows = config->rows, inputs = config->inputs, hidden = config->hidden;
    const uint32_t outputs = config->outputs, pool = config->pool;
    switch (rules) {
    case DGANN_PAPER_RULES: return (size_t)DGANN_PAPER_SIZE(rows, inputs, hidden, outputs, pool);
    case DGANN_SCORE_RULES: return (size_t)DGANN_SCORES_SIZE(rows, inputs, hidden, outputs, pool);
    default: return (size_t)DGANN_DISTRIBUTED_SIZE(rows, inputs, hidden, outputs, pool);
    }
}

dgann_distributed *dgann_distributed_resume(void *arena)
{
    dgann_distributed *run = (void *)arena_start(arena);
    switch (run->rules) {
    case DGANN_PAPER_RULES: dgann_paper_lay_out(run); break;
    case DGANN_SCORE_RULES: dgann_scores_lay_out(run); break;
    default: dgann_fast_lay_out(run);
    }
    return run;
}
