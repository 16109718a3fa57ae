"""The layers themselves are import-linter's contracts, in pyproject.toml."""

from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle():
    """This counts imports inside functions and for type checking, and those of a package's own __init__."""
    graph = grimp.build_graph("pydgann", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "pydgann.export.c.header" in imports["pydgann.model"]
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("pydgann.pipeline") < order.index("pydgann.model")
