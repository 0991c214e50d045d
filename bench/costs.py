#!/usr/bin/env python3
"""Measures every table of docs/performance.md, and with --write puts them there.

The logs are made up, apart from the one given as --log. Exits 1 if training misses its budget on lines that
never repeat.
"""

import argparse
import contextlib
import csv
import functools
import itertools
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import made_up_logs as made_up
from compare import KEYWORDS, ROOT, Command, compare, cpu_seconds, usage_of
from daemon_costs import DaemonCosts
from doors import Doors
from instructions import by_stage

PAGE = ROOT / "docs/performance.md"
LINES = 1_000_000
LINES_PER_SHOP_HOUR = 10_800
COUNTED_LINES = 200_000  # Of a made-up log, under callgrind.
TRAINING_SECONDS = 5
TRAINING_MIB = 300
PARTS = (
    "archive balancer cache dispatcher elector feeder grader harvester inspector janitor keeper loader mover "
    "notifier observer planner queue router sweeper tracker"
)
RULES = [f"--always={part} (is offline|lost its lease)" for part in PARTS.split()]
KINDS = {
    "Access log": made_up.access,
    "JSON with sessions": made_up.json_sessions,
    "Names and paths": made_up.with_names,
    "Russian and Chinese": made_up.foreign,
}

Table = list[list[str]]  # The first row is its heading.


class Cost(NamedTuple):
    times_grep: float
    seconds: float
    cores: float
    mib: float

    def __str__(self) -> str:
        return f"{self.times_grep:.{1 if self.times_grep < 20 else 0}f}"


class Costs:
    """Each public method measures one table."""

    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch, self.program = options, scratch, options.program.resolve()
        self.lines = round(LINES * options.scale)
        self.within_budget = True

    def _written(self, lines: Iterable[str], name: str = "log") -> Path:
        with open(self.scratch / name, "w") as log:
            log.writelines(line + "\n" for line in lines)
        return self.scratch / name

    def _shop_rows(self) -> Iterator[made_up.Row]:
        return made_up.shop_rows(self.lines / LINES_PER_SHOP_HOUR)

    @functools.cached_property
    def _shop(self) -> Path:
        return self._written((text for _, text in self._shop_rows()), "shop")

    def _logs(self) -> Iterator[tuple[str, Path]]:
        if self.options.log:
            yield "Real logs", self.options.log
        yield "The shop", self._shop
        for title, write in KINDS.items():
            yield title, self._written(made_up.lines_of(write, self.lines))

    def _cost(self, arguments: Command, logs: list[Path]) -> Cost:
        """The median of paired runs."""
        runs = []
        for _ in range(self.options.runs):
            began = time.monotonic()
            seconds, mib = usage_of([self.program, *arguments], self.scratch)
            cores = seconds / (time.monotonic() - began)
            grep = cpu_seconds(["grep", "-ciE", KEYWORDS, *logs], self.scratch)
            runs.append((seconds / grep, seconds, cores, mib))
        return Cost._make(statistics.median(column) for column in zip(*runs, strict=True))

    def _scan(self, log: Path, *options: str) -> str:
        return str(self._cost(["scan", "--json", *options, log], [log]))

    def _with_model(self, title: str, rows: Iterator[made_up.Row]) -> list[str]:
        data, log, model = (self.scratch / name for name in ("data.csv", "log", "model"))
        with data.open("w", newline="") as table, log.open("w") as plain:
            writer = csv.writer(table)
            writer.writerow(["label", "text"])
            for row in rows:
                writer.writerow(row)
                plain.write(row[1] + "\n")
        self._training = training = self._cost(["train", data, "--model", model], [log])
        return [
            title,
            f"{training} ({training.seconds:.1f} s, {training.mib:.0f} MiB)",
            str(self._cost(["predict", "--model", model, log], [log])),
            str(self._cost(["vectorize", log], [log])),
            self._scan(log, "--model", str(model)),
            str(self._cost(["eval", data, "--feedback"], [log])),
        ]

    def models(self) -> Table:
        distinct = self._with_model(f"{made_up.DISTINCT_LINES:,} distinct lines", made_up.distinct_rows())
        self.within_budget = self._training.seconds <= TRAINING_SECONDS and self._training.mib <= TRAINING_MIB
        rows = [self._with_model("The shop", self._shop_rows()), distinct]
        if self.options.data:
            rows.append(self._with_model(self.options.data.name, made_up.file_rows(self.options.data)))
        return [["Log", "`train`", "`predict`", "`vectorize`", "`scan --model`", "`eval --feedback`"], *rows]

    def kinds(self) -> Table:
        table = [["Log", "`scan`", "Twenty `--always` rules", "`--key program`", "Colour codes"]]
        for title, log in self._logs():
            with open(log, errors="replace") as lines:
                colour = (re.sub(r"^\S+", "\x1b[2m\\g<0>\x1b[0m", line.rstrip("\n")) for line in lines)
                coloured = self._written(colour, "coloured")
            with_options = [self._scan(log), self._scan(log, *RULES), self._scan(log, "--key", "program")]
            table.append([title, *with_options, self._scan(coloured)])
        return table

    def growth(self) -> Table:
        keyed, separate = ["`scan --key program`"], ["`scan --separate`, with a file for each"]
        for count in (10, 100, 1000):
            log = self._written(made_up.lines_of(made_up.from_programs(count), self.lines))
            keyed.append(self._scan(log, "--key", "program"))
            if count > 100:
                continue
            files = [self.scratch / f"job{n}" for n in range(count)]
            with contextlib.ExitStack() as stack:
                outputs = {file.name: stack.enter_context(file.open("w")) for file in files}
                for line in stack.enter_context(log.open()):
                    outputs[line.split()[2].partition("[")[0]].write(line)
            cost = self._cost(["scan", "--json", "--separate", *files], files)
            separate.append(f"{cost} on {cost.cores:.1f} cores")
        return [["Programs", "10", "100", "1,000"], keyed, [*separate, ""]]

    def doors(self) -> Table:
        def through(log: Path) -> Doors:
            return Doors(self.program, log, self.options.runs, self.scratch)

        shop = through(self._shop)
        return [
            ["Way in", "Cost"],
            *([["TCP, with the real logs", through(self.options.log).tcp()]] if self.options.log else []),
            ["TCP", shop.tcp()],
            ["A tailed file", shop.file()],
            ["HTTP, 5,000 lines a request", shop.http()],
            ["OTLP protobuf", shop.protobuf()],
            ["OTLP JSON", shop.json()],
            ["UDP, at 50,000 datagrams a second", shop.udp()],
            ["One line a request", shop.single()],
            ["`scan` of an archive, in times its unpacker and grep together", shop.packed()],
        ]

    def tools(self) -> Table:
        return compare(self.program, self._shop, 1, self.scratch)

    def daemon(self) -> Table:
        costs = DaemonCosts(self.program, self._shop, self.scratch)
        return [["What", "Result"], *costs.latency(), *costs.idle(), *costs.stored()]

    def stages(self) -> Table:
        columns = {}
        for title, log in self._logs():
            with log.open("rb") as file:
                lines = list(itertools.islice(file, None if log == self.options.log else COUNTED_LINES))
            columns[title] = by_stage(self.program, lines, [])
        stages = columns["The shop"]
        return [["Stage", *columns]] + [
            [stage, *(f"{round(column[stage], -1):,}" for column in columns.values())] for stage in stages
        ]


