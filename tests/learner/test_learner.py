"""An actor and a learner, stepped by the test, with a real Redis between them."""

import os
import signal
from dataclasses import replace

import numpy as np
import pytest
import torch

from mikiri_core.chunk import WeightsVersion
from mikiri_core.tensors import unpack
from mikiri_learner.algorithms.base import taken
from mikiri_learner.messages import LearnerInit
from mikiri_learner.rate_limiter import RateLimiter
from mikiri_learner.trainer import Trainer
from mikiri_replay.redis_store import RedisStore
from mikiri_replay.run_state import publish_weights, stored_version, weights_other_than
from mikiri_replay.streams import Producer
from tests.makers import FRESH, make_config, make_factory
from tests.toys import screen


def workers_of(store, redis_url, config):
    factory = make_factory(store, redis_url, config)
    return factory, factory.learner(1, FRESH, LearnerInit()), factory.actor(2, 0, 1)


def play(learner, actor, env_steps):
    while learner.env_steps < env_steps:
        actor.step()
        while learner.step():
            pass


@pytest.mark.parametrize("batch_size", [32, 256], ids=["scattered", "in spans"])
@pytest.mark.parametrize("memory", [False, True])
def test_each_step_reaches_the_loss_as_the_game_gave_it(
    store, redis_url, monkeypatch, batch_size, memory
):
    settings = {"clip_rewards": False, "gamma": 0.5, "batch_size": batch_size}
    config = make_config(
        "Counter",
        learner=settings | {"average_updates": 1, "learning_rate": 1e-12},
        network={"memory": memory},
    )
    _, learner, actor = workers_of(store, redis_url, config)
    followed, real_loss = set(), Trainer._losses

    def following_loss(trainer, batch, targets, states, importance, places):
        steps, (images,), readings = batch.steps, *batch.observations
        for row, t in (divmod(place, 32) for place in places[steps.is_step.take(places)].tolist()):
            vectors, blocks = readings[row, t:], images[row, t : t + 4]
            game, now = vectors[3].int().tolist()
            times = [max(0, now - back) for back in (3, 2, 1, 0)]
            assert vectors[:5].tolist() == [[game, time] for time in [*times, now + 1]]
            frames = blocks.view(4, 9, 9, 4, 4).transpose(2, 3).reshape(4, 36, 36)
            np.testing.assert_array_equal(frames, [screen(game, time) for time in times])
            assert steps.r_t[row, t] == 100 * (now + 1) + steps.a_tm1[row, t]
            dies = now == 39 and game % 2 == 1
            assert steps.discount_t[row, t] == (0 if dies else 0.5)
            followed.add((game % 2, now))
        loss = real_loss(trainer, batch, targets, states, importance, places)
        q = trainer.algorithm.preferences(batch.unroll(trainer.algorithm.online)[0])[:, :-1]
        errors = (taken(q, steps.a_tm1)[..., 0] - targets["q"]) * steps.is_step
        torch.testing.assert_close(
            loss, errors.take(places).flatten().square(), rtol=1e-4, atol=1e-4
        )
        return loss

    monkeypatch.setattr(Trainer, "_losses", following_loss)
    play(learner, actor, 900)
    assert len(followed) == 2 * 40


@pytest.mark.parametrize("pace", [0.5, 4])
def test_the_learner_keeps_its_pace_after_the_warm_up(store, redis_url, pace):
    config = make_config("Counter", learner={"samples_per_step": pace, "warmup_steps": 500})
    _, learner, actor = workers_of(store, redis_url, config)
    play(learner, actor, 350)
    assert learner.trainer.updates == 0
    play(learner, actor, 3000)
    assert 32 * learner.trainer.updates == pytest.approx(pace * 2500, abs=256 + pace * 128)


def test_the_pace_is_kept_with_an_actor_for_each_game(store, redis_url):
    config = make_config("Counter", env={"count": 12}, learner={"samples_per_step": 1})
    factory = make_factory(store, redis_url, config)
    learner = factory.learner(1, FRESH, LearnerInit())
    actors = [factory.actor(2 + slot, slot, 12) for slot in range(12)]
    while learner.env_steps < 2000:
        for actor in actors:
            while actor.step():
                pass
        while learner.step():
            pass
    assert learner.trainer.samples == pytest.approx(learner.env_steps, abs=256)


