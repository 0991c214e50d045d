#!/usr/bin/env python3
"""Measures the daemon's CPU per line through Kafka and through TCP, the changelog's volume, and a restore.

The broker is librdkafka's mock, run by kcat on loopback. Its CPU and the senders' are not counted.
docs/scaling.md describes the method.
"""

import argparse
import itertools
import json
import random
import re
import socket
import statistics
import string
import subprocess
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

ROOT = Path(__file__).resolve().parent.parent
ROUND = 30_000  # Lines sent at once. The mock keeps only 5 MiB of a partition.
ROUND_SECONDS = 0.45
LINES_PER_MESSAGE = 50
Metrics = Callable[[], Counter[str]]
topics = (f"logs-{number}" for number in itertools.count())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def wait_for(metrics: Metrics, name: str, least: int) -> Counter[str]:
    deadline = time.monotonic() + 180
    while time.monotonic() < deadline:
        time.sleep(0.05)
        with suppress(OSError):
            if (values := metrics())[name] >= least:
                return values
    raise TimeoutError(f"{name} has not reached {least}")


@contextmanager
def mock_broker() -> Iterator[str]:
    command = ["kcat", "-P", "-t", "idle", "-b", "127.0.0.1", "-X", "test.mock.num.brokers=1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as kcat:
        assert kcat.stderr
        yield next(found[1] for line in kcat.stderr if (found := re.search(r"replaced with (\S+)", line)))
        kcat.terminate()


@contextmanager
def daemon(
    program: Path, source: dict[str, Any], log: IO[str] | int = subprocess.DEVNULL
) -> Iterator[Metrics]:
    """Yields a function that gives each metric, summed over its series."""
    port = free_port()

    def metrics() -> Counter[str]:
        sums: Counter[str] = Counter()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://127.0.0.1:{port}/metrics"
        ) as page:
            for name, value in re.findall(r"(?m)^(\w+).* (\S+)$", page.read().decode()):
                sums[name] += round(float(value) * (1e6 if "seconds" in name else 1))  # In microseconds.
        return sums

    with tempfile.TemporaryDirectory() as folder:
        config = {"state_dir": "state", "http": {"listen": port}, "sources": [source], "sinks": []}
        Path(folder, "oddline.yaml").write_text(json.dumps(config))
        with subprocess.Popen(
            [program, "run", "--config", Path(folder, "oddline.yaml")], stderr=log
        ) as process:
            try:
                wait_for(metrics, "oddline_ready", 1)
                yield metrics
            finally:
                process.terminate()


class Topic:
    def __init__(self, broker: str, lines_per_message: int = 1, codec: str = "none") -> None:
        name = next(topics)
        self.lines_per_message = lines_per_message
        self.kcat = ["kcat", "-P", "-b", broker, "-t", name, "-k", "shop", "-D", r"\x1e", "-z", codec]
        self.source = {"type": "kafka", "brokers": broker, "topic": name, "group": name, "backlog": "alert"}
        self.source |= {"changelog": f"{name}-state"}
        self.send([])  # The mock creates a topic when a producer asks for it.

    def send(self, lines: list[bytes]) -> None:
        step = self.lines_per_message
        messages = (b"\n".join(lines[at : at + step]) + b"\x1e" for at in range(0, len(lines), step))
        with tempfile.TemporaryFile() as file:
            file.writelines(messages)
            file.seek(0)
            subprocess.run(self.kcat, stdin=file, check=True)


def ingest(metrics: Metrics, send: Callable[[list[bytes]], None], rounds: list[list[bytes]]) -> Counter[str]:
    """By how much the metrics grow, not counting the first round. A scrape costs CPU, so rounds are paced."""
    send(rounds[0])
    before = wait_for(metrics, "oddline_lines_total", len(rounds[0]))
    for lines in rounds[1:]:
        send(lines)
        time.sleep(ROUND_SECONDS)
    return wait_for(metrics, "oddline_lines_total", sum(map(len, rounds))) - before


