import pytest

from factify import InputError, settings


@pytest.mark.parametrize(("value", "cores"), [("", 64), ("2", 2), ("2.0", 2), ("0.5", 1), ("200", 64)])
def test_cpu_cores_holds_a_large_host_to_its_share(monkeypatch, value, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setenv("CPU_CORES", value)
    assert settings.cpu_cores() == cores


@pytest.mark.parametrize("value", ["two", "0", "-1"])
def test_a_wrong_number_of_cores_is_named(monkeypatch, value):
    monkeypatch.setenv("CPU_CORES", value)
    with pytest.raises(InputError, match=f'CPU_CORES is "{value}"'):
        settings.cpu_cores()
