import pytest
import torch
from torch.nn import functional

from mikiri_core.chunk import End
from mikiri_core.networks.network import FEATURES
from mikiri_learner import prediction
from tests.learner.rounds import batch_of, trained, trainer_with
from tests.makers import RICH, rich_chunk

CHUNKS = [rich_chunk(32, End.FULL, 1), rich_chunk(3, End.TERMINAL, 2)]


def test_the_loss_is_the_cosine_of_each_of_the_next_steps_that_exist():
    trainer = trainer_with(RICH, network={"predicts": True}, cluster={"precision": "fp32"})
    network, batch = trainer.algorithm.online, batch_of(trainer, CHUNKS)
    features, predictor = batch.unroll(network)[0][FEATURES].detach(), network.main.predictor
    mean = torch.cat([features[0, 1:33], features[1, 1:4]]).mean(0)
    targets = prediction.targets(features, batch.steps, network)
    for row, t in (0, 0), (0, 30), (0, 31), (1, 1), (1, 2):
        guess, cosines = features[row, t, None], []
        for step in range(t, min(t + prediction.STEPS_AHEAD, len(CHUNKS[row]))):
            chosen = torch.zeros(1, len(RICH.choices))
            chosen[0, RICH.first_choices + CHUNKS[row].actions[step]] = 1
            guess = predictor(guess, chosen)
            cosines.append(functional.cosine_similarity(guess, features[row, step + 1] - mean))
        wanted = {name: each[row, t, None] for name, each in targets.items()}
        loss = prediction.losses(predictor, features[row, t, None], wanted).item()
        literal = -prediction.WEIGHT * sum(cosines).item() / prediction.STEPS_AHEAD
        assert loss == pytest.approx(literal, abs=2e-3)


def test_weight_decay_shrinks_inner_weights_by_the_rate_and_spares_the_heads():
    plain, decayed = (
        trainer_with(learner={"weight_decay": each, "batch_size": 96}) for each in (0, 2)
    )
    before = plain.algorithm.online.main.images[0].first.weight.detach().clone()
    ours, theirs = (trained(each, rate=0.01).algorithm.online.main for each in (decayed, plain))
    shrunk = theirs.images[0].first.weight - 0.02 * before
    torch.testing.assert_close(ours.images[0].first.weight, shrunk)
    assert torch.equal(ours.heads["q"].weight, theirs.heads["q"].weight)


def test_frames_are_shifted_for_training_and_not_for_its_targets():
    def outcome(shift):
        trainer = trainer_with(RICH, network={"predicts": True}, learner={"shift": shift})
        wanted, losses = [], trainer._losses
        trainer._losses = lambda *given: wanted.append(given[1]) or losses(*given)
        return trained(trainer, chunks=CHUNKS).loss, wanted[0]

    (still_loss, still), (shifted_loss, shifted) = outcome(0), outcome(4)
    torch.testing.assert_close(shifted, still, rtol=0, atol=0)
    assert shifted_loss != still_loss
