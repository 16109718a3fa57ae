"""Chooses how a pipeline is written: of all the forms that hold it exactly, the smallest."""

from collections.abc import Callable, Iterator

from pydgann.export.c.constant import constant_forms
from pydgann.export.c.curves import curve_forms
from pydgann.export.c.error_codes import with_error_codes
from pydgann.export.c.network.forms import network_forms
from pydgann.export.c.stage import Chip, Form, form_bytes
from pydgann.export.c.tree import tree_forms
from pydgann.pipeline import Pipeline

# Each yields the forms that it has for a pipeline, if any. The last has some for every pipeline.
WRITERS: tuple[Callable[[Pipeline], Iterator[Form]], ...] = (
    constant_forms,
    tree_forms,
    curve_forms,
    network_forms,
)


def smallest_form(pipeline: Pipeline, chip: Chip) -> Form:
    forms = (form for writer in WRITERS for form in writer(pipeline))
    return with_error_codes(min(forms, key=lambda form: form_bytes(form, chip)), pipeline)


def flash_bytes(pipeline: Pipeline, chip: Chip) -> int:
    """An upper bound on the text and data that calling m_predict links into an image."""
    return form_bytes(smallest_form(pipeline, chip), chip)
