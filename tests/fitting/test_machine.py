"""The default threads and memory, inside the limits of a container."""

from types import SimpleNamespace

import proclimits
import pytest

from paritree import budget


@pytest.fixture
def limits(monkeypatch):
    def impose(cores, memory):
        allowance = memory and SimpleNamespace(limit=memory)
        monkeypatch.setattr(proclimits, "get_cpu_limit", lambda: cores)
        monkeypatch.setattr(proclimits, "get_memory_budget", lambda: allowance)
        budget.machine_memory.cache_clear()
        return budget.start_budget(None, None, -1)

    monkeypatch.setattr(budget.os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(budget.os, "cpu_count", lambda: 8)
    yield impose
    budget.machine_memory.cache_clear()


@pytest.mark.parametrize(("quota", "threads"), [(None, 8), (0.25, 1), (2.5, 3), (64, 8)])
def test_all_cores_means_those_of_the_quota(limits, quota, threads):
    assert limits(quota, None).threads == threads


def test_the_default_memory_is_half_of_the_tightest_limit(limits):
    assert limits(None, 2**28).memory_bytes == 2**27
    assert limits(None, None).memory_bytes == proclimits.get_machine_memory_bytes() // 2
