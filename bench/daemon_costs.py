#!/usr/bin/env python3
"""Measures the daemon at rest, under load and as things grow. Each part returns its rows."""

import argparse
import itertools
import os
import random
import shutil
import statistics
import string
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from compare import ROOT
from measured_daemon import MeasuredDaemon
from soak_senders import Ports, joined, routine_lines

RUNS = 5

Rows = list[list[str]]  # What was measured, and the result.


def new_words(seed: int) -> Iterator[str]:
    chance = random.Random(seed)
    while True:
        yield "".join(chance.choices(string.ascii_lowercase[6:], k=9))


class DaemonCosts:
    def __init__(self, program: Path, log: Path, scratch: Path) -> None:
        self.program, self.log, self.scratch = program, log, scratch
        self.lines = log.read_bytes().split(b"\n")[:-1]
        self.port = str(Ports.choose().tcp)
        self.tcp = [{"type": "tcp", "listen": self.port, "stream": "app"}]

    def daemon(self, **config: Any) -> MeasuredDaemon:
        """It replaces the last one, whose files would otherwise pile up in the page cache."""
        folder = self.scratch / "daemon"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return MeasuredDaemon(self.program, folder, **config)

    def written(self, name: str, lines: list[bytes]) -> Path:
        (self.scratch / name).write_bytes(joined(lines))
        return self.scratch / name

    def over_tcp(self, log: Path, lines: int, times: int = 1, after: int = 0) -> float:
        """Nanoseconds of CPU for a line. The log is first sent `after` times, unmeasured."""
        with self.daemon(sources=self.tcp) as daemon:
            for sends, total in ((after, after), (times, after + times)):
                before = daemon.cpu_seconds()
                for _ in range(sends):
                    daemon.send(self.port, log)
                daemon.await_lines(lines * total)
                daemon.await_rest()
            return (daemon.cpu_seconds() - before) / (lines * times) * 1e9

    def tailed(self, lines: list[bytes], files: int) -> float:
        daemon = self.daemon(sources=[{"type": "file", "paths": ["*.log"], "stream": "app"}])
        share = len(lines) // files
        parts = [joined(lines[n * share : (n + 1) * share]) for n in range(files)]
        for n in range(files):
            (daemon.folder / f"{n}.log").touch()
        with daemon:
            time.sleep(0.5)
            before = daemon.cpu_seconds()
            for n in range(files):
                with open(daemon.folder / f"{n}.log", "ab") as log:
                    log.write(parts[n])
            daemon.await_lines(share * files)
            daemon.await_rest()
            return (daemon.cpu_seconds() - before) / (share * files) * 1e9

    def over_streams(
        self, log: Path, lines: int, streams: int, workers: int = 2, cores: int = 2
    ) -> tuple[float, float]:
        """Each stream gets the log. Returns lines a second, and nanoseconds of CPU for a line."""
        names = [f"s{n}" for n in range(streams)]
        sources = [{"type": "unix", "path": name, "stream": name} for name in names]
        with self.daemon(sources=sources, workers=workers) as daemon, ThreadPoolExecutor(streams) as senders:
            daemon.confine(cores)
            began, before = time.monotonic(), daemon.cpu_seconds()
            list(senders.map(lambda name: daemon.send(name, log), names))
            daemon.await_lines(lines * streams)
            total = lines * streams
            return total / (time.monotonic() - began), (daemon.cpu_seconds() - before) / total * 1e9

    def cores(self) -> Rows:
        """One worker on two cores is more than one thread: reading, commits and sinks take the other core."""
        settings = [(1, 1), (1, 2), (2, 2)]
        runs = [
            [self.over_streams(self.log, len(self.lines), 4, *setting)[0] for setting in settings]
            for _ in range(RUNS)
        ]
        rates = [statistics.median(column) for column in zip(*runs, strict=True)]
        return [
            [
                f"4 streams, workers {workers}, cores {cores}",
                f"{rate / 1e6:.2f}M lines/s, {rate / rates[0]:.2f}x",
            ]
            for (workers, cores), rate in zip(settings, rates, strict=True)
        ]

    def latency(self, anomalies: int = 200) -> Rows:
        """Each anomaly has a keyed stream to itself, so that it opens an incident."""
        routine = joined(routine_lines(random.Random(1), 2000))
        sent: dict[str, float] = {}
        seen: dict[str, float] = {}
        with self.daemon(sources=self.tcp, streams={"app": {"key": "program"}}) as daemon:

            def watch() -> None:
                deadline = time.monotonic() + anomalies / 10 + 10
                with open(daemon.alerts) as alerts:
                    while len(seen) < anomalies and time.monotonic() < deadline:
                        for line in alerts:
                            seen.setdefault(
                                line.partition('"stream":"app/')[2].partition('"')[0], time.monotonic()
                            )
                        time.sleep(0.002)

            with daemon.connect(self.port) as link:
                for n in range(anomalies):
                    link.sendall(f"Mar  4 09:00:01 web1 job{n}[1]: step finished\n".encode() * 300)
                daemon.await_lines(300 * anomalies)
                daemon.alerts.touch()
                watcher = threading.Thread(target=watch)
                watcher.start()
                began = time.monotonic()
                for tick in range(10 * anomalies + 10):
                    time.sleep(max(0, began + tick / 100 - time.monotonic()))
                    if tick % 10 == 0 and len(sent) < anomalies:
                        job = f"job{len(sent)}"
                        sent[job] = time.monotonic()
                        link.sendall(f"Mar  4 09:00:01 web1 {job}[1]: FATAL cannot open ledger\n".encode())
                    link.sendall(routine)
                watcher.join()
        delays = sorted(1000 * (seen.get(job, float("inf")) - at) for job, at in sent.items())
        median, tail = delays[anomalies // 2], delays[anomalies * 99 // 100]
        what = f"From an anomaly's arrival to the file sink, at 200,000 lines/s, {anomalies} samples"
        return [[what, f"Median {median:.0f} ms; 99% within {tail:.0f} ms"]]

    def idle(self, seconds: int = 20) -> Rows:
        daemon = self.daemon(sources=[{"type": "file", "paths": ["*.log"], "stream": "app"}])
        for n in range(1000):
            (daemon.folder / f"{n}.log").write_bytes(joined(routine_lines(random.Random(n), 20)))
        with daemon:
            daemon.await_lines(20_000)
            time.sleep(3)
            before = daemon.cpu_seconds()
            time.sleep(seconds)
            share = (daemon.cpu_seconds() - before) / seconds
            return [["Idle with 1,000 files", f"{share:.2%} of a core, {daemon.mebibytes('VmRSS'):.0f} MiB"]]

    def wordy(self, lines: int) -> list[bytes]:
        words = new_words(1)
        return [" ".join(itertools.islice(words, 10)).encode() for _ in range(lines)]

    def stored(self) -> Rows:
        rows = []
        for terms in (10_000, 1_000_000):
            lines = self.wordy(terms // 19 + 1)  # Ten words and nine pairs.
            limits = {"app": {"max_terms": 2_000_000, "max_patterns": 100_000}}
            daemon = self.daemon(sources=self.tcp, streams=limits)
            with daemon:
                daemon.send(self.port, self.written("wordy", lines))
                daemon.await_lines(len(lines))
            with daemon, daemon.connect(self.port) as link:
                time.sleep(3)
                before = daemon.cpu_seconds()
                for _ in range(10):
                    link.sendall(joined(lines[:10]))
                    time.sleep(1)
                each = (daemon.cpu_seconds() - before) * 100
                result = (
                    f"Ready in {daemon.start_seconds:.2f} s; {each:.1f} ms of CPU for a second with a commit"
                )
                rows.append([f"With {terms:,} stored terms", result])
        return rows

    def flood(self) -> Rows:
        with self.daemon(sources=self.tcp) as daemon:
            daemon.send(self.port, self.written("wordy", self.wordy(2_000_000)))
            daemon.await_lines(2_000_000)
            peak = daemon.mebibytes("VmHWM")
        alerts = len(daemon.alerts.read_text().splitlines()) if daemon.alerts.exists() else 0
        return [["2 million lines of new words", f"Peak {peak:.0f} MiB, {alerts} alerts"]]

    def scaling(self) -> Rows:
        routine = routine_lines(random.Random(1), 2_000_000)
        whole, tenth = self.written("whole", routine), self.written("tenth", routine[:200_000])

        def with_vocabulary(patterns: int) -> float:
            known = self.written("known", random.Random(1).choices(self.wordy(patterns), k=2_000_000))
            return self.over_tcp(known, 2_000_000, times=5, after=1)

        pairs: dict[str, Callable[[], tuple[float, float]]] = {
            "lines": lambda: (
                self.over_tcp(whole, 2_000_000),
                self.over_tcp(whole, 2_000_000, times=10),
            ),
            "streams": lambda: (
                self.over_streams(whole, 2_000_000, 2)[1],
                self.over_streams(tenth, 200_000, 20)[1],
            ),
            "files": lambda: (self.tailed(routine, 100), self.tailed(routine, 1000)),
            "vocabulary, from 1,900 terms": lambda: (with_vocabulary(100), with_vocabulary(1000)),
            "vocabulary, from 19,000 terms": lambda: (with_vocabulary(1000), with_vocabulary(10_000)),
        }
        rows = []
        for name, measure in pairs.items():
            ratio = statistics.median(large / small for small, large in (measure() for _ in range(RUNS)))
            rows.append([f"Ten times the {name}", f"{ratio:.2f}x the cost of a line"])
        return rows


def main() -> None:
    parts = ["cores", "latency", "idle", "stored", "flood", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--program", type=Path, default=ROOT / "build/oddline")
    options = parser.parse_args()
    for part in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            costs = DaemonCosts(options.program.resolve(), options.log, Path(scratch))
            for row in getattr(costs, part)():
                print(*row, sep=": ", flush=True)
        os.sync()


if __name__ == "__main__":
    main()
