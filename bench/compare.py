"""Measures the CPU time of oddline, grep, Drain3, fastText, Vowpal Wabbit and scikit-learn on one log.

The three classifiers are first trained on a sample, labelled by grep's keywords; only their prediction is
timed. oddline's and Drain3's times include their learning. The tools are fetched into build-tools/ on
first use.
"""

import os
import re
import statistics
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / "build-tools"
KEYWORDS = "error|fail|fatal|panic|crit|exception|warn"
TRAINING_LINES = 20_000

SKLEARN_TRAIN = """
import pickle, sys
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
labels, texts = zip(*(line.split(" ", 1) for line in open(sys.argv[1], newline="\\n")))
model = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, labels)
pickle.dump(model, open(sys.argv[2], "wb"))
"""
SKLEARN_PREDICT = """
import itertools, pickle, sys
model, lines = pickle.load(open(sys.argv[2], "rb")), open(sys.argv[1], errors="replace")
while batch := list(itertools.islice(lines, 10_000)):
    model.predict(batch)
"""
DRAIN = r"""
import re, sys
from drain3.drain import Drain
drain, number = Drain(), re.compile(r"\w*\d\w*")
for line in open(sys.argv[1], errors="replace"):
    drain.add_log_message(number.sub("0", line))
"""

Command = list[str | Path]


def usage_of(command: Command, scratch: Path) -> tuple[float, float]:
    """CPU seconds and peak MiB."""
    # Not /dev/null: grep stops at its first match when it writes there.
    with open(scratch / "output", "wb") as output:
        environment = {**os.environ, "LC_ALL": "C"} if command[0] == "grep" else None
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in ((0, 1) if command[0] == "grep" else (0,)):
        raise SystemExit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def cpu_seconds(command: Command, scratch: Path) -> float:
    return usage_of(command, scratch)[0]


def for_vowpal_wabbit(line: str) -> str:
    return "| " + line.replace(":", " ").replace("|", " ")


def train_rivals(log: Path, lines: list[str], scratch: Path) -> dict[str, Command]:
    """Returns the command with which each one classifies the log."""
    subprocess.run([ROOT / "scripts/test-tools", "fasttext", "vowpalwabbit", "sklearn", "drain3"], check=True)
    python = TOOLS / "sklearn/bin/python"
    fasttext: Command = ["env", f"LD_LIBRARY_PATH={TOOLS}/fasttext/lib", TOOLS / "fasttext/usr/bin/fasttext"]
    vw: Command = [TOOLS / "vowpalwabbit/bin/python", "-m", "vowpalwabbit", "--quiet"]
    sample = lines[:: max(1, len(lines) // TRAINING_LINES)]
    labelled = [(1 if re.search(KEYWORDS, line, re.IGNORECASE) else -1, line) for line in sample]
    (scratch / "train.txt").write_text("".join(f"__label__{label} {line}\n" for label, line in labelled))
    (scratch / "train.vw").write_text(
        "".join(f"{label} {for_vowpal_wabbit(line)}\n" for label, line in labelled)
    )
    (scratch / "log.vw").write_text("".join(for_vowpal_wabbit(line) + "\n" for line in lines))
    trainings: list[Command] = [
        [
            *fasttext,
            "supervised",
            "-input",
            scratch / "train.txt",
            "-output",
            scratch / "fasttext",
            "-thread",
            "1",
        ],
        [*vw, "--loss_function=logistic", "-d", scratch / "train.vw", "-f", scratch / "vw.model"],
        [python, "-c", SKLEARN_TRAIN, scratch / "train.txt", scratch / "sklearn.model"],
    ]
    for training in trainings:
        cpu_seconds(training, scratch)
    return {
        "Vowpal Wabbit": [*vw, "-t", "-i", scratch / "vw.model", "-d", scratch / "log.vw"],
        "fastText": [*fasttext, "predict", scratch / "fasttext.bin", log],
        "Drain3": [TOOLS / "drain3/bin/python", "-c", DRAIN, log],
        "scikit-learn": [python, "-c", SKLEARN_PREDICT, log, scratch / "sklearn.model"],
    }


def compare(program: Path, log: Path, runs: int, scratch: Path) -> list[list[str]]:
    """A table with its heading."""
    lines = log.read_text(errors="replace").rstrip("\n").split("\n")
    commands: dict[str, Command] = {
        "grep": ["grep", "-ciE", KEYWORDS, log],
        "`oddline scan`": [program, "scan", "--json", log],
        **train_rivals(log, lines, scratch),
    }
    seconds = {
        name: statistics.median(cpu_seconds(command, scratch) for _ in range(runs))
        for name, command in commands.items()
    }
    return [["Tool", "Lines per CPU second", "Times grep's CPU"]] + [
        [name, f"{round(len(lines) / cost, -3):,.0f}", f"{cost / seconds['grep']:.1f}"]
        for name, cost in sorted(seconds.items(), key=lambda item: item[1])
    ]
