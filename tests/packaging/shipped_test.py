"""Tests of what ships beside the program. CTest names the build folder in ODDLINE_BUILD."""

import contextlib
import functools
import gzip
import json
import os
import pty
import re
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
import urllib.parse
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["ODDLINE_BUILD"])
PROGRAM = BUILD / "oddline"
PROMETHEUS = ROOT / "build-tools/prometheus/usr/bin"
RULES = ROOT / "packaging/monitoring/prometheus-rules.yaml"


def run(*command, **options):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}"
    return result.stdout


def eventually(attempt):
    """Returns the first true result. A server that is still starting may refuse."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            if result := attempt():
                return result
        except OSError:
            pass
        time.sleep(0.1)
    raise AssertionError("the condition never came true")


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as answer:
        return answer.read().decode()


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def reserve_address(self):
        """A bound socket keeps the port from others; a server that sets SO_REUSEADDR can still listen."""
        holder = self.enterContext(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{holder.getsockname()[1]}"

    def start(self, *command, **options):
        process = self.enterContext(subprocess.Popen(command, cwd=self.folder, **options))
        self.addCleanup(process.kill)
        return process


class Units(Case):
    def test_they_verify_without_a_warning(self):
        for unit in ("oddline.service", "oddline-syslog.socket"):
            text = (ROOT / "systemd" / unit).read_text()
            (self.folder / unit).write_text(re.sub(r"(?m)^(Exec\w+)=oddline", rf'\1="{PROGRAM}"', text))
        output = run("systemd-analyze", "verify", "--man=no", *self.folder.iterdir())
        self.assertNotIn("oddline", output)

    def test_exposure_is_at_most_two(self):
        run(
            "systemd-analyze",
            "security",
            "--offline=true",
            "--threshold=20",
            ROOT / "systemd/oddline.service",
        )

    def test_sysusers_makes_the_user(self):
        output = run(
            "systemd-sysusers", "--dry-run", f"--root={self.folder}", ROOT / "systemd/oddline.sysusers"
        )
        self.assertIn("Creating user 'oddline'", output)


class Help(Case):
    def setUp(self):
        self.commands = re.findall(
            r"(?m)^  ([a-z][\w-]*)", run(PROGRAM, "--help").partition("Subcommands:")[2]
        )
        self.assertIn("test-alert", self.commands)

    @staticmethod
    @functools.cache
    def options(command):
        declarations = re.findall(r"(?m)^  (-\S+)", run(PROGRAM, command, "--help"))
        return set(re.findall(r"--[\w-]+", " ".join(declarations)))

    def complete(self, *words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _oddline; echo "${COMPREPLY[@]}"'
        return run("bash", "-c", script, ROOT / "packaging/oddline.bash", PROGRAM, *words).split()

    def test_the_manual_page_has_every_command_and_option(self):
        source = gzip.decompress((BUILD / "packaging/oddline.1.gz").read_bytes()).decode()
        self.assertEqual(run("groff", "-man", "-k", "-ww", "-z", input=source), "")
        sections = dict(
            re.findall(r"(?s)\.SS \\&oddline (\S+)(.*?)(?=\n\.S[SH] )", source.replace(r"\-", "-"))
        )
        self.assertEqual(list(sections), self.commands)
        for command in self.commands:
            for option in self.options(command) - {"--help"}:
                self.assertIn(option, sections[command])

    def test_completion_has_every_command_and_option(self):
        self.assertEqual(self.complete(""), self.commands)
        self.assertEqual(self.complete("test-alert", "--sev"), ["--severity"])
        for command in self.commands:
            self.assertEqual(set(self.complete(command, "--")), self.options(command))


class Manual(unittest.TestCase):
    def test_every_link_leads_to_a_file_and_a_heading(self):
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / (path or page.name)
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                        self.assertIn(
                            anchor, [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                        )

    def test_the_kubernetes_manifest_names_this_version(self):
        manifest = (ROOT / "packaging/kubernetes/oddline.yaml").read_text()
        version = run(PROGRAM, "--version").split()[1]
        self.assertEqual(re.findall(r"localhost/oddline:(\S+)", manifest), [version])


class Prerequisites(Case):
    def test_quickstart_without_debians_tools_names_what_is_missing(self):
        for name in ("bash", "dirname", "grep", "sort", "sed", "tr", "awk", "cmake", "pkg-config"):
            (self.folder / name).symlink_to(shutil.which(name))
        # A compiler that finds no headers.
        compiler = self.folder / "c++"
        compiler.write_text(f'#!/bin/sh\nPATH="{os.environ["PATH"]}" exec c++ -nostdinc "$@"\n')
        compiler.chmod(0o755)
        result = subprocess.run(
            ROOT / "scripts/quickstart", env={"PATH": self.folder}, capture_output=True, text=True
        )
        self.assertEqual(result.returncode, 1)
        for words in ("no Debian packages", "program ninja", "header rocksdb/", "scripts/package tarball"):
            self.assertIn(words, result.stderr)
        self.assertNotIn("program cmake", result.stderr)


class Progress(Case):
    def test_a_long_scan_shows_one_line_on_a_terminal_and_clears_it_before_any_output(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        os.set_blocking(screen, False)
        scan = self.start(PROGRAM, "scan", "-", stdin=subprocess.PIPE, stdout=terminal, stderr=terminal)
        os.close(terminal)
        unwatched = self.start(PROGRAM, "scan", "-", stdin=subprocess.PIPE, stderr=subprocess.PIPE)
        shown = bytearray()

        def has_been_redrawn():
            for process in (unwatched, scan):
                process.stdin.write(b"INFO served the front page\n" * 20_000)
                process.stdin.flush()
            shown.extend(os.read(screen, 4096))
            return shown.count(b" lines") > 1

        eventually(has_been_redrawn)
        self.assertNotIn(b"\r", unwatched.communicate()[1])
        scan.communicate(b"FATAL volume detached\n")
        self.assertEqual(scan.returncode, 0)
        with contextlib.suppress(OSError):  # A terminal's end is an error.
            while more := os.read(screen, 4096):
                shown.extend(more)
        *drawings, output = shown.decode().split("\r\x1b[K")
        unwrapped = re.compile(r"\x1b\[\?7l(\d+) lines of stdin\x1b\[\?7h")
        counts = [int(unwrapped.fullmatch(one)[1]) for one in drawings if one]
        self.assertLess(counts[0], counts[-1])
        self.assertRegex(output, r"(?s)critical unusual.*volume detached")


class Monitoring(Case):
    def test_the_rules_fire_when_they_should(self):
        run(PROMETHEUS / "promtool", "check", "rules", RULES)
        run(PROMETHEUS / "promtool", "test", "rules", ROOT / "tests/packaging/rules_test.yaml")

    def test_rules_and_dashboard_work_on_a_real_scrape(self):
        daemon, prometheus = self.reserve_address(), self.reserve_address()
        # Neither a file name that is not UTF-8 nor an awkward stream name may spoil the page.
        (self.folder / os.fsdecode(b"caf\xe9.log")).write_text("one line\n")
        config = {
            "state_dir": "state",
            "http": {"listen": daemon},
            "sources": [{"type": "file", "paths": ["*.log"], "stream": 'caf\u00e9 "a\\b"'}],
        }
        (self.folder / "oddline.yaml").write_text(json.dumps(config))
        self.start(PROGRAM, "run", "--config", "oddline.yaml")
        page = eventually(lambda: get(f"http://{daemon}/metrics"))
        run(PROMETHEUS / "promtool", "check", "metrics", input=page)

        scrape = {"job_name": "oddline", "scrape_interval": "1s", "static_configs": [{"targets": [daemon]}]}
        settings = {"rule_files": [str(RULES)], "scrape_configs": [scrape]}
        (self.folder / "prometheus.yml").write_text(json.dumps(settings))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
        self.start(PROMETHEUS / "prometheus", *flags, f"--web.listen-address={prometheus}")

        def query(expression):
            expression = expression.replace("$instance", ".*").replace("$__rate_interval", "1m")
            url = f"http://{prometheus}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
            return json.loads(get(url))["data"]["result"]

        eventually(lambda: query("rate(oddline_lines_total[1m]) and on () oddline_lines_total == 1"))
        for metric in set(re.findall(r"\b(?:oddline|process)_\w+", RULES.read_text())):
            self.assertTrue(query(metric), metric)
        dashboard = json.loads((ROOT / "packaging/monitoring/grafana-dashboard.json").read_text())
        for panel in dashboard["panels"]:
            for target in panel["targets"]:
                found = query(target["expr"])
                # A source has no events until something goes wrong.
                self.assertTrue(found or "oddline_source_events_total" in target["expr"], target["expr"])


class Package(Case):
    def test_the_main_job_runs_from_the_unpacked_package(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder, cwd=self.folder)
        (package,) = self.folder.glob("oddline_*.deb")
        self.assertIn("librocksdb", run("dpkg-deb", "--field", package, "Depends"))
        root = self.folder / "root"
        run("dpkg-deb", "--raw-extract", package, root)
        for name in [
            *(root / "DEBIAN/conffiles").read_text().split(),
            "/usr/lib/systemd/system/oddline.service",
            "/usr/lib/sysusers.d/oddline.conf",
            "/usr/share/man/man1/oddline.1.gz",
            "/usr/share/bash-completion/completions/oddline",
            "/usr/share/doc/oddline/example.yaml",
            "/usr/share/doc/oddline/examples/shippers/rsyslog.conf",
        ]:
            self.assertTrue((root / name.lstrip("/")).is_file(), name)
        program = root / "usr/bin/oddline"
        self.assertIn("journal", run(program, "check-config", root / "etc/oddline/oddline.yaml"))

        # As under systemd: the daemon says when it is ready, and feeds the watchdog.
        notify = self.enterContext(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        notify.bind(str(self.folder / "notify"))
        notify.settimeout(120)
        address = self.reserve_address()
        flags = [
            "--tcp",
            address,
            "--http",
            self.reserve_address(),
            "--state-dir",
            "state",
            "--alerts",
            "alerts",
        ]
        daemon = self.start(program, "run", *flags, env={"NOTIFY_SOCKET": notify.getsockname()})
        for word in (b"READY=1", b"WATCHDOG=1"):
            eventually(lambda word=word: word in notify.recv(4096))

        with socket.create_connection(tuple(address.split(":"))) as connection:
            connection.sendall(run(ROOT / "scripts/sample-log").encode())
        for failure in ("certificate has expired", "No space left on device", "Out of memory"):
            eventually(lambda failure=failure: failure in (self.folder / "alerts").read_text())
        daemon.terminate()
        self.assertEqual(daemon.wait(), 0)


if __name__ == "__main__":
    unittest.main()
