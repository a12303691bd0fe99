import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from manual import PAGES
from model_server import NO_RETRY, ModelServer, failure
from projects import leiac
from support_service import EXAMPLE, clerk, copy_example, started, text_of

REFUNDED = "refunded 12.50 EUR of order A-1001"


def refunded(folder):
    with closing(sqlite3.connect(folder / "support.db")) as database:
        return database.execute("select user, refunded from orders where refunded").fetchall()


@pytest.mark.parametrize("is_vendored", [False, True], ids=["installed", "vendored"])
def test_a_refund_is_approved_in_a_second_process(is_vendored, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := copy_example(tmp_path))
    if is_vendored:
        leiac("build", "--vendor")
    with ModelServer(respond=clerk) as main, ModelServer(respond=clerk) as backup:
        variables = main.environment | {"BACKUP_BASE_URL": backup.url, "BACKUP_MODEL": "backup"}
        with started(folder, variables) as first:
            events = first.chat("ada", "Where is my parcel?")
            results = {event["tool"]: event["value"] for event in events if "value" in event}
            assert results["track_parcel"] == "delivered on Monday"
            assert results["list_orders"][0]["paid"] == "49.00"

            *_, pause = first.chat("ada", "Please refund part of it.")
            assert (pause["type"], pause["args"]["amount"]) == ("pending", "12.50")
            assert text_of(first.chat("ada", "Let me think.")) == "Glad to help."
        assert first.process.returncode == -9 and refunded(folder) == []
        assert (folder / "generated/_runtime").exists() == is_vendored

        with started(folder, variables) as second, ThreadPoolExecutor() as pool:
            path = f"/approvals/{pause['token']}"
            assert second.post(path, "eve", ok=True).status_code == 404
            clicks = [*pool.map(lambda _: second.post(path, "ada", ok=True).text, range(4))]
            assert sum(REFUNDED in click for click in clicks) == 1
            assert refunded(folder) == [("ada", 1250)]

            main.script(failure(503, headers=NO_RETRY))
            assert text_of(second.chat("ada", "Thank you.")) == "Glad to help."
            [request] = backup.bodies
            assert REFUNDED in json.dumps(request)
            assert [each["content"] for each in request["messages"] if each["role"] == "user"] == [
                "Where is my parcel?",
                "Please refund part of it.",
                "Let me think.",
                "Thank you.",
            ]
            assert [each["role"] for each in request["messages"]].count("system") == 1
            assert second.client.get("/history", headers={"X-User": "eve"}).json() == []


def test_it_imports_only_documented_names():
    manual = " ".join(page.read_text() for page in PAGES)
    source = " ".join(path.read_text() for path in EXAMPLE.glob("*.py"))
    names = ", ".join(re.findall("from generated import (.+)", source)).split(", ")
    assert "leia_runtime" not in source and "_runtime" not in source
    assert all(re.search(rf"`{name}\b", manual) for name in names)
