"""Runs on a Redis, a Ray and a disk that the user brings."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
import redis

from mikiri_cluster.redis_server import free_port
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.redis_url import url_from_environment
from mikiri_cluster.workers.ray.session import private_settings
from mikiri_core.errors import MikiriError
from mikiri_replay import invites
from mikiri_replay.invites import Invite
from mikiri_replay.redis_store import RedisStore, Server
from mikiri_replay.store import ReplayDown
from tests.cluster.ledger import Ledger
from tests.cluster.slow_toy import stroll_file
from tests.command import contents, environment, mikiri, refusal, saved_status, start, wait_for_more
from tests.needs import need_programs, unavailable
from tests.waiting import wait_until


def last_words(*arguments):
    process = start(*arguments)
    _, errors = process.communicate()
    assert process.returncode == 1 and "Traceback" not in errors
    return errors.splitlines()[-1]


def answers(url):
    with suppress(ReplayDown):
        Server(url).ping()
        return True
    return False


class SecureRedis:
    """A server that speaks only TLS, and keeps nothing on disk."""

    def __init__(self, folder):
        need_programs("redis-server", "openssl")
        certificate, key, port = folder / "ca.pem", folder / "key.pem", free_port()
        make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
        files = ["subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
        subprocess.run([*make.split(), *files], check=True, capture_output=True)
        self._command = [
            *f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --dir {folder}".split(),
            *("--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"),
            *("--requirepass", "hunter#2", "--save", ""),
        ]
        self.untrusted_url = f"rediss://:hunter%232@127.0.0.1:{port}/3"
        self.url = f"{self.untrusted_url}?ssl_ca_certs={certificate}"

    def start(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        wait_until(lambda: answers(self.url))

    def kill(self):
        self._process.kill()
        self._process.wait()


@pytest.fixture
def secure_redis(tmp_path):
    server = SecureRedis(tmp_path)
    server.start()
    yield server
    server.kill()


def test_two_runs_share_a_tls_redis_and_outlive_its_loss_of_memory(tmp_path, secure_redis, launch):
    file, url, runs = stroll_file(tmp_path), secure_redis.url, [tmp_path / "a", tmp_path / "b"]
    train = "train", file, "--serial", "--run"
    assert "certificate verify" in refusal(*train, runs[0], "--redis", secure_redis.untrusted_url)
    processes = [launch(*train, run, "--redis", url) for run in runs]
    for run in runs:
        wait_for_more(run, "updates")
        Ledger(run).check()
    ids = [saved_status(run)["run_id"] for run in runs]
    owners = {key.decode().split(":")[1] for key in redis.Redis.from_url(url).scan_iter()}
    assert owners == {*ids, "runs"}
    assert "several runs" in refusal("status", url)
    assert "--serial run keeps" in refusal("scale", 2, f"{url}#{ids[1]}")

    processes[0].suspend()
    copy = shutil.copytree(runs[0], tmp_path / "copy")
    processes[0].resume()
    assert "A copy of this run is live" in last_words(*train, copy, "--redis", url)

    invite = Invite.parse(invites.invite(RedisStore(url, ids[0]), url, "desk"))
    guest = RedisStore(f"{invite.url}?{url.partition('?')[2]}", invite.run_id)
    wait_until(lambda: len(saved_status(runs[0])["players"]) == 2)
    secure_redis.kill()
    secure_redis.start()
    for run in runs:
        wait_for_more(run, "updates", 20)
    assert json.loads(mikiri("status", f"{url}#{ids[0]}", "--json"))["state"] == "training"
    assert answers(guest.url)

    for process, run in zip(processes, runs, strict=True):
        process.send_signal(signal.SIGTERM)
        assert "hunter" not in "".join(process.communicate()) and process.returncode == 0
        assert not any(b"hunter" in data for data in contents(run).values())


@pytest.mark.parametrize(
    "url",
    ["redis://:12#hunter@host", "redis://:hunter/2@host", "redis://host?hunter=2", "http://host"],
)
def test_a_mistyped_url_is_refused_without_showing_it(url):
    with pytest.raises(MikiriError, match="not a Redis URL") as refused:
        Server(url)
    assert "hunter" not in str(refused.value)


def test_the_url_can_come_from_a_variable_or_from_a_file_that_it_names(tmp_path, monkeypatch):
    (tmp_path / "url").write_bytes(b"\xef\xbb\xbfredis://host\r\n")
    for value in ("redis://host", str(tmp_path / "url")):
        monkeypatch.setenv("MIKIRI_REDIS", value)
        assert url_from_environment() == "redis://host"
    monkeypatch.setenv("MIKIRI_REDIS", ":hunter2@host")
    with pytest.raises(MikiriError, match=r"^MIKIRI_REDIS is neither [^2]*$"):
        url_from_environment()


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=100m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        unavailable("needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_ends_the_run_and_it_goes_on_once_there_is_room(tmp_path, small_disk, launch):
    run = small_disk / "run"
    command = "train", stroll_file(tmp_path), "--serial", "--run", run
    process = launch(*command)
    wait_until(RunFolder(run).checkpoint)
    with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))
    _, errors = process.communicate()
    assert process.returncode == 1 and "Traceback" not in errors
    assert errors.splitlines()[-1].startswith("The disk is full")
    assert RunFolder(run).checkpoint() and "The disk is full" in last_words(*command)

    (small_disk / "filler").unlink()
    launch(*command)
    wait_for_more(run, "env_steps", 500)
    Ledger(run).check()


@pytest.mark.long
@pytest.mark.timeout(900)
def test_a_job_starts_a_run_on_the_users_ray_and_another_scales_it(tmp_path):
    need_programs("unshare", "ip")
    run, program = tmp_path / "run", Path(sys.executable).parent
    script = f"""
        set -e
        ip link set lo up
        ray start --head --num-cpus 2 --object-store-memory 200000000 --temp-dir "$HOME"
        ray job submit --no-wait --submission-id train -- \
            mikiri train {stroll_file(tmp_path)} --run {run} --ray auto
        until grep -qs '"training"' {run}/progress.json; do sleep 1; done
        ray job submit -- mikiri scale 2 {run}
        ! RAY_AUTH_TOKEN=wrong mikiri train breakout --run {run}2 --ray auto
        ray job stop train
        while grep -q '"training"' {run}/progress.json && ! flock -n {run}/mikiri.lock true; do
            sleep 1
        done
        ray status
    """
    # Namespaces of its own keep this Ray to itself, and end it with the script.
    enclosed = "unshare --map-root-user --net --pid --fork --kill-child --mount-proc bash -c"
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        settings = environment() | private_settings(Path(home))
        settings["PATH"] = f"{program}:{os.environ['PATH']}"
        done = subprocess.run(
            [*enclosed.split(), script], env=settings, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "The run has 2 actors" in done.stdout and "Cannot use Ray at auto" in done.stderr
    assert RunFolder(run).checkpoint() and RunFolder(run).config().cluster.actors == 2
