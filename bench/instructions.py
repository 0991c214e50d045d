#!/usr/bin/env python3
"""Prints how many instructions `oddline scan` takes for a line, as counted by callgrind.

Unlike a time, the count hardly changes between runs or machines, so a slip shows in the commit that causes
it. A scan of each log's first half is taken off, and with it the start and the learning.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from compare import ROOT

OPTIONS: list[list[str]] = [[], ["--key", "program"]]


def instructions(program: Path, lines: list[bytes], options: list[str]) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        log, profile = Path(scratch, "log"), Path(scratch, "profile")
        log.write_bytes(b"".join(lines))
        callgrind = ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={profile}"]
        scan = [str(program), "scan", "--json", *options, str(log)]
        subprocess.run(callgrind + scan, check=True, capture_output=True)
        return int(re.findall(r"(?m)^summary: (\d+)", profile.read_text())[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", type=Path, help="by default, that of scripts/sample-log")
    parser.add_argument("--program", type=Path, default=ROOT / "build/oddline")
    arguments = parser.parse_args()
    logs = {log.name: log.read_bytes() for log in arguments.logs} or {
        "the shop": subprocess.check_output([ROOT / "scripts/sample-log", "--hours", "1", "--rate", "20"])
    }
    for name, text in logs.items():
        lines = text.splitlines(keepends=True)
        half = len(lines) // 2
        for options in OPTIONS:
            whole, first = (instructions(arguments.program, part, options) for part in (lines, lines[:half]))
            each = (whole - first) // (len(lines) - half)
            print(f"{each:6} instructions a line: scan", *options, "of", name)


if __name__ == "__main__":
    main()