def through_tcp(program: Path, rounds: list[list[bytes]]) -> Counter[str]:
    port = free_port()
    with (
        daemon(program, {"type": "tcp", "listen": port}) as metrics,
        socket.create_connection(("127.0.0.1", port)) as peer,
    ):
        return ingest(metrics, lambda lines: peer.sendall(b"\n".join(lines) + b"\n"), rounds)


def through_kafka(program: Path, topic: Topic, rounds: list[list[bytes]]) -> Counter[str]:
    with daemon(program, topic.source) as metrics:
        return ingest(metrics, topic.send, rounds)


def compare_ingest(program: Path, broker: str, rounds: list[list[bytes]], runs: int) -> None:
    cases: dict[str, Callable[[], Counter[str]]] = {
        "TCP": lambda: through_tcp(program, rounds),
        "Kafka, a line a message": lambda: through_kafka(program, Topic(broker), rounds),
        "Kafka, a line a message, lz4": lambda: through_kafka(program, Topic(broker, codec="lz4"), rounds),
        f"Kafka, {LINES_PER_MESSAGE} lines a message": lambda: through_kafka(
            program, Topic(broker, LINES_PER_MESSAGE), rounds
        ),
    }
    results = [{name: case() for name, case in cases.items()} for _ in range(runs)]
    costs = {
        name: sorted(
            1000 * run[name]["process_cpu_seconds_total"] / run[name]["oddline_lines_total"]
            for run in results
        )
        for name in cases
    }
    for name, cost in costs.items():
        median = statistics.median(cost)
        ratio = median / statistics.median(costs["TCP"])
        print(f"{name}: {median:.0f} ns a line ({cost[0]:.0f} to {cost[-1]:.0f}), {ratio:.2f} x TCP")


def measure_state(program: Path, broker: str, name: str, lines: list[bytes]) -> None:
    """Checkpoints while the same lines come again and again, then a restore by a new instance."""
    topic = Topic(broker)
    source = topic.source | {"checkpoint_interval": "1s", "properties": {"session.timeout.ms": 6000}}
    with daemon(program, source) as metrics:
        seen = []
        for done in range(1, 9):
            topic.send(lines)
            wait_for(metrics, "oddline_lines_total", done * len(lines))
            time.sleep(2.5)
            seen.append(metrics())
    each = (seen[-1] - seen[0])["oddline_kafka_changelog_bytes_total"] / (len(seen) - 1)
    with tempfile.TemporaryFile("a+") as log, daemon(program, source, log) as metrics:
        restored = wait_for(metrics, "oddline_records_total", seen[-1]["oddline_records_total"])
        time.sleep(2.5)
        base = metrics()["oddline_kafka_changelog_bytes_total"]
        log.seek(0)
        _, took = max(
            (int(entries), took) for entries, took in re.findall(r"(\d+) entries in (\S+) s", log.read())
        )
    print(f"{name}: {restored['oddline_patterns']} patterns, {restored['oddline_terms']} terms")
    print(f"  a base of {base / 1e3:.0f} kB, {each / 1e3:.0f} kB of changelog a round, {took} s to restore")


def varied_lines(count: int) -> list[bytes]:
    """Each is a pattern of its own."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase[6:], k=6)) for _ in range(count)]
    return [f"INFO {' '.join(chance.choices(words, k=8))}".encode() for _ in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/oddline")
    parser.add_argument("--rounds", type=int, default=15, help=f"of {ROUND} lines each")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["ingest", "state"])
    options = parser.parse_args()

    sample = subprocess.run(
        [ROOT / "scripts/sample-log", "--healthy"], capture_output=True, check=True
    ).stdout
    lines = [line for line in sample.splitlines() if line[:1].isdigit()][:ROUND]
    print(f"{len(lines)} lines a round, of {statistics.mean(map(len, lines)):.0f} bytes on average")
    with mock_broker() as broker:
        if options.only != "state":
            compare_ingest(options.program, broker, [lines] * (options.rounds + 1), options.runs)
        if options.only != "ingest":
            measure_state(options.program, broker, "The sample log", lines)
            measure_state(options.program, broker, "A varied log", varied_lines(3000))


if __name__ == "__main__":
    main()
