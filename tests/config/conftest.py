import pytest

from monitor.config.load import load_config
from monitor.errors import OperatorError


@pytest.fixture(autouse=True)
def _no_systemd(monkeypatch):
    for name in ("STATE_DIRECTORY", "CREDENTIALS_DIRECTORY", "XENIA_MONITOR_CONFIG"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def load(write):
    return lambda content: load_config(write("sites.toml", content))


@pytest.fixture
def site(load):
    """The one site of a config."""

    def site(content):
        (only,) = load(content).sites.values()
        return only

    return site


@pytest.fixture
def errors(load, tmp_path):
    """The lines that refuse a config, with file names made short."""

    def errors(content):
        with pytest.raises(OperatorError) as caught:
            load(content)
        return str(caught.value).replace(f"{tmp_path}/", "").split("\n")

    return errors


@pytest.fixture
def error(errors):
    def error(content):
        (only,) = errors(content)
        return only

    return error
