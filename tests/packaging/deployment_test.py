"""The tarball in a bare root folder, and the DaemonSet on a real API server and from its image.

It needs root. CTest runs it in a network of its own, which has nothing but loopback.
"""

import base64
import datetime
import gzip
import http.server
import json
import os
import shlex
import shutil
import subprocess
import threading
import unittest
from pathlib import Path

from shipped_test import BUILD, PROGRAM, ROOT, Case, eventually, get, run

MANIFEST = ROOT / "packaging/kubernetes/oddline.yaml"
KUBERNETES = ROOT / "build-tools/kubernetes/bin"
VERSION = run(PROGRAM, "--version").split()[1]
NODE = "node-a"


def setUpModule():
    run("ip", "link", "set", "lo", "up")


class Tarball(Case):
    def test_it_scans_and_serves_in_a_root_folder_that_holds_nothing_else(self):
        run(ROOT / "packaging/make-bundle", "tarball", BUILD, self.folder / "oddline.tar.gz")
        root = self.folder / "root"
        root.mkdir()
        run("tar", "-C", root, "-xf", self.folder / "oddline.tar.gz")
        (root / "linked").symlink_to(f"oddline-{VERSION}/bin/oddline")
        log = run(ROOT / "scripts/sample-log")
        scan = subprocess.run(
            ["chroot", root, "/linked", "scan", "-"], input=log, capture_output=True, text=True
        )
        self.assertIn("No space left on device", scan.stdout, scan.stderr)

        # The daemon needs what every running Linux has.
        for name in ("proc", "dev"):
            (root / name).mkdir()
        script = (
            'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" /linked "$@"'
        )
        oddline = ["unshare", "--mount", "sh", "-c", script, root]
        (root / "app.log").touch()
        daemon = self.start(*oddline, "run", "/app.log", "--state-dir", "/state", "--alerts", "/alerts")
        eventually(lambda: get("http://127.0.0.1:9514/readyz"))
        self.assertEqual(Path(f"/proc/{daemon.pid}/comm").read_text(), "oddline\n")
        (root / "app.log").write_text(log)
        eventually(lambda: "No space left" in run(*oddline, "incidents", "--state-dir", "/state", "--json"))
        daemon.terminate()
        self.assertEqual(daemon.wait(), 0)


class PodLog:
    """One container's log, as containerd writes it and kubelet rotates it."""

    def __init__(self, node, pod):
        self.path = node / f"var/log/pods/{pod}_0b5e7a1c-1111-2222-3333-444455556666/app/0.log"
        self.path.parent.mkdir(parents=True)
        self.rotations = 0
        self.write([])

    def write(self, lines, path=None):
        now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        with open(path or self.path, "a", opener=lambda name, flags: os.open(name, flags, 0o640)) as file:
            file.writelines(f"{now} stdout F {line}\n" for line in lines)

    def rotate(self, late_lines):
        """Earlier rotations are compressed. The runtime writes on until it is told to reopen."""
        for earlier in self.path.parent.glob("0.log.*[0-9]"):
            Path(f"{earlier}.gz").write_bytes(gzip.compress(earlier.read_bytes()))
            earlier.unlink()
        self.rotations += 1
        self.write(late_lines, self.path.rename(f"{self.path}.20260304-1000{self.rotations:02}"))
        self.write([])


def routine(count):
    return [f"INFO served request {number} in {number % 90} ms" for number in range(count)]


