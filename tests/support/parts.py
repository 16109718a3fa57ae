"""Models from their parts."""

from dataclasses import replace

from pydgann import Model
from pydgann.pipeline import Pipeline


def assembled(schema, encoding, network, answer, backend=None):
    return Model(schema, Pipeline(encoding, network, answer), backend=backend)


def altered(model, schema=None, **parts):
    """The model with another schema, encoding, body or answer."""
    return replace(model, schema=schema or model.schema, pipeline=replace(model.pipeline, **parts))
