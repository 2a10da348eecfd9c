import pytest

from tests.support.benches import virtual_bench


@pytest.fixture(scope="module")
def shared():
    """One bench for a module's tests, as in a lab, where each load resets it."""
    with virtual_bench() as rigged:
        yield rigged.bench
