"""The manual's commands, on real containers."""

import json
import os
import subprocess
import urllib.error
import urllib.request
from contextlib import chdir, closing

import numpy as np
import pytest
import redis
import yaml
import zstandard

from mikiri_cluster.run_folder.folder import RunFolder, live_folders
from mikiri_core.chunk import MAGIC_AND_FORMAT, ChunkCodec
from mikiri_replay.invites import Invite
from mikiri_replay.redis_store import RedisStore
from mikiri_replay.streams import Producer
from tests.actors.screen.conftest import display, x_server  # noqa: F401
from tests.cluster.compose.stack import HOST_USER, documented
from tests.command import contents, episodes
from tests.makers import make_chunk
from tests.waiting import wait_until

pytestmark = pytest.mark.timeout(900)


def assert_closed_to_strangers(stack):
    published = {}
    for container in map(stack.inspect, stack.containers()):
        service = container["Config"]["Labels"]["com.docker.compose.service"]
        for binding in filter(None, container["NetworkSettings"]["Ports"].values()):
            (published[service],) = ((each["HostIp"], int(each["HostPort"])) for each in binding)
        main = stack.main_process(container["Id"])
        assert main.uids().real == 1000
    assert {address for address, _ in published.values()} == {"127.0.0.1"}
    assert set(published) == {"redis", "dashboard"}

    for command in ("KEYS *", "SET a b", "INFO", "CONFIG GET dir"):
        with pytest.raises(redis.AuthenticationError):
            redis.Redis(*published["redis"], protocol=2).execute_command(*command.split())
    page = "http://{}:{}/".format(*published["dashboard"])
    for path in ("", "?token=guess", "api/run"):
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(page + path)
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
    browser.open(stack.shell(documented("docker compose exec dashboard")).strip())
    assert stack.status()["run_id"].encode() in browser.open(page + "api/run").read()


def assert_keeps_its_secrets(stack, *others):
    secrets = [*map(stack.secret, ("redis-password", "ray-token", "dashboard-token")), *others]
    shown = stack.shell("docker compose logs") + json.dumps(
        [*map(stack.inspect, stack.containers())]
    )
    shown += stack.shell(
        "docker compose exec head bash -c 'ps -eww -o args; grep -rIh . /tmp/ray*/'"
    )
    assert "gcs_server" in shown and not [secret for secret in secrets if secret in shown]
    stack.shell("docker compose stop")
    files = contents(stack.run)
    (holder,) = (path for path, data in files.items() if any(s.encode() in data for s in secrets))
    assert (holder.stat().st_uid, holder.stat().st_mode & 0o077) == (HOST_USER, 0)


@pytest.mark.long
def test_up_learns_breakout_and_every_way_of_scaling_changes_the_live_run(stack):
    stack.shell(documented("docker compose up") + " --wait")
    stack.wait_for_training()
    wait_until(stack.is_healthy)
    assert stack.status()["actors"] == 1

    submit = documented("ray submit cluster/deploy/compose.yaml")
    assert "The run has 3 actors" in stack.shell(submit)
    wait_until(lambda: len([a for a in stack.actors() if a["steps_per_s"] > 0]) == 3)
    assert sum(actor["games"] for actor in stack.actors()) >= 16
    assert stack.shell(documented("docker compose exec head mikiri status")).count(" s ago") == 3
    assert "The run has 1 actor" in stack.shell(submit.replace("3", "1"))
    assert "at most" in stack.shell(submit.replace("3", "33"), check=False)

    stack.shell(documented("docker compose exec head ray job submit").replace("3", "auto"))
    stack.shell(documented("docker compose up -d --scale").replace("3", "2"))
    wait_until(lambda: len({actor["where"] for actor in stack.actors()}) == 2)
    wait_until(lambda: (stack.status()["score"] or 0) > 3, limit_s=600)  # Chance scores 1.3.

    with chdir(stack.folder):
        assert stack.run in [folder.path for folder in live_folders()]
    status = json.loads(stack.shell("mikiri status runs/compose/breakout --json"))
    assert (status["actors"], status["restarts"], status["game"]) == (2, 0, "breakout")
    assert not stack.sent_anything_out("head")
    assert_keeps_its_secrets(stack)
    assert stack.status()["state"] == "stopped" and RunFolder(stack.run).checkpoint()
    as_host_user = {"user": HOST_USER, "group": HOST_USER, "cwd": stack.folder}
    subprocess.run(["rm", "-r", "runs"], check=True, **as_host_user)


