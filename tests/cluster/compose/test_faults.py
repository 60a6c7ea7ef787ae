"""Faults on real containers. `make faults` runs these, and prints how long each recovery took."""

import json
import os
import re
import subprocess
import time
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import pytest

from mikiri_cluster.run_folder.folder import RunFolder
from tests.cluster.compose.stack import docker
from tests.cluster.ledger import Ledger
from tests.cluster.slow_toy import stroll_file
from tests.command import ROOT, episodes, toy_file
from tests.released import check_out
from tests.waiting import has_ended, wait_until

pytestmark = [pytest.mark.long, pytest.mark.timeout(2400)]

CUT_OFF_S = 60


def kill_an_actor(stack):
    stack.processes("worker", "ray::Worker")[0].kill()


def kill_the_learner(stack):
    stack.processes("head", "ray::Worker")[0].kill()


def kill_redis(stack):
    stack.processes("redis", "redis-server")[0].kill()


def kill_the_supervisor(stack):
    stack.processes("head", "mikiri")[0].kill()


def kill_the_head(stack):
    stack.main_process(*stack.containers("head")).kill()


def kill_the_worker(stack):
    stack.main_process(*stack.containers("worker")).kill()


def freeze_an_actor(stack):
    frozen = stack.processes("worker", "ray::Worker")[0]
    frozen.suspend()
    return lambda: wait_until(lambda: has_ended(frozen))


def cut_the_worker_off(stack):
    network, began = f"{stack.project}_cluster", time.monotonic()
    (worker,) = stack.containers("worker")
    docker("network", "disconnect", network, worker)

    def mend():
        time.sleep(max(0, began + CUT_OFF_S - time.monotonic()))
        docker("network", "connect", network, worker)

    return mend


def fill_redis(stack):
    with stack.store() as store, store.talk() as client:
        client.config_set("maxmemory", client.info("memory")["used_memory"] * 2 // 3)


def down_and_up(stack):
    stack.shell("docker compose down && docker compose up -d")


FAULTS = (
    *(kill_an_actor, kill_the_learner, kill_redis, freeze_an_actor, kill_the_worker),
    *(cut_the_worker_off, kill_the_supervisor, kill_the_head, down_and_up, fill_redis),
)


def is_in_place(stack):
    players = stack.status()["players"]
    return [(each["state"], each["where"][:4] == "head") for each in players] == [
        ("playing", False)
    ]


def test_training_goes_on_after_each_fault_and_every_step_counts_once(stack, capsys):
    stack.choose(stroll_file(stack.folder, replay={"steps": 10**6}).name)
    stack.up()
    stack.shell("mikiri scale 1 runs/compose/toy")
    ledger = Ledger(stack.run)
    for fault in FAULTS:
        wait_until(lambda: is_in_place(stack), limit_s=300)
        stack.wait_for_training()
        ledger.check()
        began = time.monotonic()
        mend = fault(stack)
        time.sleep(3)  # Steps that were under way must not pass for a recovery.
        stack.wait_for_training()
        with capsys.disabled():
            print(f"\n{fault.__name__}: training after {time.monotonic() - began:.0f} s", end="")
        if mend:
            mend()
        ledger.check()
        assert stack.status()["wanted_actors"] == 1
    assert stack.status()["replay_steps"] < stack.status()["env_steps"]


def test_a_full_disk_stops_the_run_with_its_checkpoint_whole(stack):
    disk = stack.run.parent
    disk.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=300m", "tmpfs", disk], check=True)
    try:
        stack.choose(stroll_file(stack.folder).name)
        stack.up()
        wait_until(RunFolder(stack.run).checkpoint)
        with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(4096))
        wait_until(lambda: "The run has ended" in stack.shell("docker compose logs head"))
        log = stack.shell("docker compose logs head")
        assert "The disk is full" in log and "Traceback" not in log
        assert RunFolder(stack.run).checkpoint()

        (disk / "filler").unlink()
        stack.shell("docker compose restart head")
        stack.wait_for_training()
        Ledger(stack.run).check()
    finally:
        stack.shell("docker compose kill")
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_crashing_actor_ends_the_run_once_and_ray_calls_nobody(stack):
    files = (
        "docker-compose.yml",
        "docker-compose.override.yml",
        Path(__file__).with_name("traced.yml"),
    )
    stack.env["COMPOSE_FILE"] = os.pathsep.join(map(str, files))
    stack.choose(toy_file(stack.folder, "Broken").name)
    stack.shell("docker compose up -d")
    (head,) = stack.containers("head")
    wait_until(lambda: stack.status().get("state") == "failed", limit_s=600)
    assert stack.status()["error"].endswith("in a row: RuntimeError: the cartridge fell out")
    wait_until(lambda: stack.inspect(head)["State"]["Health"]["Status"] == "unhealthy", 300)
    assert stack.inspect(head)["RestartCount"] == 0

    for service in ("head", "worker"):
        trace = docker("exec", *stack.containers(service), "cat", "/tmp/trace", errors="replace")
        found = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace))
        # Ray learns its own address by naming 8.8.8.8 to a UDP socket, which sends nothing.
        addresses = [ip_address(address) for address in found - {"8.8.8.8"}]
        assert addresses and all(each.is_private and not each.is_link_local for each in addresses)
        assert not re.search(r"metadata\\6google|usage-stats", trace)
        assert not stack.sent_anything_out(service)


def test_a_live_cluster_of_0_1_0_is_upgraded_with_its_volume_and_its_run_whole(stack, tmp_path):
    check_out("0.1.0", tmp_path / "old")
    stack.take_sources(tmp_path / "old")
    stack.env["MIKIRI_IMAGE"] += "-upgraded"
    stack.choose(toy_file(stack.folder, "Counter", replay={"steps": 10**7}).name)
    try:
        stack.up()
        password = stack.secret("redis-password")
        assert json.loads((stack.run / "manifest.json").read_text())["format"] == 1
        before = stack.status()
        rows = episodes(stack.run)[: before["games"]]

        stack.take_sources(ROOT)
        stack.up("--build")
        assert json.loads((stack.run / "manifest.json").read_text())["format"] == 2
        Ledger(stack.run).check()
        after = stack.status()
        assert after["run_id"] == before["run_id"] and stack.secret("redis-password") == password
        assert after["replay_steps"] == after["env_steps"] and after["bad_chunks"] == 0
        assert rows and episodes(stack.run)[: len(rows)] == rows
    finally:
        stack.shell("docker compose down --timeout 0 --rmi all")