def in_markdown(table: Table) -> str:
    heading, *rows = (f"| {' | '.join(row)} |\n" for row in table)
    return heading + "|---" * len(table[0]) + "|\n" + "".join(rows)


def replace_table(section: str, table: str) -> None:
    before, heading, after = PAGE.read_text().partition(f"## {section}\n")
    PAGE.write_text(before + heading + re.sub(r"(?m)(^\|.*\n)+", lambda _: table, after, count=1))


def main() -> int:
    # Training comes first, because this process's size is the floor of each child's peak memory.
    sections = {
        "models": "Trained models",
        "kinds": "Kinds of log",
        "growth": "Growth",
        "doors": "Ways in",
        "tools": "Against other tools",
        "daemon": "The daemon",
        "stages": "Where the time goes",
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=sections, default=sections, help="these tables")
    parser.add_argument("--write", action="store_true", help="replace the tables in docs/performance.md")
    parser.add_argument("--log", type=Path, help='for the rows of "real logs"')
    parser.add_argument("--data", type=Path, help="a CSV of label and text, for a further row of the models")
    parser.add_argument("--scale", type=float, default=1, help="millions of made-up lines (default: 1)")
    parser.add_argument("--runs", type=int, default=3, help="the median is shown (default: 3)")
    parser.add_argument("--program", type=Path, default=ROOT / "build/oddline")
    with tempfile.TemporaryDirectory() as scratch:
        costs = Costs(parser.parse_args(), Path(scratch))
        for name, section in sections.items():
            if name not in costs.options.only:
                continue
            table = in_markdown(getattr(costs, name)())
            print(f"## {section}\n\n{table}", flush=True)
            if costs.options.write:
                replace_table(section, table)
    if not costs.within_budget:
        print(f"training is over its budget of {TRAINING_SECONDS} CPU s and {TRAINING_MIB} MiB")
    return 0 if costs.within_budget else 1


if __name__ == "__main__":
    sys.exit(main())
