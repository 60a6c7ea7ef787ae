"""Whole runs on a real Ray and a real Redis."""

import ipaddress
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from mikiri_cluster.run_folder.redis_url import saved_url
from tests.command import (
    contents,
    environment,
    episodes,
    mikiri,
    refusal,
    saved_status,
    toy_file,
    wait_for_more,
)
from tests.needs import need_programs, unavailable
from tests.waiting import has_ended, wait_until


def is_loopback(text):
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def workers_of(process):
    return [child for child in process.children(recursive=True) if "ray::Worker" in child.name()]


def assert_each_game_counted_once(run, starts):
    """Counter's games last 40 steps, and each start can leave 4 of them unfinished."""
    status, rows = saved_status(run), episodes(run)
    steps = [int(row["env_steps"]) for row in rows]
    assert len(rows) == status["games"] and steps == sorted(set(steps))
    assert 0 <= status["env_steps"] - 40 * len(rows) <= 40 * 4 * starts


def test_a_toy_task_is_learned_through_ray_and_redis(tmp_path):
    run = tmp_path / "run"
    out = mikiri("train", toy_file(tmp_path), "--run", run, "--steps", 9000, "--actors", 2)
    assert f"The run is in {run}" in out and f"eval {run}" in out
    rows = episodes(run)
    assert list(rows[0]) == ["wall_s", "env_steps", "actor", "score", "length", "end"]
    assert {row["actor"] for row in rows} == {"actor-0", "actor-1"}
    assert sum(float(row["score"]) for row in rows[:20]) / 20 < 5
    assert json.loads(mikiri("eval", run, "--json"))["mean"] > 9.5
    assert list((run / "tensorboard").glob("events.out.tfevents.*"))


def test_a_run_survives_its_parts_is_killed_goes_on_and_stops_cleanly(tmp_path, launch):
    run = tmp_path / "run"
    file = toy_file(tmp_path, "Counter", cluster={"checkpoint_s": 1}, replay={"steps": 500})
    command = "train", file, "--run", run, "--actors", 1
    process = launch(*command)
    wait_for_more(run, "updates")

    live = json.loads(mikiri("status", run, "--json"))
    assert (live["state"], live["actors"]) == ("training", 1) and live["replay_bytes"] > 0
    assert "in use" in refusal(*command)
    family = [process, *process.children(recursive=True)]
    sockets = [each for member in family for each in member.net_connections("inet")]
    assert len(sockets) > 5 and all(is_loopback(each.laddr.ip) for each in sockets)

    for victim in (*workers_of(process), next(p for p in family if "-server" in p.name())):
        victim.kill()
    wait_until(lambda: saved_status(run)["restarts"] == 2)
    wait_for_more(run, "games", 50)

    family = process.children(recursive=True)
    process.kill()
    wait_until(lambda: all(map(has_ended, family)), limit_s=30)
    killed, rows = saved_status(run), episodes(run)
    assert json.loads(mikiri("status", run, "--json"))["state"] == "stopped"

    process = launch(*command)
    wait_for_more(run, "games", 50)
    family = process.children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    out, errors = process.communicate()
    assert process.returncode == 0 and "goes on from here" in out
    going_on, reading = errors.splitlines()
    assert going_on == f"Going on with the run in {run}. Another --run starts a new one."
    assert reading.startswith("Reading screen: an image of 36x36, as 36x36 in grey; place: 2")
    wait_until(lambda: all(map(has_ended, family)))

    status = saved_status(run)
    assert status["state"] == "stopped" and status["wall_s"] > killed["wall_s"]
    assert (run / "checkpoints" / f"{status['env_steps']:012}.safetensors").exists()
    assert episodes(run)[: killed["games"]] == rows[: killed["games"]]
    assert_each_game_counted_once(run, starts=3)
    password = urlsplit(saved_url(run / "redis")).password.encode()
    (holder,) = (path for path, data in contents(run).items() if password in data)
    assert holder.stat().st_mode & 0o077 == 0


def test_a_suspended_run_uses_no_budget_and_replaces_nobody(tmp_path, launch):
    run = tmp_path / "run"
    process = launch("train", toy_file(tmp_path, cluster={"patience_s": 4}), "--run", run)
    wait_for_more(run, "updates")
    family = [process, *process.children(recursive=True)]
    for member in family:
        member.suspend()
    began, used = time.monotonic(), saved_status(run)["wall_s"]
    time.sleep(10)
    for member in family:
        member.resume()
    wait_for_more(run, "updates", 50)
    status = saved_status(run)
    assert status["restarts"] == 0 and status["wall_s"] - used < time.monotonic() - began - 7


def test_a_replaced_learner_holds_the_gpu_again(tmp_path):
    """Ray is told of a GPU that is not there, so the learner reserves it and uses the CPU."""
    file = toy_file(tmp_path, cluster={"patience_s": 2})
    command = [sys.executable, "-m", "tests.cluster.stalled_learner", file, tmp_path / "run"]
    env = environment() | {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}'}
    assert subprocess.check_output(command, env=env, text=True).split() == ["1.0", "0"]


def test_a_kill_while_ray_starts_leaves_no_folder(tmp_path, launch):
    process = launch("train", toy_file(tmp_path), "--run", tmp_path / "run")
    wait_until(lambda: any(child.name() == "gcs_server" for child in process.children()))
    family = process.children(recursive=True)
    (server,) = (member for member in family if member.name() == "gcs_server")
    wait_until(lambda: "HOME" in server.environ())  # A process gets its name before its variables.
    folder = Path(server.environ()["HOME"])
    assert folder.name.startswith("mikiri") and folder.is_dir()
    process.kill()
    wait_until(lambda: all(map(has_ended, family)), limit_s=30)
    assert not folder.exists()


def test_an_actor_that_always_crashes_ends_the_run_with_its_error(tmp_path, launch):
    process = launch("train", toy_file(tmp_path, "Broken"), "--run", tmp_path / "run")
    _, errors = process.communicate()
    assert process.returncode == 1
    assert errors.splitlines()[-1].endswith("in a row: RuntimeError: the cartridge fell out")
    assert saved_status(tmp_path / "run")["state"] == "failed"


def test_a_default_run_connects_to_and_listens_on_loopback_alone(tmp_path):
    need_programs("strace", "unshare", "ip")
    # A network of the test's own, with an address and a route that lead nowhere.
    network = (
        "ip link set lo up && ip link add near type veth peer name far"
        " && ip address add 192.0.2.2/24 dev near && ip link set near up && ip link set far up"
        ' && ip route add default via 192.0.2.1 && exec "$@"'
    )
    enclosed = ["unshare", "--map-root-user", "--net", "sh", "-c", network, "-"]
    if subprocess.run([*enclosed, "true"], capture_output=True).returncode:
        unavailable("needs the right to make a network namespace")
    trace = tmp_path / "trace"
    calls = "trace=bind,connect,sendto,sendmsg,sendmmsg"
    strace = ["strace", "-f", "--seccomp-bpf", "-s", "0", "-e", calls, "-o", trace]
    mikiri("train", "breakout", "--steps", 10_000, before=[*enclosed, *strace], cwd=tmp_path)

    addresses = re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace.read_text())
    assert len(addresses) > 10 and set(filter(is_loopback, addresses)) == set(addresses)
    assert saved_status(tmp_path / "runs" / "breakout")["games"] > 0
