#!/usr/bin/env python3
"""Prints how many instructions `oddline scan` takes for a line in each stage, by callgrind.

Unlike a time, the count hardly changes between runs or machines, so a slip shows in the commit that causes
it. A scan of each log's first half is taken off, and with it the start and the learning.
"""

import argparse
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from compare import ROOT, Command

OPTIONS: list[list[str]] = [[], ["--key", "program"]]


def count(program: Path, lines: list[bytes], options: list[str]) -> Counter[str]:
    """The instructions of a scan in each stage."""
    with tempfile.TemporaryDirectory() as scratch:
        log, profile = Path(scratch, "log"), Path(scratch, "profile")
        log.write_bytes(b"".join(lines))
        callgrind = ["valgrind", "--quiet", "--tool=callgrind", f"--callgrind-out-file={profile}"]
        subprocess.run(
            [*callgrind, program, "scan", "--json", *options, log], check=True, capture_output=True
        )
        annotate: Command = ["callgrind_annotate", "--inclusive=yes", "--threshold=100", "--auto=no", profile]
        report = subprocess.check_output(annotate, text=True)

    def within(*functions: str) -> int:
        rows = (re.search(rf"(?m)^ *([\d,]+) .*{re.escape(name)}\b", report) for name in functions)
        return sum(int(row[1].replace(",", "")) for row in rows if row)

    reading, judging = within(":oddline::Reader::feed"), within(":oddline::Router::observe")
    parsing = within(":oddline::RecordParser::parse")
    watching = {
        "New shapes and failures: tokenizing, scoring, describing": within(":oddline::NoveltyWatch::attend"),
        "Values, sessions, slices and peers": within(":oddline::Watches::observe"),
        "Every five seconds of the log: closing series, telling of alarms": within(
            ":oddline::Watches::close_step", ":oddline::Watches::pass_time"
        ),
    }
    return Counter(
        {
            "Splitting and joining lines": reading - judging - parsing,
            "Parsing, or following a line plan": parsing,
            "The shape, its look-up and counting": judging - sum(watching.values()),
            **watching,
            "Printing alerts": within("PROGRAM TOTALS") - reading,
        }
    )


def by_stage(program: Path, lines: list[bytes], options: list[str]) -> dict[str, int]:
    """For each line of the second half."""
    half = len(lines) // 2
    stages = count(program, lines, options)
    stages.subtract(count(program, lines[:half], options))
    return {name: each // (len(lines) - half) for name, each in [*stages.items(), ("In all", stages.total())]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", type=Path, help="by default, that of scripts/sample-log")
    parser.add_argument("--program", type=Path, default=ROOT / "build/oddline")
    arguments = parser.parse_args()
    logs = {log.name: log.read_bytes() for log in arguments.logs} or {
        "the shop": subprocess.check_output([ROOT / "scripts/sample-log", "--hours", "1", "--rate", "20"])
    }
    for name, text in logs.items():
        for options in OPTIONS:
            print("Instructions a line: scan", *options, "of", name)
            for stage, each in by_stage(arguments.program, text.splitlines(keepends=True), options).items():
                print(f"{each:8} {stage}")


if __name__ == "__main__":
    main()
