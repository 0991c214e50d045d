#!/usr/bin/env python3
"""Measures catching up from librdkafka's mock cluster against TCP. It needs kcat, but no broker.

The mock keeps only 5 MiB of a partition, so the backlog is spread over many, and TCP feeds as many streams.
"""

import argparse
import ctypes
import itertools
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from kafka import ROOT, Cost, compare, cost_of, free_port, running, sample_lines


class MockCluster:
    """One broker on loopback, served by a thread of this process until that ends."""

    def __init__(self, partitions: int) -> None:
        self.partitions = partitions
        self.numbers = itertools.count()
        self.library = ctypes.CDLL("librdkafka.so.1")
        self.library.rd_kafka_new.restype = self.library.rd_kafka_mock_cluster_new.restype = ctypes.c_void_p
        self.library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        client = ctypes.c_void_p(self.library.rd_kafka_new(0, None, None, 0))
        self.cluster = ctypes.c_void_p(self.library.rd_kafka_mock_cluster_new(client, 1))
        self.brokers: str = self.library.rd_kafka_mock_cluster_bootstraps(self.cluster).decode()

    def new_topic(self) -> str:
        name = f"topic{next(self.numbers)}"
        self.library.rd_kafka_mock_topic_create(self.cluster, name.encode(), self.partitions, 1)
        return name

    def topic_of(self, lines: list[bytes], each: int) -> str:
        """Every partition gets all the lines, `each` to a message."""
        name = self.new_topic()
        messages = b"".join(b"\n".join(lines[at : at + each]) + b"\x1e" for at in range(0, len(lines), each))
        for partition in range(self.partitions):
            kcat = ["kcat", "-P", "-b", self.brokers, "-t", name, "-p", str(partition), "-D", r"\x1e"]
            subprocess.run(kcat, input=messages, check=True)
        return name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/oddline")
    parser.add_argument("--partitions", type=int, default=48)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    lines, cluster = sample_lines(), MockCluster(options.partitions)
    total = len(lines) * options.partitions

    def through_tcp() -> Cost:
        ports = {free_port() for _ in range(options.partitions)}
        sources = [{"type": "tcp", "listen": port, "stream": f"s{port}"} for port in ports]
        with running(options.program, *sources) as daemon, ExitStack() as stack:
            log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log")
            log.write_bytes(b"\n".join(lines) + b"\n")
            senders = []
            for port in ports:
                peer = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
                sender = subprocess.Popen(["cat", "-", log], stdin=subprocess.PIPE, stdout=peer.fileno())
                senders.append(stack.enter_context(sender))
            for sender in senders:  # They start together.
                assert sender.stdin
                sender.stdin.close()
            cost = cost_of(daemon, len(lines) * len(ports))
        return cost

    def through(topic: str) -> Cost:
        changelog = cluster.new_topic()
        source = {"type": "kafka", "brokers": cluster.brokers, "topic": topic, "backlog": "alert"}
        with running(options.program, source | {"group": changelog, "changelog": changelog}) as daemon:
            return cost_of(daemon, total)

    batched, single = cluster.topic_of(lines, 50), cluster.topic_of(lines, 1)
    cases = {
        "TCP": through_tcp,
        "Kafka, 50 lines a message": lambda: through(batched),
        "Kafka, a line a message": lambda: through(single),
    }
    compare(cases, options.runs)


if __name__ == "__main__":
    main()
