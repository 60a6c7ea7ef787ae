"""A checkout of the project with its Compose cluster, driven as a user drives it."""

import ipaddress
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import sysconfig
from contextlib import closing
from functools import cache
from pathlib import Path

import psutil

from mikiri import runs
from mikiri.settings import default_folder
from mikiri_cluster.redis_server import free_port
from tests.command import ROOT, saved_status
from tests.waiting import wait_until

HOST_USER = 1234
IMAGE = f"mikiri-under-test:{secrets.token_hex(3)}"
SOURCES = "mikiri", "cluster", "actors", "learner", "replay_service", "core", "tests", "LICENSES"


def docker(*arguments, **options):
    done = subprocess.run(
        ["docker", *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@cache
def compose_program():
    is_plugin = not subprocess.run(["docker", "compose", "version"], capture_output=True).returncode
    return "docker compose" if is_plugin else shutil.which("docker-compose")


def documented(start):
    """The README's command that starts with these words, or else the manual's."""
    text = "".join((ROOT / page).read_text("utf-8") for page in ("README.md", "docs/clusters.md"))
    return re.search(rf"^{re.escape(start)}[^#\n]*", text, re.MULTILINE)[0].strip()


class Stack:
    def __init__(self, folder, base_image):
        self.folder = folder
        self.take_sources(ROOT)
        shutil.copy(
            Path(__file__).with_name("override.yml"), folder / "docker-compose.override.yml"
        )
        folder.chmod(0o755)
        if os.getuid() == 0:
            os.chown(folder, HOST_USER, HOST_USER)
        self.project = f"mikiri-test-{secrets.token_hex(3)}"
        self.run = folder / "runs" / "compose" / "breakout"
        self.env = os.environ | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PACKAGES": sysconfig.get_path("purelib"),
            "BASE_IMAGE": base_image,
            "COMPOSE_PROJECT_NAME": self.project,
            "MIKIRI_IMAGE": IMAGE,
            "MIKIRI_PORT": str(free_port()),
            "MIKIRI_DASHBOARD_PORT": str(free_port()),
        }

    def take_sources(self, root):
        for name in SOURCES:
            shutil.rmtree(self.folder / name, ignore_errors=True)
            ignore = shutil.ignore_patterns("__pycache__")
            if (root / name).exists():  # An older release has fewer.
                shutil.copytree(root / name, self.folder / name, ignore=ignore)
        for path in filter(Path.is_file, root.iterdir()):
            if path.name not in (".env", ".git"):
                shutil.copy(path, self.folder)

    def shell(self, command, check=True):
        """All that the command printed."""
        if compose_program() != "docker compose":
            command = command.replace("docker compose exec", "docker compose exec -T")
            command = command.replace("docker compose", compose_program()).replace("--wait", "-d")
        done = subprocess.run(
            command,
            shell=True,
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode == 0) == check, done.stdout
        return done.stdout

    def choose(self, game, arguments=""):
        self.env |= {"MIKIRI_GAME": game, "MIKIRI_ARGS": arguments}
        self.run = self.run.with_name(default_folder(game, {}).name)

    def up(self, options=""):
        self.shell(f"docker compose up -d {options}")
        self.wait_for_training()

    def down(self):
        self.shell("docker compose down --volumes --timeout 0")

    def containers(self, service=None):
        labels = [f"project={self.project}", *([f"service={service}"] if service else [])]
        filters = (f"--filter=label=com.docker.compose.{label}" for label in labels)
        return docker("ps", "--quiet", *filters).split()

    def inspect(self, container):
        return json.loads(docker("inspect", container))[0]

    def main_process(self, container):
        return psutil.Process(self.inspect(container)["State"]["Pid"])

    def processes(self, service, name=""):
        families = (self.main_process(each).children(True) for each in self.containers(service))
        return [process for family in families for process in family if name in _name(process)]

    def secret(self, name):
        return docker("exec", *self.containers("redis"), "cat", f"/state/{name}")

    def store(self):
        return closing(runs.live_store(str(self.run)))

    def status(self):
        return saved_status(self.run)

    def actors(self):
        return [player for player in self.status()["players"] if player["state"] == "playing"]

    def wait_for_training(self, limit_s=240):
        """Until new steps have come in three reports, with updates between the last two."""
        for field in ("env_steps", "updates", "env_steps", "env_steps"):
            before = self.status().get(field, 0)
            wait_until(lambda f=field, b=before: self.status().get(f, 0) > b, limit_s)

    def sent_anything_out(self, service):
        """A packet for any other network has to ask for the gateway's hardware address first."""
        (container,) = self.containers(service)
        neighbours = docker("exec", container, "cat", "/proc/net/arp").splitlines()[1:]
        addresses = {line.split()[0] for line in neighbours}
        (network,) = json.loads(docker("network", "inspect", f"{self.project}_cluster"))
        subnet = ipaddress.ip_network(network["IPAM"]["Config"][0]["Subnet"])
        assert network["Internal"] and addresses
        return str(subnet[1]) in addresses

    def is_healthy(self):
        states = [self.inspect(container)["State"] for container in self.containers()]
        return all(state["Health"]["Status"] == "healthy" for state in states)


def _name(process):
    try:
        return process.name()
    except psutil.NoSuchProcess:
        return ""
