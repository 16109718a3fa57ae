"""The families of models that `fit` tries."""

from pydgann.train.fit.families.curves import PiecewiseLinear
from pydgann.train.fit.families.linear import Linear
from pydgann.train.fit.families.relu import Relu
from pydgann.train.fit.families.stream import Streaming
from pydgann.train.fit.families.threshold_units import ThresholdUnits
from pydgann.train.fit.families.tree import DecisionTree
from pydgann.train.fit.family import Family

# A candidate's seed comes from its place in the plan, so reordering these changes every model a little.
FAMILIES: tuple[Family, ...] = (Linear(), DecisionTree(), ThresholdUnits(), Relu(), PiecewiseLinear())
FOR_RECORDINGS: tuple[Family, ...] = (Streaming(),)