def test_a_slow_learner_still_reads_a_real_games_chunks_every_second(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    limiter = RateLimiter(
        make_config(env={"id": "game:x"}, learner={"samples_per_step": 64}), False, 0.1
    )
    limiter.read(1000)
    assert limiter.owes_a_round and not limiter.must_read
    now[0] = 1.1
    assert limiter.must_read


def test_a_doubled_budget_raises_the_learning_rate_by_degrees(store, redis_url):
    factory, learner, actor = workers_of(store, redis_url, make_config(budget={"steps": 3000}))
    play(learner, actor, 3000)
    end = learner.report(FRESH._replace(checkpoint=True))
    factory = replace(factory, config=make_config(budget={"steps": 10**6}))
    learner = factory.learner(3, FRESH._replace(saved=end.counted), LearnerInit(end.checkpoint))
    rates = [end.learning_rate]
    for steps in range(3100, 4500, 100):
        play(learner, actor, steps)
        rates.append(learner.trainer.learning_rate)
    shares = np.array(rates) / factory.config.learner.learning_rate
    assert shares[0] < 0.1 and shares[-1] == 1 and np.diff(shares).max() < 0.5


@pytest.mark.parametrize(("spare", "pace"), [(0, 1), (3, 3)])
def test_spare_time_raises_the_pace_to_its_limit(store, redis_url, spare, pace):
    settings = {"samples_per_step": 1, "spare_samples_per_step": spare}
    _, learner, actor = workers_of(store, redis_url, make_config("Counter", learner=settings))
    while learner.env_steps < 3000:
        actor.step()
        while learner.step() or learner.use_spare_time():
            pass
    assert 32 * learner.trainer.updates == pytest.approx(pace * 2900, abs=256 + pace * 128)


def test_a_learner_rests_for_what_its_duty_leaves(store, redis_url, monkeypatch):
    now, real_train = [0.0], Trainer.train

    def train_for_a_second(*arguments):
        now[0] += 1
        return real_train(*arguments)

    monkeypatch.setattr(Trainer, "train", train_for_a_second)
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    config = make_config("Counter", learner={"samples_per_step": 64}, cluster={"duty": 0.25})
    _, learner, actor = workers_of(store, redis_url, config)
    while not learner.trainer.updates:
        actor.step()
        learner.step()
    now[0] = 3.9
    assert not learner.step()
    now[0] = 4.1
    assert learner.step() and now[0] == 5.1


def test_an_actor_waits_for_weights_and_then_for_a_learner_that_is_behind(store, redis_url):
    _, learner, actor = workers_of(store, redis_url, make_config())
    assert not actor.step()
    learner.step()
    played = sum(actor.step() for _ in range(500))
    assert 10 < played < 50
    learner.step()
    assert actor.step()


def test_the_learner_replaces_weights_that_are_not_its_own(store, redis_url):
    _, learner, _ = workers_of(store, redis_url, make_config())
    learner.step()
    publish_weights(store, WeightsVersion(99, 99), b"left from another start")
    learner.step()
    assert stored_version(store) == WeightsVersion(1, 2)


def test_a_new_learner_keeps_epsilon_the_optimiser_the_counters_and_the_replay(store, redis_url):
    factory, learner, actor = workers_of(store, redis_url, make_config())
    play(learner, actor, 1000)
    before = learner.report(FRESH._replace(checkpoint=True))
    command = FRESH._replace(saved=before.counted, checkpoint=True)
    successor = factory.learner(3, command, LearnerInit(before.checkpoint))
    assert not successor.step()  # Nothing is new, and no debt is inherited.
    after = successor.report(command)
    assert after == before._replace(episodes=[], loss=None, clips={}, tally=after.tally)
    assert 0.4 < after.epsilon < 0.6 and after.updates > 0 and after.replay_steps >= 1000
    assert unpack(weights_other_than(store, None))["epsilon"] == before.epsilon


def test_games_whose_report_was_lost_are_reported_again_even_if_evicted(store, redis_url):
    factory, learner, actor = workers_of(store, redis_url, make_config(replay={"steps": 200}))
    play(learner, actor, 500)
    saved = FRESH._replace(saved=learner.report(FRESH).counted)
    play(learner, actor, 1500)
    lost = learner.report(saved)
    successor = factory.learner(3, saved, LearnerInit())
    successor.close()
    again = successor.report(saved)
    assert len(lost.episodes) > 90
    assert (again.episodes, again.counted) == (lost.episodes, lost.counted)


def test_a_bad_chunk_is_reported_once_and_skipped(store, redis_url):
    _, learner, actor = workers_of(store, redis_url, make_config())
    Producer(store, "stranger:1").write({1: b"noise"})
    play(learner, actor, 500)
    report = learner.report(FRESH)
    text = "Skipped chunk 1 of stranger:1: it is not a chunk of format 2."
    assert report.problems == [("stranger", 5, text)]
    assert report.updates > 0


@pytest.mark.parametrize("keeps_its_data", [True, False])
def test_both_sides_idle_while_redis_is_down_and_then_go_on(own_redis, keeps_its_data):
    store = RedisStore(own_redis.url, "run")
    _, learner, actor = workers_of(store, own_redis.url, make_config())
    play(learner, actor, 300)
    while actor.step():
        pass
    if not keeps_its_data:
        with store.talk() as client:
            # Otherwise a busy disk may hold the flush back until the kill undoes it.
            client.config_set("appendfsync", "always")
            client.flushall()
    os.kill(own_redis.pid, signal.SIGKILL)
    os.waitid(os.P_PID, own_redis.pid, os.WEXITED | os.WNOWAIT)
    assert not any(actor.step() or learner.step() for _ in range(20))

    own_redis.revive()
    play(learner, actor, 1000)
    report = learner.report(FRESH)
    (chunks_written,) = report.counted.cursors.values()
    # Each game is one chunk, but for the first of one staggered environment.
    assert (len(report.episodes) == chunks_written - 1) == keeps_its_data


@pytest.mark.parametrize("algo", ["dqn", "ac"])
def test_under_the_same_weights_the_learner_replays_an_actors_state(store, redis_url, algo):
    """Stored states are spoilt, so only burn-in along each episode can bring them back."""
    config = make_config(
        "Counter",
        env={"options": {"length": 110}},
        learner={"algo": algo, "learning_rate": 1e-12, "samples_per_step": 1e-3},
        network={"memory": True},
    )
    _, learner, actor = workers_of(store, redis_url, config)
    play(learner, actor, 600)
    index, buffer = learner._replay.index, learner.trainer.buffer
    states, slots = buffer._fields["state"], buffer.slots(list(index.successors.values()))
    played = states[slots]
    assert len(slots) > 10 and played.abs().amax(1).min() > 0.05
    states[slots] = 1
    for _ in range(40):
        assert learner._train()
    torch.testing.assert_close(states[slots], played, atol=2e-3, rtol=0)


def test_a_gpu_on_which_no_round_runs_gives_way_to_the_cpu(store, redis_url, monkeypatch, caplog):
    def no_kernel(trainer):
        raise RuntimeError("CUDA error: no kernel image is available\nand some advice")

    monkeypatch.setattr("mikiri_learner.learner.pick_device", lambda _: torch.device("cuda"))
    monkeypatch.setattr(Trainer, "rehearse", no_kernel)
    _, learner, actor = workers_of(store, redis_url, make_config())
    play(learner, actor, 500)
    assert learner.trainer.updates and learner.trainer.hardware.startswith("cpu")
    (warning,) = caplog.messages
    assert "no kernel image is available. Install" in warning


@pytest.mark.parametrize(("game", "on_gpu"), [("game:x", False), ("game:x", True), ("pong", True)])
def test_only_a_real_games_gpu_is_spared(game, on_gpu):
    duty = RateLimiter(make_config(env={"id": game}), on_gpu, 0.1).duty
    assert (duty < 0.2) == (game == "game:x" and on_gpu) and duty <= 1


@pytest.mark.parametrize(
    ("game", "on_gpu", "pace"), [("pong", False, 54), ("pong", True, 7.2), ("game:x", False, 410)]
)
def test_auto_fits_the_pace_to_the_learners_speed_and_the_games_rate(game, on_gpu, pace):
    config = make_config(env={"id": game}, learner={"samples_per_step": "auto"})
    limiter = RateLimiter(config, on_gpu, 0.1)
    for took_s in [3, *[0.05] * 11]:  # The first round is slow.
        assert limiter.pace is None
        limiter.trained(256, took_s)
    limiter.trained(256, 9)
    assert limiter.pace == pace
