from itertools import product

import numpy as np
import pytest
import torch

import mikiri
from mikiri.settings import resolve
from mikiri_core.config.schema import merged
from mikiri_core.device import CudaGraph, eagerly
from mikiri_core.errors import MikiriError
from mikiri_core.policy import Policy
from mikiri_learner.algorithms import algorithm_of
from mikiri_learner.messages import LearnerInit
from tests.command import toy_file
from tests.core.test_policy import VERSION, observations
from tests.learner.rounds import flat, trained, trainer_with
from tests.learner.test_replaying import RECIPES, six_rounds
from tests.makers import FRESH, RICH, make_config, make_factory, make_manifest, make_network, packed

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def trainer_on(device, algo="dqn", **learner):
    cluster = {"device": device, "precision": "fp32", "cuda_graphs": True}
    return trainer_with(cluster=cluster, learner={"algo": algo, **learner})


@pytest.fixture(autouse=True)
def exact_arithmetic():
    # By default cuDNN rounds a convolution's inputs to 10 bits.
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@pytest.mark.parametrize("algo", ["dqn", "ac"])
def test_a_rounds_loss_and_gradients_agree_with_the_cpus(algo):
    cpu, gpu = (trained(trainer_on(device, algo, batch_size=96)) for device in ("cpu", "cuda"))
    assert gpu.hardware == "cuda, fp32"
    assert gpu.loss == pytest.approx(cpu.loss, rel=1e-4)
    for ours, theirs in zip(
        cpu.algorithm.online.parameters(), gpu.algorithm.online.parameters(), strict=True
    ):
        torch.testing.assert_close(theirs.grad.cpu(), ours.grad, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(("first", "second"), list(product(["cuda", "cpu"], repeat=2))[:3])
def test_a_checkpoint_resumes_on_either_device(first, second):
    original, restored = trained(trainer_on(first)), trainer_on(second)
    restored.restore(original.checkpoint())
    ours, theirs = (flat(trained(each).algorithm.online).cpu() for each in (original, restored))
    torch.testing.assert_close(theirs, ours, rtol=0, atol=3e-4)


@pytest.mark.parametrize("tables", RECIPES.values(), ids=RECIPES)
def test_rounds_as_a_cuda_graph_agree_with_eager_ones(tables):
    def outcome(capture):
        cluster = {"device": "cuda", "precision": "fp32"}
        trainer = trainer_with(RICH, capture, **merged(tables, {"cluster": cluster}))
        return six_rounds(trainer).algorithm.online

    torch.testing.assert_close(flat(outcome(CudaGraph)), flat(outcome(eagerly)), rtol=0, atol=3e-4)


def test_a_policy_as_a_cuda_graph_agrees_with_the_cpus():
    manifest, previous = make_manifest(RICH, "ac", memory=True), np.zeros((6, 2), int)
    policies = [
        Policy(manifest, algorithm_of(manifest), "fp32", 0, torch.device(device), capture)
        for device, capture in (("cpu", eagerly), ("cuda", CudaGraph))
    ]
    for step in range(8):
        for policy in policies:
            policy.load(packed(make_network(manifest, seed=step), step / 8, VERSION))
        cpu, gpu = (p.act(observations(6, step), previous, np.full(6, not step)) for p in policies)
        for ours, theirs in zip(cpu, gpu, strict=True):
            np.testing.assert_allclose(theirs, ours, atol=1e-4)


def test_device_memory_stays_flat():
    trainer, held = trainer_with(cluster={"device": "cuda", "cuda_graphs": True}), []
    for _ in range(50):
        trained(trainer)
        held.append(torch.cuda.memory_allocated())
    assert max(held[25:]) <= max(held[:25])


def test_a_new_run_takes_the_settings_for_a_gpu():
    assert resolve("pong", {}).env.count > resolve("pong", {"cluster": {"device": "cpu"}}).env.count


def test_a_rehearsal_leaves_no_trace():
    rehearsed, plain = (trainer_on("cuda", round_chunks=3) for _ in range(2))
    rehearsed.rehearse()
    assert rehearsed.checkpoint() == plain.checkpoint()
    ours, theirs = (flat(trained(each).algorithm.online) for each in (rehearsed, plain))
    torch.testing.assert_close(ours, theirs, rtol=0, atol=3e-4)


def test_a_run_learns_and_resumes_with_its_actors_on_the_gpu(tmp_path):
    file = toy_file(tmp_path, cluster={"gpu_actors": True, "cuda_graphs": True})
    first, second = (mikiri.train(file, run=tmp_path / "run", steps=n) for n in (6000, 9000))
    assert second.status.hardware.startswith("cuda") and not second.status.restarts
    assert second.status.updates > first.status.updates and second.status.env_steps >= 9000
    assert mikiri.evaluate(second, 5)["mean"] > 9


def test_running_out_of_its_memory_is_a_clear_error(store, redis_url):
    factory = make_factory(store, redis_url, make_config(cluster={"buffer_megabytes": 1e7}))
    with pytest.raises(MikiriError, match=r"GPU is out of memory.*cluster\.buffer_megabytes"):
        factory.learner(1, FRESH, LearnerInit())
