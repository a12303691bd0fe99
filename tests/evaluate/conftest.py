import pytest

from evaluating import echo


@pytest.fixture(autouse=True)
def empty_folder(in_tmp_path):
    """Every test here works in a folder of its own."""


@pytest.fixture
def echo_server(model_server):
    model_server.respond = echo
    return model_server
