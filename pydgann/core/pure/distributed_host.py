"""Twin of csrc/distributed_host.c: the rules, chosen at run time."""

from pydgann.core.distributed import BitTable, Config, Rules
from pydgann.core.pure.distributed import Run
from pydgann.core.pure.distributed_fast import FastRun
from pydgann.core.pure.distributed_paper import PaperRun
from pydgann.core.pure.distributed_scores import ScoresRun


def start(table: BitTable, config: Config) -> Run:
    if config.rules.follow_paper:
        return PaperRun(table, config)
    return ScoresRun(table, config) if config.rules == Rules.SCORES else FastRun(table, config)
