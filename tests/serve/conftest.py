import json
import threading
import time
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from leiac.serve import Limits, create_app
from leiac.serve.listening import Server, allow_many_connections, listen


class Client(httpx.Client):
    def run(self, mode, source, inputs=None, headers=None, **fields):
        body = {"mode": mode, "source": source, "inputs": inputs, **fields}
        return self.post("api/lmx/run", json=body, headers=headers)

    def result(self, *program, **fields):
        reply = self.run(*program, **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()["result"]

    def error(self, status, *program, **fields):
        reply = self.run(*program, **fields)
        assert reply.status_code == status, reply.text
        return reply.json()["error"]

    @contextmanager
    def events(self, mode, source):
        body, headers = {"mode": mode, "source": source}, {"accept": "application/x-ndjson"}
        with self.stream("POST", "api/lmx/run", json=body, headers=headers) as reply:
            assert reply.status_code == 200
            yield map(json.loads, reply.iter_lines())


@contextmanager
def serving(app, outer=None, path=""):
    allow_many_connections()  # Both ends of every connection are in this process.
    server = Server(app)
    server.config.app = outer or app
    with listen("127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}{path}/"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with Client(base_url=url, timeout=60, trust_env=False, verify=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve(model_server):
    """Starts a server with these options and limits, and gives its client."""
    with ExitStack() as stack:

        def start(mount=None, **options):
            limits = {name: options.pop(name) for name in Limits._fields if name in options}
            app = create_app(limits=Limits(**limits), **options)
            return stack.enter_context(serving(app, *(mount(app) if mount else ())))

        yield start


@pytest.fixture(scope="module")
def running_server():
    with serving(create_app()) as client:
        yield client


@pytest.fixture(scope="module")
def serve_for_module():
    """Like `serve`, for a server that a file's tests share."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(serving(create_app(**options)))


@pytest.fixture
def server(running_server, model_server):
    """A server with the default settings, whose provider is this test's scripted one."""
    return running_server


@pytest.fixture
def named_providers_only(model_server, monkeypatch):
    """There is no default provider. `openai` is the scripted server, and Ollama has no model."""
    for name in model_server.environment.keys() - {"no_proxy"}:
        monkeypatch.delenv(name)
    with type(model_server)() as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.origin)
        monkeypatch.setenv("OPENAI_BASE_URL", model_server.url)
        yield


@pytest.fixture
def eventually():
    def wait(condition):
        ends = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < ends, "it never happened"
            time.sleep(0.01)

    return wait
