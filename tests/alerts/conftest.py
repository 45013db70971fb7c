import pytest

from tests.alerts.helpers import Receiver


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with Receiver() as receiver:
        yield receiver
