"""A decision tree as nested rules, in the user's column names and units."""

from pydgann.bodies.tree import Tree
from pydgann.data.schema import Schema
from pydgann.export.views.terms import input_name
from pydgann.pipeline import Pipeline
from pydgann.wording import printable


def rules(schema: Schema, pipeline: Pipeline, tree: Tree) -> list[str]:
    lines, waiting = [], [(0, 1, "")]  # each node to come, its depth, and what leads up to it
    while waiting:
        node, depth, lead = waiting.pop()
        indent = "  " * depth
        if node < 0:
            answer = printable(str(pipeline.answer.decode_row(list(tree.leaves[~node]))))
            lines.append(f"{indent}{lead}{': ' if lead else ''}{answer}")
            continue
        split = tree.splits[node]
        condition = " or ".join(input_name(schema, pipeline.encoding.features[j]) for j in split.inputs)
        test = f"{lead}{' ' if lead else ''}if {condition}"
        waiting.append((split.off, depth, "else"))
        if split.on < 0:
            waiting.append((split.on, depth, test))
        else:
            lines.append(f"{indent}{test}:")
            waiting.append((split.on, depth + 1, ""))
    return lines
