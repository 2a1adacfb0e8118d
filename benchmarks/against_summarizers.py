"""Times the shipped model through each interface, beside LexRank and BART.

    python benchmarks/against_summarizers.py --articles=many.jsonl \\
        --scored=test.jsonl --peers=FOLDER

Both files are JSON Lines of raw articles, and --scored has `highlights` too. FOLDER is
the peers' environment; docs/speed.md says how to make it. It needs Linux, and nothing
else should be running.
"""

import http.client
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import timing

import tf_summ
from tf_summ.common import command, files
from tf_summ.common.command import Arguments, Flag
from tf_summ.scoring import faithfulness
from tf_summ.text import tables

_FLAGS = [
    Flag("articles", "", "Raw articles to time."),
    Flag("count", 10_000, "How many of them."),
    Flag("lexrank_count", 2000, "How many of them LexRank is timed on."),
    Flag("scored", "", "Raw articles and highlights, which every system summarises."),
    Flag("scored_count", 100, "How many of them."),
    Flag("bart_count", 4, "How many of those BART is timed on under transformers."),
    Flag("peers", "", "The peers' virtual environment, with bart_int8/ in it."),
    Flag("serve_seconds", 60, "How long the server is kept under load."),
]
CLIENTS = 32


def _main(arguments: Arguments) -> None:
    values = arguments.values
    rows = tables.read(Path(values["articles"]), ["article"])
    texts = [text for (text,) in itertools.islice(rows, values["count"])]
    pairs = tables.read(Path(values["scored"]), ["article", "highlights"])
    scored = list(itertools.islice(pairs, values["scored_count"]))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _interfaces(folder, texts)
        _server(folder, texts, values["serve_seconds"])
        _peers(folder, texts, scored, values)


def _save(folder: Path, texts: list[str]) -> str:
    files.write_rows(folder / "in.jsonl", [{"article": text} for text in texts])
    return "in.jsonl"


def _command(folder: Path, texts: list[str]) -> timing.Output:
    flags = f"--mode=summarize --input={_save(folder, texts)} --output=out.jsonl"
    return timing.ours(folder, flags)


def _interfaces(folder: Path, texts: list[str]) -> None:
    longest = "\n\n".join(texts[:500])[: tables.MAX_CHARACTERS]
    runs = sorted((_command(folder, [text]) for text in texts[:9]), key=lambda r: r[1])
    for name, output in {
        "1 article, the median of 9": runs[4],
        "100 articles": _command(folder, texts[:100]),
        f"1 text of {len(longest):,} characters": _command(folder, [longest]),
        f"{len(texts):,} articles": _command(folder, texts),
    }.items():
        memory = f"{1000 * output.peak_gb:.0f} MB in its largest process"
        print(f"Command, {name}: {output.seconds:.2f} s, {memory}", flush=True)
    summarizer = tf_summ.Summarizer.load("shipped")
    for name, groups in {
        "one call": [texts[:500]],
        "a call each": [[text] for text in texts[500:700]],
    }.items():
        start = time.monotonic()
        count = sum(len(summarizer.summarize(group)) for group in groups)
        print(f"Python, {name}: {count / (time.monotonic() - start):.0f} articles/s")


def _server(folder: Path, texts: list[str], seconds: int) -> None:
    script = str(timing.ROOT / "run_summarization.py")
    args = [sys.executable, script, "--mode=serve", "--port=0"]
    with subprocess.Popen(
        args, cwd=folder, stderr=subprocess.PIPE, text=True
    ) as server:
        line = next(line for line in server.stderr or () if "Listening" in line)
        port = int(line.partition("127.0.0.1:")[2].partition("/")[0])

        def client(texts: list[str], until: float) -> list[float]:
            """The time of each request. Any answer but 200 is an error."""
            connection, times = http.client.HTTPConnection("127.0.0.1", port), []
            for text in itertools.cycle(texts):
                if (start := time.monotonic()) > until:
                    break
                body, kind = json.dumps({"texts": [text]}), "application/json"
                connection.request("POST", "/summarize", body, {"Content-Type": kind})
                answer = connection.getresponse()
                if answer.read() and answer.status != 200:
                    raise RuntimeError(f"The server answered {answer.status}.")
                times.append(time.monotonic() - start)
            return times

        try:
            alone = statistics.median(client(texts, time.monotonic() + 3))
            until, memory = time.monotonic() + seconds, []
            with ThreadPoolExecutor(CLIENTS) as pool:
                jobs = [
                    pool.submit(client, texts[i::CLIENTS], until)
                    for i in range(CLIENTS)
                ]
                for _ in range(6):
                    time.sleep(seconds / 6)
                    memory.append(_megabytes(server.pid))
            times = [t for job in jobs for t in job.result()]
        finally:
            server.terminate()
    print(
        f"Server, one client: {1000 * alone:.0f} ms a request\n"
        f"Server, {CLIENTS} clients: {len(times) / seconds:.0f} requests/s, no error, "
        f"99% within {statistics.quantiles(times, n=100)[-1]:.2f} s\n"
        f"Server, MB over that time: {memory}",
        flush=True,
    )


def _megabytes(pid: int) -> int:
    """Of a process and its children."""
    listed = ["ps", "-o", "rss=", "-p", str(pid), "--ppid", str(pid)]
    return sum(map(int, subprocess.check_output(listed).split())) * 1024 // 10**6


def _peers(
    folder: Path,
    texts: list[str],
    scored: list[tuple[str, ...]],
    values: dict[str, int],
) -> None:
    peers = Path(str(values["peers"])).absolute()
    articles, references = ([pair[i] for pair in scored] for i in range(2))

    def peer(name: str, texts: list[str]) -> tuple[float, timing.Output]:
        script = timing.ROOT / "benchmarks/peer_summarizers.py"
        args = [peers / "bin/python", script, name, _save(folder, texts), "out.jsonl"]
        output = timing.run(list(map(str, args)), folder)
        return len(texts) / float(output.find(r"^seconds: (.+)")[0][1][1]), output

    def show(name: str, rate: float, output: timing.Output) -> None:
        memory = f"{1000 * output.peak_gb:.0f} MB"
        print(f"{name}: {rate:.2f} articles/s once loaded, {memory}", flush=True)

    def score(name: str) -> None:
        found = [row["summary"] for row in files.read_rows(folder / "out.jsonl")]
        values = tf_summ.rouge(found, references)
        rouge = "/".join(f"{100 * values[f'rouge_{x}_f_score']:.2f}" for x in "12l")
        share = faithfulness.shares(articles, {name: found})[name]
        print(f"{name} on {len(found)}: ROUGE {rouge}, faithfulness {100 * share:.1f}")

    _command(folder, articles)
    score("Ours")
    show("LexRank", *peer("lexrank", texts[: values["lexrank_count"]]))
    print(
        f"LexRank, a whole command for 1: {peer('lexrank', texts[:1])[1].seconds:.2f} s"
    )
    peer("lexrank", articles)
    score("LexRank")
    show("BART in int8", *peer(str(peers / "bart_int8"), articles))
    score("BART in int8")
    show("BART under transformers", *peer("bart", articles[: values["bart_count"]]))


if __name__ == "__main__":
    sys.exit(command.run(_main, __doc__, _FLAGS, None))
