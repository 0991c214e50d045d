"""What each way in costs. A row is the median over fresh daemons, from their start to their last commit."""

import contextlib
import http.client
import json
import os
import shutil
import socket
import statistics
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compare import KEYWORDS, ROOT, cpu_seconds
from measured_daemon import MeasuredDaemon
from soak_senders import Ports, joined

LINES_PER_REQUEST = 5000
SINGLE_REQUESTS = 8000
DATAGRAMS = 200_000
DATAGRAMS_PER_SECOND = 50_000
NANOSECONDS = 1_772_614_800 * 10**9


def field(number: int, content: bytes) -> bytes:
    """One length-delimited protobuf field."""
    head, size = bytearray([number << 3 | 2]), len(content)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + content


def otlp_protobuf(lines: list[bytes]) -> bytes:
    def record(line: bytes) -> bytes:
        return b"\x09" + struct.pack("<Q", NANOSECONDS) + b"\x10\x09" + field(5, field(1, line))

    resource = field(1, field(1, b"service.name") + field(2, field(1, b"shop")))
    return field(1, field(1, resource) + field(2, b"".join(field(2, record(line)) for line in lines)))


def otlp_json(lines: list[bytes]) -> bytes:
    records = [
        {"timeUnixNano": str(NANOSECONDS), "severityNumber": 9, "body": {"stringValue": text}}
        for text in (line.decode(errors="replace") for line in lines)
    ]
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "shop"}}]}
    request = {"resourceLogs": [{"resource": resource, "scopeLogs": [{"logRecords": records}]}]}
    return json.dumps(request, separators=(",", ":")).encode()