class DaemonSet(Case):
    def kubectl(self, *arguments, **options):
        return run(KUBERNETES / "kubectl", "--kubeconfig", self.folder / "kubeconfig", *arguments, **options)

    def read(self, *what):
        return json.loads(self.kubectl("get", "--namespace=oddline", "--output=json", *what))

    def start_control_plane(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.start(KUBERNETES / "etcd", **quiet)
        run("openssl", "genrsa", "-out", self.folder / "accounts.key")
        (self.folder / "tokens").write_text("test,admin,admin,system:masters\n")
        flags = """--etcd-servers=http://127.0.0.1:2379 --cert-dir=certificates --token-auth-file=tokens
            --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none
            --service-account-issuer=test --service-account-key-file=accounts.key
            --service-account-signing-key-file=accounts.key --service-cluster-ip-range=10.0.0.0/24"""
        self.start(KUBERNETES / "kube-apiserver", *flags.split(), **quiet)
        cluster = {"server": "https://127.0.0.1:6443", "certificate-authority": "certificates/apiserver.crt"}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": "test"}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (self.folder / "kubeconfig").write_text(json.dumps(config))
        ready = [KUBERNETES / "kubectl", "--kubeconfig=kubeconfig", "get", "--raw=/readyz"]
        eventually(lambda: subprocess.run(ready, cwd=self.folder, **quiet).returncode == 0)
        flags = """--kubeconfig=kubeconfig --controllers=daemonset,serviceaccount --leader-elect=false
            --secure-port=0"""
        self.start(KUBERNETES / "kube-controller-manager", *flags.split(), **quiet)
        node = {"name": NODE, "labels": {"kubernetes.io/os": "linux"}}
        self.kubectl(
            "create", "-f-", input=json.dumps({"apiVersion": "v1", "kind": "Node", "metadata": node})
        )

    def unpack_image(self, name):
        run(ROOT / "packaging/make-bundle", "image", BUILD, self.folder / "image.tar")
        (self.folder / "layout").mkdir()
        run("tar", "-C", "layout", "-xf", "image.tar", cwd=self.folder)
        run("umoci", "unpack", "--image", f"layout:{name}", "bundle", cwd=self.folder)
        self.image = json.loads((self.folder / "bundle/config.json").read_text())

    def folder_of(self, volume):
        if "hostPath" in volume:
            folder = self.node / volume["hostPath"]["path"].lstrip("/")
            folder.mkdir(0o755, parents=True, exist_ok=True)
            return folder
        folder = self.folder / volume["name"]
        folder.mkdir(exist_ok=True)
        config, secret = volume["projected"]["sources"]
        for name, text in self.read("configmap", config["configMap"]["name"])["data"].items():
            (folder / name).write_text(text)
        for name, text in self.read("secret", secret["secret"]["name"]).get("data", {}).items():
            (folder / name).write_bytes(base64.b64decode(text))
        return folder

    def command_for(self, pod, container):
        """Does a runtime's part: runs what follows in the image, with the container's mounts and rights."""
        security = pod["securityContext"] | container["securityContext"]
        volumes = {volume["name"]: self.folder_of(volume) for volume in pod["volumes"]}
        root = self.folder / "bundle/rootfs"
        mounts = [("/proc", "/proc", "rbind"), ("/dev", "/dev", "rbind")]
        for mount in container["volumeMounts"]:
            mounts.append(
                (volumes[mount["name"]], mount["mountPath"], "bind,ro" if mount.get("readOnly") else "bind")
            )
        self.assertTrue(security["readOnlyRootFilesystem"])
        steps = [shlex.join(["mount", "-o", "bind,ro", str(root), str(root)])]
        for source, target, options in mounts:
            Path(f"{root}{target}").mkdir(parents=True, exist_ok=True)
            steps.append(shlex.join(["mount", "-o", options, str(source), f"{root}{target}"]))
        # The first three serve to enter the image and to become the user.
        kept = ["sys_chroot", "setuid", "setgid", *security["capabilities"].get("add", [])]
        fields = {"spec.nodeName": NODE}
        variables = [
            f"{one['name']}={fields[one['valueFrom']['fieldRef']['fieldPath']]}"
            for one in container.get("env", [])
        ]
        return [
            *("unshare", "--mount", "sh", "-c", " && ".join([*steps, 'exec "$@"']), "sh"),
            *(
                "setpriv",
                "--no-new-privs",
                "--inh-caps=-all",
                "--bounding-set=-all,+" + ",+".join(kept).lower(),
            ),
            *("env", "--ignore-environment", *self.image["process"]["env"], *variables),
            *(shutil.which("chroot"), f"--userspec={security['runAsUser']}:{security['runAsGroup']}"),
            *("--groups=" + ",".join(map(str, security["supplementalGroups"])), root),
        ]

    def start_pod(self, pod, capabilities="0+"):
        """Root keeps the three capabilities that serve to enter the image."""
        for container in pod["initContainers"]:
            run(*self.command_for(pod, container), *container["command"])
        (container,) = pod["containers"]
        self.in_container = self.command_for(pod, container)
        process = self.start(*self.in_container, *self.image["process"]["args"])
        ports = {port["name"]: port["containerPort"] for port in container["ports"]}
        for kind in ("startupProbe", "livenessProbe", "readinessProbe"):
            probe = container[kind]["httpGet"]
            eventually(lambda probe=probe: get(f"http://127.0.0.1:{ports[probe['port']]}{probe['path']}"))
        self.assertRegex(Path(f"/proc/{process.pid}/status").read_text(), rf"CapEff:\s+{capabilities}\n")
        return process

    def stop_pod(self, process):
        process.terminate()
        self.assertEqual(process.wait(), 0)

    def status(self):
        return json.loads(run(*self.in_container, "oddline", "status", "--json"))

    def records(self):
        return {one["name"]: one["records"] for one in self.status()["streams"] if one["records"]}

    def receive_alerts(self):
        bodies = []

        class Receiver(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                bodies.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
                self.send_response(200)
                self.end_headers()

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Receiver))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}/", bodies

    def test_its_pod_is_admitted_and_counts_each_line_once_through_rotations_and_a_restart(self):
        self.node = self.folder / "node"
        self.start_control_plane()
        self.kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f", MANIFEST)
        pod = eventually(lambda: self.read("pods")["items"])[0]["spec"]

        url, alerts = self.receive_alerts()
        secret = json.dumps({"stringData": {"url": url}})
        self.kubectl("patch", "--namespace=oddline", "secret", "oddline", "--patch", secret)
        self.kubectl(
            "apply", "-f-", input=MANIFEST.read_text().replace("# - {type: webhook", "- {type: webhook")
        )

        self.unpack_image(pod["containers"][0]["image"])
        self.assertNotEqual(self.image["process"]["user"]["uid"], 0)
        first, second = (PodLog(self.node, f"shop_web-7d4b9c8f6d-{end}") for end in ("x2k4p", "q9z7w"))
        PodLog(self.node, "shop_db-0").write(routine(10))
        PodLog(self.node, "oddline_oddline-x2k4p").write(["ERROR its own alert"])
        (self.node / "var/log/pods").chmod(0o750)
        process = self.start_pod(pod)
        limit = int(pod["containers"][0]["resources"]["limits"]["memory"].removesuffix("Mi")) << 20
        self.assertEqual(limit, 1.25 * self.status()["memory"]["limit_bytes"])
        eventually(lambda: sum(self.records().values()) == 10)
        for done, log in enumerate((first, second, first), start=1):
            log.write(routine(2000))
            log.rotate(routine(5))
            eventually(lambda done=done: sum(self.records().values()) == 10 + done * 2005)

        self.stop_pod(process)
        first.write(routine(100))
        first.rotate(routine(5))
        first.write(routine(100))
        first.rotate(routine(5))
        shutil.rmtree(second.path.parents[1])
        process = self.start_pod(pod)
        PodLog(self.node, "shop_web-5c6f7b9d84-m8n2b").write(
            ["FATAL volume detached: cannot write", "INFO bye"]
        )
        eventually(lambda: sum(self.records().values()) == 10 + 6227)
        eventually(lambda: any("volume detached" in body for body in alerts))
        self.assertEqual(set(self.records()), {"pods/shop/web/app", "pods/shop/db/app"})
        self.stop_pod(process)

        # The manual's remedy for logs that only root may read.
        pod["containers"][0]["securityContext"]["runAsUser"] = 0
        pod["initContainers"][0]["command"][-2] = "0:0"
        process = self.start_pod(pod, capabilities="0+400c0")
        self.assertEqual(sum(self.records().values()), 10 + 6227)
        self.stop_pod(process)


if __name__ == "__main__":
    unittest.main()
