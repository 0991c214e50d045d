#!/usr/bin/env python3
"""Measures the daemon on a real Kafka: catching up against TCP, sharing a topic, and its changelog.

Run it as: scripts/kafka-brokers --count 1 bench/kafka.py
The CPU time of the broker and the senders is not counted. docs/scaling.md describes the method.
"""

import argparse
import itertools
import json
import os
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
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
ROUND = 30_000  # Lines of the sample log, which is repeated.
GROUP_PARTITIONS = 12
GROUP_KEYS = 60
names = (f"bench-{os.getpid()}-{number}" for number in itertools.count())


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


@dataclass
class Daemon:
    pid: int
    port: int

    def metrics(self) -> Counter[str]:
        """Each summed over its series, with seconds as microseconds."""
        sums: Counter[str] = Counter()
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.port}/metrics") as page:
            for name, value in re.findall(r"(?m)^(\w+).* (\S+)$", page.read().decode()):
                sums[name] += round(float(value) * (1e6 if "seconds" in name else 1))
        return sums

    def peak_mib(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1024


def wait_for(daemons: list[Daemon], name: str, least: int) -> Counter[str]:
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        with suppress(OSError):
            if (sums := sum((one.metrics() for one in daemons), Counter[str]()))[name] >= least:
                return sums
        time.sleep(0.05)
    raise TimeoutError(f"{name} has not reached {least}")


@contextmanager
def running(program: Path, *sources: dict[str, Any]) -> Iterator[Daemon]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "oddline.yaml")
        config.write_text(
            json.dumps({"state_dir": "state", "http": {"listen": port}, "sources": sources, "sinks": []})
        )
        with subprocess.Popen([program, "run", "--config", config], stderr=subprocess.DEVNULL) as process:
            try:
                daemon = Daemon(process.pid, port)
                wait_for([daemon], "oddline_ready", 1)
                yield daemon
            finally:
                process.terminate()


def create_topic(partitions: int, *options: str) -> str:
    name = next(names)
    tool = [
        "java",
        "-Xmx128m",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        f"{ROOT}/build-tools/kafka/*",
        "org.apache.kafka.tools.TopicCommand",
    ]
    tool += ["--bootstrap-server", os.environ["ODDLINE_KAFKA_BROKERS"], "--create", "--topic", name]
    subprocess.run([*tool, "--partitions", str(partitions), *options], check=True, capture_output=True)
    return name