class Doors:
    """Each public method is a row, and returns its text."""

    def __init__(self, program: Path, log: Path, runs: int, scratch: Path) -> None:
        self.program, self.log, self.runs, self.scratch = program, log, runs, scratch
        self.lines = [line for line in log.read_bytes().split(b"\n") if line.strip()]
        self.port = Ports.choose().http
        self.peak_mib = 0.0  # Of the last daemon.

    def _grep(self) -> float:
        return cpu_seconds(["grep", "-ciE", KEYWORDS, self.log], self.scratch)

    @contextlib.contextmanager
    def _daemon(self, door: str) -> Iterator[MeasuredDaemon]:
        source = {"type": door, "listen": self.port} | ({"anonymous": True} if door == "http" else {})
        if door == "file":
            source = {"type": door, "paths": ["*.log"]}
        with (
            tempfile.TemporaryDirectory(dir=self.scratch) as folder,
            MeasuredDaemon(self.program, Path(folder), sources=[source]) as daemon,
        ):
            yield daemon

    def _cost(self, door: str, lines: int, send: Callable[[MeasuredDaemon], object]) -> float:
        with self._daemon(door) as daemon:
            before = daemon.cpu_seconds()
            send(daemon)
            daemon.await_lines(lines)
            daemon.await_rest()
            self.peak_mib = daemon.mebibytes("VmHWM")
            return daemon.cpu_seconds() - before

    def _against_grep(self, door: str, send: Callable[[MeasuredDaemon], object]) -> str:
        pairs = [(self._cost(door, len(self.lines), send), self._grep()) for _ in range(self.runs)]
        each = statistics.median(ours for ours, _ in pairs) / len(self.lines) * 1e9
        return (
            f"{statistics.median(ours / grep for ours, grep in pairs):.1f} times grep, {each:.0f} ns a line"
        )

    def _post(self, path: str, content_type: str, bodies: list[bytes]) -> None:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as link:
            for body in bodies:
                link.request("POST", path, body, {"Content-Type": content_type})
                answer = link.getresponse()
                if answer.read() and answer.status != 200:
                    raise SystemExit(f"a request was answered {answer.status}")

    def _in_batches(self, path: str, content_type: str, encode: Callable[[list[bytes]], bytes]) -> str:
        starts = range(0, len(self.lines), LINES_PER_REQUEST)
        bodies = [encode(self.lines[start : start + LINES_PER_REQUEST]) for start in starts]
        return self._against_grep("http", lambda _: self._post(path, content_type, bodies))

    def tcp(self) -> str:
        cost = self._against_grep("tcp", lambda daemon: daemon.send(str(self.port), self.log))
        return f"{cost}, peak {self.peak_mib:.0f} MiB"

    def file(self) -> str:
        return self._against_grep("file", lambda daemon: shutil.copyfile(self.log, daemon.folder / "app.log"))

    def http(self) -> str:
        return self._in_batches("/ingest", "text/plain", joined)

    def protobuf(self) -> str:
        return self._in_batches("/v1/logs", "application/x-protobuf", otlp_protobuf)

    def json(self) -> str:
        return self._in_batches("/v1/logs", "application/json", otlp_json)

    def single(self) -> str:
        """One line for each request. Every answer waits for a synced commit, which senders can share."""
        lines = self.lines[:SINGLE_REQUESTS]

        def each(senders: int) -> float:
            def send(_: MeasuredDaemon) -> None:
                with ThreadPoolExecutor(senders) as pool:
                    list(pool.map(lambda n: self._post("/", "text/plain", lines[n::senders]), range(senders)))

            return statistics.median(self._cost("http", len(lines), send) for _ in range(self.runs)) / len(
                lines
            )

        with open(self.scratch / "synced", "ab", buffering=0) as file:
            began = time.process_time()
            for line in lines:
                file.write(line)
                os.fdatasync(file.fileno())
            bare = (time.process_time() - began) / len(lines)
        return (
            f"{each(1) * 1e6:.0f} µs a request from one sender, {each(32) * 1e6:.0f} µs from 32; "
            f"a bare synced write takes {bare * 1e6:.0f} µs"
        )

    def udp(self) -> str:
        lines = self.lines[:DATAGRAMS]

        def send(port: int) -> None:
            with socket.socket(type=socket.SOCK_DGRAM) as link:
                link.connect(("127.0.0.1", port))
                began = time.monotonic()
                for n, line in enumerate(lines):
                    while time.monotonic() < began + n / DATAGRAMS_PER_SECOND:
                        pass
                    link.send(line[:8000])

        def bare() -> float:
            with subprocess.Popen([ROOT / "build/bench/bare_udp"], stdout=subprocess.PIPE) as receiver:
                assert receiver.stdout
                send(int(receiver.stdout.readline()))
                received = int(receiver.stdout.readline())
                usage = os.wait4(receiver.pid, 0)[2]
            return float(usage.ru_utime + usage.ru_stime) / received

        pairs = [
            (self._cost("udp", len(lines), lambda _: send(self.port)) / len(lines), bare())
            for _ in range(self.runs)
        ]
        ratio = statistics.median(ours / least for ours, least in pairs)
        each = statistics.median(ours for ours, _ in pairs) * 1e9
        return f"{ratio:.1f} times a bare receive loop, {each:.0f} ns a line"

    def packed(self) -> str:
        """`scan` of a compressed file, against its unpacker's pipe into grep."""
        rows = []
        for packer in filter(shutil.which, ("gzip", "zstd", "xz")):
            archive = self.scratch / packer
            with open(archive, "wb") as output:
                subprocess.run([packer, "-1", "-c", self.log], stdout=output, check=True)
            runs = []
            for _ in range(self.runs):
                began = time.monotonic()
                ours = cpu_seconds([self.program, "scan", "--json", archive], self.scratch)
                cores = ours / (time.monotonic() - began)
                runs.append(
                    (ours / (cpu_seconds([packer, "-t", archive], self.scratch) + self._grep()), cores)
                )
            ratio, cores = (statistics.median(column) for column in zip(*runs, strict=True))
            rows.append(f"{packer} {ratio:.1f} on {cores:.1f} cores")
        return "; ".join(rows)
