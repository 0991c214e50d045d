"""The writers and senders of soak.py. Each counts what it handed over."""

import contextlib
import gzip
import http.client
import json
import random
import shutil
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Each input's share of the lines, in percent.
INPUTS = {"file": 40, "journal": 1, "http": 15, "tcp": 30, "udp": 1, "syslog": 8, "unix": 4, "stdin": 1}

MESSAGES = [
    b"shop[7]: served request %d for customer %d in 12 ms",
    b"shop[7]: cache refreshed with %d entries after %d seconds",
    b"queue[8]: job %d finished on worker %d",
    b"db[9]: checkpoint %d wrote %d buffers",
]


def routine_lines(chance: random.Random, count: int) -> list[bytes]:
    """Lines without their newline. Their numbers keep any two alike from meeting."""
    start = chance.randrange(10**12)
    return [b"Mar  4 09:00:01 web1 " + MESSAGES[n % 4] % (n, n % 977) for n in range(start, start + count)]


def joined(lines: list[bytes]) -> bytes:
    return b"\n".join([*lines, b""])


def wait_for(condition: Callable[[], bool], seconds: float = 180, pause: float = 0.02) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
    return True


def http_status(
    port: int, method: str, path: str, body: bytes = b"", headers: dict[str, str] | None = None
) -> int:
    """0 if no answer comes."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        try:
            connection.request(method, path, body, headers or {})
            return connection.getresponse().status
        except (OSError, http.client.HTTPException):
            return 0


@dataclass
class Ports:
    api: int
    http: int
    tcp: int
    syslog: int

    @classmethod
    def choose(cls) -> "Ports":
        """Free ports below those that the kernel hands out, so that no sender takes one during a restart."""
        free: list[int] = []
        for port in random.sample(range(12_000, 20_000), 100):
            with (
                socket.socket() as tcp,
                socket.socket(type=socket.SOCK_DGRAM) as udp,
                contextlib.suppress(OSError),
            ):
                tcp.bind(("127.0.0.1", port))
                udp.bind(("127.0.0.1", port))
                free.append(port)
        return cls(*free[:4])


class Files:
    """Appends to many logs, and rotates one in twenty each time, by renaming or by copying and truncating."""

    def __init__(self, folder: Path, count: int, chance: random.Random) -> None:
        folder.mkdir()
        self.paths = [folder / f"app{n}.log" for n in range(count)]
        self.chance = chance
        self.written = 0
        self.rotations = 0
        for path in self.paths:
            path.touch()

    def write_and_rotate(self, lines: list[bytes]) -> None:
        for n, path in enumerate(self.paths):
            text = joined(lines[n :: len(self.paths)])
            with open(path, "ab", buffering=0) as log:
                cut = self.chance.randint(0, len(text))
                log.write(text[:cut])
                log.write(text[cut:])
            if self.chance.random() < 0.05:
                self.rotate(path)
        self.written += len(lines)

    def rotate(self, path: Path) -> None:
        self.rotations += 1
        rotated = f"{path}.{self.rotations}"
        if self.rotations % 2 == 0:
            path.rename(rotated)
        else:
            shutil.copyfile(path, rotated)
        path.write_bytes(b"")


class Journal:
    def __init__(self, folder: Path) -> None:
        subprocess.run([ROOT / "scripts/test-tools", "journal-remote"], check=True)
        folder.mkdir()
        self.path = folder / "soak.journal"
        self.clock = int(time.time() * 1e6)
        self.written = 0
        self.write([b"the journal begins"])

    def write(self, lines: list[bytes]) -> None:
        entry = b"__REALTIME_TIMESTAMP=%d\n__MONOTONIC_TIMESTAMP=%d\n_BOOT_ID=%032x\nMESSAGE=%s\n\n"
        export = b"".join(entry % (now, now, 1, line) for now, line in enumerate(lines, self.clock))
        program = ROOT / "build-tools/journal-remote/lib/systemd/systemd-journal-remote"
        subprocess.run([program, "-o", self.path, "-"], input=export, stderr=subprocess.DEVNULL, check=True)
        self.clock += len(lines)
        self.written += len(lines)


class HttpSender:
    """Posts batches in turn as text, as gzipped JSON and as OTLP. It never repeats one."""

    BATCH = 2000

    def __init__(self, port: int) -> None:
        self.port = port
        self.requests = self.sent = self.acknowledged = self.unanswered = 0

    def send(self, lines: list[bytes]) -> None:
        for start in range(0, len(lines), self.BATCH):
            batch = lines[start : start + self.BATCH]
            self.sent += len(batch)
            if self.post(batch) == 200:
                self.acknowledged += len(batch)
            else:
                self.unanswered += len(batch)

    def post(self, lines: list[bytes]) -> int:
        self.requests += 1
        if self.requests % 3 == 0:
            return http_status(self.port, "POST", "/ingest", joined(lines))
        if self.requests % 3 == 1:
            body = json.dumps([{"log": line.decode()} for line in lines]).encode()
            return http_status(
                self.port, "POST", "/ingest", gzip.compress(body, 1), {"Content-Encoding": "gzip"}
            )
        records = [{"body": {"stringValue": line.decode()}} for line in lines]
        body = json.dumps({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).encode()
        return http_status(self.port, "POST", "/v1/logs", body, {"Content-Type": "application/json"})


class Sockets:
    """The inputs without an acknowledgement. TCP connections stay open while the daemon lives."""

    def __init__(self, ports: Ports, unix_path: Path, connections: int) -> None:
        self.ports, self.unix_path, self.wanted = ports, unix_path, connections
        self.connections: list[socket.socket] = []
        self.sent = dict.fromkeys(("tcp", "udp", "syslog", "unix", "stdin"), 0)

    def send(self, name: str, lines: list[bytes], daemon: "subprocess.Popen[bytes]") -> None:
        self.sent[name] += len(lines)
        with contextlib.suppress(OSError):  # The daemon may be killed at any moment.
            if name == "tcp":
                self.spread_over_connections(lines)
            elif name == "udp":
                with socket.socket(type=socket.SOCK_DGRAM) as udp:
                    for line in lines:
                        udp.sendto(line, ("127.0.0.1", self.ports.tcp))
            elif name == "syslog":
                with socket.create_connection(("127.0.0.1", self.ports.syslog)) as syslog:
                    syslog.sendall(b"".join(b"%d <14>%s" % (len(line) + 4, line) for line in lines))
            elif name == "unix":
                with socket.socket(socket.AF_UNIX) as unix:
                    unix.connect(str(self.unix_path))
                    unix.sendall(joined(lines))
            elif daemon.stdin:
                daemon.stdin.write(joined(lines))

    def spread_over_connections(self, lines: list[bytes]) -> None:
        while len(self.connections) < self.wanted:
            self.connections.append(socket.create_connection(("127.0.0.1", self.ports.tcp)))
        for n, connection in enumerate(self.connections):
            connection.sendall(joined(lines[n :: self.wanted]))

    def disconnect(self) -> None:
        while self.connections:
            self.connections.pop().close()