def bad_chunks(spec):
    encode, good = ChunkCodec(spec).encode, make_chunk(spec=spec)
    return [
        b"garbage",
        os.urandom(20 << 20),
        encode(good)[: len(MAGIC_AND_FORMAT) + 4]
        + zstandard.ZstdCompressor(write_checksum=True).compress(bytes(1 << 28)),
        encode(make_chunk(spec=spec, rewards=good.rewards * np.nan)),
        encode(make_chunk(spec=spec, actions=good.actions + len(spec.choices))),
    ]


def test_a_host_outside_joins_by_invite_and_can_do_no_harm(stack, display, launch, monkeypatch):  # noqa: F811
    monkeypatch.setenv("HOME", str(stack.folder.parent))
    stack.choose("arena", "--set learner.warmup_steps=32 --set learner.samples_per_step=16")
    stack.shell("docker compose up -d")
    wait_until(lambda: stack.status().get("hardware"), limit_s=300)
    invite = Invite.parse(
        stack.shell(documented("docker compose exec head mikiri invite") + " 2>/dev/null")
    )
    wait_until(stack.is_healthy)
    assert_closed_to_strangers(stack)
    launch("arena", "--size", "640x360")
    host = launch("host", "arena", "--join", invite.url)

    with closing(RedisStore(invite.url, invite.run_id)) as guest:
        chunks = dict(enumerate(bad_chunks(RunFolder(stack.run).manifest().spec), 1))
        Producer(guest, f"{invite.name}:0", guest=True).write(chunks)
    client = redis.Redis.from_url(invite.url)
    for command in ("HSET {}weights data x", "SET {}request 9", "XTRIM {}stream:a:1 MAXLEN 0"):
        with pytest.raises(redis.exceptions.NoPermissionError):
            client.execute_command(*command.format(guest.prefix).split())
    with pytest.raises(redis.exceptions.NoPermissionError):
        client.config_get("dir")
    wait_until(lambda: stack.status()["bad_chunks"] == len(chunks))
    wait_until(lambda: stack.status()["env_steps"], limit_s=300)

    stack.main_process(*stack.containers("redis")).children()[0].kill()
    stack.wait_for_training()
    (player,) = stack.status()["players"]
    assert (player["name"], player["where"]) == (invite.name, os.uname().nodename)
    assert player["state"] == "playing" and player["heard_s"] < 5 and host.poll() is None
    assert stack.shell("docker compose logs head").count("Skipped chunk") >= 3
    assert_keeps_its_secrets(stack, client.get_connection_kwargs()["password"])
    assert {row["actor"] for row in episodes(stack.run)} <= {invite.name}


def test_a_mistyped_game_stops_up_with_its_message(stack):
    stack.choose("brekout")
    stack.shell("docker compose up -d", check=False)
    assert 'Did you mean "breakout"?' in stack.shell("docker compose logs prepare")
    assert not stack.containers()


def test_the_gpu_override_gives_the_head_a_gpu_and_the_image_cuda(stack):
    files = documented("docker compose -f").removesuffix(" up")
    services = yaml.safe_load(stack.shell(f"{files} config 2>/dev/null"))["services"]
    (device,) = services["head"]["deploy"]["resources"]["reservations"]["devices"]
    assert device["capabilities"] == ["gpu"]
    assert "pypi.org" in services["prepare"]["build"]["args"]["TORCH_INDEX"]
