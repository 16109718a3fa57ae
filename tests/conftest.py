import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from support.needs import need_c_core

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis mixes in the constants of whichever modules are loaded, which would make a test's examples depend
# on the tests that ran before it. Its version is pinned, since each draws other examples.
providers._get_local_constants = lambda: providers._local_constants


@pytest.fixture(scope="session")
def c_core():
    need_c_core()


@pytest.fixture(scope="session", params=["c", "python"])
def backend(request):
    if request.param == "c":
        need_c_core()
    return request.param
