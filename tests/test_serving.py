"""The real server, on a free port of the loopback address."""

import contextlib
import http.client
import json
import re
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.test_pipelines import COMMAND
from tf_summ.serving.app import MAX_BYTES

ARTICLE = Path(__file__).parents[1] / "docs/article.txt"
TEXT = ARTICLE.read_text("utf-8")


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    """At the end, the server must have stopped cleanly and kept nothing."""
    folder = tmp_path_factory.mktemp("server")
    command = [*COMMAND, "--mode=serve", "--port=0", "--workers=2"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, **output) as server:
        try:
            line = next(line for line in server.stdout if "Listening" in line)
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", line)[1])
        finally:
            server.send_signal(signal.SIGINT)
            log = server.communicate(timeout=60)[0]
    assert log == ""
    assert not any(folder.iterdir())


def ask(port, body=None, path="/summarize", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    body = json.dumps(body) if isinstance(body, dict | list) else body
    headers = {"Content-Type": "application/json"} | headers
    with contextlib.closing(connection):
        connection.request("GET" if body is None else "POST", path, body, headers)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()


def test_its_rows_are_those_of_summarize_mode(port, tf_summ):
    status, body = ask(port, {"texts": ["", TEXT], "max_words": 40})
    out = tf_summ("summarize", input=ARTICLE, output_format="jsonl", max_words=40).out
    empty, row = json.loads(body)["summaries"]
    assert (status, empty["summary"]) == (200, "")
    assert row == json.loads(out) | {"file": None, "row": 2}
    schemas = json.loads(ask(port, path="/openapi.json")[1])["components"]["schemas"]
    assert row.keys() | {"article"} == schemas["Row"]["properties"].keys()
    assert json.loads(ask(port, path="/health")[1])["status"] == "ok"
    assert ask(port, {"texts": []}) == (200, '{"summaries": []}')


def test_each_client_gets_its_own_summaries(port):
    def client(number):
        texts = [f"Dam {number} held for {days} days." for days in range(2, 40)]
        rows = json.loads(ask(port, {"texts": texts})[1])["summaries"]
        return [(row["row"], row["summary"]) for row in rows] == [*enumerate(texts, 1)]

    with ThreadPoolExecutor(8) as clients:
        assert all(clients.map(client, range(8)))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{", "JSON decode error"),
        ({"text": "secret"}, "texts: Field required"),
        ({"texts": "secret"}, "texts: Input should be a valid list"),
        ({"texts": [None]}, "texts.0: Input should be a valid string"),
        ({"texts": [], "max_word": 3}, "max_word: Extra inputs"),
        ({"texts": [], "max_words": -1}, "max_words: Input should be greater"),
        ({"texts": [], "max_words": 5, "min_words": 9}, "min_words (9) is above"),
        ({"texts": ["secret"] * 257}, "at most 256"),
        ({"texts": ["a" * 1_000_001]}, "over 1,000,000 characters"),
    ],
)
def test_a_bad_request_is_told_why(port, body, message):
    status, answer = ask(port, body)
    assert status == 422
    assert message in json.loads(answer)["detail"]
    assert "secret" not in answer


def test_a_large_request_is_refused_unread(port):
    assert ask(port, "", **{"Content-Length": str(10**10)})[0] == 413
    chunks = iter([b" " * MAX_BYTES, b" "])
    assert ask(port, chunks)[0] == 413


def test_a_loopback_server_answers_only_to_its_own_names(port):
    assert ask(port, path="/health", Host=f"localhost:{port}")[0] == 200
    assert ask(port, path="/health", Host="other.invalid")[0] == 400


def test_a_port_that_is_taken(port, tf_summ):
    assert "change --host or --port" in tf_summ("serve", port=port, check=False).error


@pytest.mark.slow
def test_the_page_in_a_browser(port):
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(f"http://127.0.0.1:{port}/")
        summary, marks = page.locator("#summary"), page.locator("#article mark")
        page.get_by_label("Article").fill("🌊🌊 Storm <u id=injected>\n\n" + TEXT)
        api.expect(summary).to_contain_text("rescued 14 passengers")
        for words in (30, 120):
            before = summary.inner_text()
            page.get_by_label("Length").fill(str(words))
            api.expect(summary).not_to_have_text(before)
            assert words / 2 < len(summary.inner_text().split()) <= words
        assert marks.first.inner_text().startswith("A lifeboat crew")
        for marked in marks.all_inner_texts():
            assert " ".join(marked.split()).lower() in summary.inner_text().lower()
        assert "<u id=injected>" in page.locator("#article").inner_text()
