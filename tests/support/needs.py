"""A test skips when something outside is missing, except under PYDGANN_REQUIRE_ALL=1, as in CI."""

import os
import shutil

import pytest

import pydgann


def unavailable(reason):
    if os.environ.get("PYDGANN_REQUIRE_ALL") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def need(*programs):
    for program in programs:
        if shutil.which(program) is None:
            unavailable(f"{program} is not installed")


def need_c_core():
    try:
        pydgann.backend("c")
    except pydgann.InputError as error:
        unavailable(str(error))
