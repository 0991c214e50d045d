"""A daemon with a state directory of its own, and what it costs."""

import contextlib
import json
import os
import re
import socket
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

from soak_senders import Ports, http_status, wait_for


class MeasuredDaemon(contextlib.AbstractContextManager["MeasuredDaemon"]):
    """Alerts go to alerts.jsonl in `folder`. Entering starts it, and it may be entered again."""

    def __init__(self, program: Path, folder: Path, **config: Any) -> None:
        self.program, self.folder, self.port = program, folder, Ports.choose().api
        self.alerts = folder / "alerts.jsonl"
        config |= {"state_dir": "state", "http": {"listen": self.port}}
        config["sinks"] = [{"type": "file", "path": self.alerts.name}]
        (folder / "oddline.yaml").write_text(json.dumps(config))

    def __enter__(self) -> "MeasuredDaemon":
        began = time.monotonic()
        command: list[str | Path] = [self.program, "run", "--config", self.folder / "oddline.yaml"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        if not wait_for(lambda: http_status(self.port, "GET", "/readyz") == 200, pause=0.005):
            self.process.kill()
            raise SystemExit("the daemon did not start")
        self.start_seconds = time.monotonic() - began
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def metric(self, name: str) -> float:
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}/metrics", timeout=10) as page:
            return sum(map(float, re.findall(rf"(?m)^{name}(?:\{{.*\}})? (\S+)", page.read().decode())))

    def await_lines(self, count: int) -> None:
        if not wait_for(lambda: self.metric("oddline_lines_total") >= count):
            raise SystemExit(f"the daemon did not take {count} lines")

    def await_rest(self) -> None:
        """Until the last lines are committed and their alerts are sent."""
        time.sleep(2)

    def confine(self, cores: int) -> None:
        allowed = sorted(os.sched_getaffinity(0))[:cores]
        for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), allowed)

    def cpu_seconds(self) -> float:
        # The kernel's encoding of a process's CPU clock, as clock_getcpuclockid(3) returns it.
        return time.clock_gettime((~self.process.pid << 3) | 2)

    def mebibytes(self, field: str) -> float:
        """VmRSS is the resident size, and VmHWM its peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition(field + ":")[2].split()[0]) / 1024

    def send(self, source: str, log: Path) -> None:
        with self.connect(source) as link, open(log, "rb") as lines:
            link.sendfile(lines)

    def connect(self, source: str) -> socket.socket:
        """`source` is a TCP port, or the name of a Unix socket in the folder."""
        if source.isdigit():
            return socket.create_connection(("127.0.0.1", int(source)))
        link = socket.socket(socket.AF_UNIX)
        link.connect(str(self.folder / source))
        return link
