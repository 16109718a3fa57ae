import pytest
from hypothesis import HealthCheck, settings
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


@pytest.fixture(scope="session")
def c_core():
    need_c_core()


@pytest.fixture(scope="session", params=["c", "python"])
def backend(request):
    if request.param == "c":
        need_c_core()
    return request.param