@dataclass
class Topic:
    partitions: int = 1
    keys: int = 1
    lines_per_message: int = 1
    codec: str = "none"

    def __post_init__(self) -> None:
        self.name = create_topic(self.partitions)

    def send(self, lines: list[bytes], times: int = 1) -> "Topic":
        step = self.lines_per_message
        messages = b"".join(
            b"%d-shop\x1f%b\x1e" % (at // step % self.keys, b"\n".join(lines[at : at + step]))
            for at in range(0, len(lines), step)
        )
        kcat = ["kcat", "-P", "-b", os.environ["ODDLINE_KAFKA_BROKERS"], "-t", self.name, "-z", self.codec]
        with tempfile.TemporaryFile() as file:
            file.writelines([messages] * times)
            file.seek(0)
            subprocess.run([*kcat, "-K", r"\x1f", "-D", r"\x1e"], stdin=file, check=True)
        return self

    def source(self) -> dict[str, Any]:
        """For a new group, which starts from the first message."""
        changelog = create_topic(self.partitions, "--config", "cleanup.policy=compact")
        source = {"type": "kafka", "brokers": os.environ["ODDLINE_KAFKA_BROKERS"], "topic": self.name}
        return source | {"group": changelog, "changelog": changelog, "backlog": "alert"}


@dataclass
class Cost:
    nanoseconds: float  # Of CPU for each line.
    rate: float  # Lines a second, by the clock.
    peak_mib: float


def cost_of(daemon: Daemon, total: int) -> Cost:
    """From the first line on, so that joining the group is left out."""
    first = wait_for([daemon], "oddline_lines_total", 1)
    started = time.monotonic()
    grown = wait_for([daemon], "oddline_lines_total", total) - first
    lines = grown["oddline_lines_total"]
    return Cost(
        1000 * grown["process_cpu_seconds_total"] / lines,
        lines / (time.monotonic() - started),
        daemon.peak_mib(),
    )


def compare(cases: dict[str, Callable[[], Cost]], runs: int) -> None:
    """The first case is the yardstick."""
    results = [{name: case() for name, case in cases.items()} for _ in range(runs)]
    rates = {name: max(run[name].rate for run in results) for name in cases}
    for name, rate in rates.items():
        cpu = sorted(run[name].nanoseconds for run in results)
        peak = max(run[name].peak_mib for run in results)
        print(f"{name}: {statistics.median(cpu):.0f} ns a line ({cpu[0]:.0f} to {cpu[-1]:.0f}), ", end="")
        share = rate / next(iter(rates.values()))
        print(f"at best {rate / 1e6:.2f} million lines/s ({share:.0%}), at most {peak:.0f} MiB")


def sample_lines() -> list[bytes]:
    sample = subprocess.check_output([ROOT / "scripts/sample-log", "--healthy"])
    return [line for line in sample.splitlines() if line[:1].isdigit()][:ROUND]


def compare_catching_up(program: Path, lines: list[bytes], rounds: int, runs: int) -> None:
    total = len(lines) * rounds

    def through_tcp() -> Cost:
        port = free_port()
        with running(program, {"type": "tcp", "listen": port}) as daemon, tempfile.TemporaryFile() as file:
            file.writelines([b"\n".join(lines) + b"\n"] * rounds)
            file.seek(0)
            with (
                socket.create_connection(("127.0.0.1", port)) as peer,
                subprocess.Popen(["cat"], stdin=file, stdout=peer.fileno()),
            ):
                return cost_of(daemon, total)

    def through(topic: Topic) -> Cost:
        with running(program, topic.source()) as daemon:
            return cost_of(daemon, total)

    single, packed, batched = (
        topic.send(lines, rounds) for topic in (Topic(), Topic(codec="lz4"), Topic(lines_per_message=50))
    )
    cases: dict[str, Callable[[], Cost]] = {
        "TCP": through_tcp,
        "Kafka, 50 lines a message": lambda: through(batched),
        "Kafka, a line a message": lambda: through(single),
        "The same with lz4": lambda: through(packed),
    }
    compare(cases, runs)


def measure_group(program: Path, lines: list[bytes], rounds: int, instances: int) -> None:
    topic = Topic(GROUP_PARTITIONS, GROUP_KEYS, lines_per_message=50)
    source = topic.source()
    with ExitStack() as stack:
        daemons = [stack.enter_context(running(program, source)) for _ in range(instances)]
        share = GROUP_PARTITIONS // instances
        while any(one.metrics()["oddline_kafka_assigned_partitions"] != share for one in daemons):
            time.sleep(0.5)
        topic.send(lines)
        before = wait_for(daemons, "oddline_lines_total", len(lines))
        topic.send(lines, rounds)
        after = wait_for(daemons, "oddline_lines_total", len(lines) * (rounds + 1))
        time.sleep(10)
        idle = (wait_for(daemons, "oddline_ready", instances) - after)["process_cpu_seconds_total"] / 1e7
        grown = after - before
        cost = 1000 * grown["process_cpu_seconds_total"] / grown["oddline_lines_total"]
        peak = max(one.peak_mib() for one in daemons)
    print(f"{instances} instances: {cost:.0f} ns a line, at most {peak:.0f} MiB each")
    print(f"  when idle, each takes {idle / instances:.1%} of a core")


def measure_state(program: Path, name: str, lines: list[bytes]) -> None:
    """Checkpoints while the same lines come again and again, then a restore by a new instance."""
    topic = Topic()
    source = topic.source() | {"checkpoint_interval": "1s"}
    with running(program, source) as daemon:
        seen = []
        for done in range(1, 7):
            topic.send(lines)
            wait_for([daemon], "oddline_lines_total", done * len(lines))
            time.sleep(2.5)
            seen.append(daemon.metrics())
    each = (seen[-1] - seen[0])["oddline_kafka_changelog_bytes_total"] / (len(seen) - 1)
    with running(program, source) as daemon:
        started = daemon.metrics()
        restored = wait_for([daemon], "oddline_kafka_checkpoints_total", 1)
        cpu = (restored - started)["process_cpu_seconds_total"] / 1e6
    base = restored["oddline_kafka_changelog_bytes_total"]
    print(f"{name}: {seen[-1]['oddline_patterns']} patterns, {seen[-1]['oddline_terms']} terms")
    print(f"  a base of {base / 1e3:.0f} kB, {each / 1e3:.0f} kB a round, {cpu:.2f} s of CPU to take it over")


def varied_lines(count: int) -> list[bytes]:
    """Each is a pattern of its own."""
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase[6:], k=6)) for _ in range(count)]
    return [f"INFO {' '.join(chance.choices(words, k=8))}".encode() for _ in range(count)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/oddline")
    parser.add_argument("--rounds", type=int, default=150, help=f"of {ROUND} lines each")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=["catch-up", "group", "state"])
    options = parser.parse_args()
    if "ODDLINE_KAFKA_BROKERS" not in os.environ:
        parser.error("run it under scripts/kafka-brokers")

    lines = sample_lines()
    print(f"{len(lines)} lines a round, of {statistics.mean(map(len, lines)):.0f} bytes on average")
    if options.only in (None, "catch-up"):
        compare_catching_up(options.program, lines, options.rounds, options.runs)
    if options.only in (None, "group"):
        for instances in (1, 3):
            measure_group(options.program, lines, options.rounds, instances)
    if options.only in (None, "state"):
        measure_state(options.program, "The sample log", lines)
        measure_state(options.program, "A varied log", varied_lines(3000))


if __name__ == "__main__":
    main()
