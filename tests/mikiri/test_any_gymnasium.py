"""With no options, an environment is learned whatever its units and its actions."""

import gymnasium
import numpy as np
import onnxruntime
import pytest
from gymnasium import spaces

import mikiri
from mikiri.cli.display import describe
from tests.toys import Cue


class Units(Cue):
    observation_space = spaces.Box(-np.inf, np.inf, (3,))

    def __init__(self, offset, spread, reward):
        self.offset, self.spread, self.reward = offset, spread, reward

    def step(self, action):
        seen, right, *rest = super().step(action)
        return seen, right * self.reward, *rest

    def _show(self):
        self.cue = self.np_random.integers(3)
        return self.offset + self.spread * np.eye(3, dtype=np.float32)[self.cue]


class Pad(Units):
    """Its stick must follow the cue, and one button of four must be down."""

    action_space = spaces.Dict(stick=spaces.Box(-1, 1, (1,)), buttons=spaces.MultiBinary(4))

    def __init__(self):
        super().__init__(0, 1, 1)

    def step(self, action):
        assert action in self.action_space
        return super().step(round(action["stick"][0]) + 1 if action["buttons"][2] else -1)


gymnasium.register("Units-v0", Units)
gymnasium.register("Pad-v0", Pad)


@pytest.mark.parametrize(("offset", "spread", "reward"), [(0, 1e-4, 1e-4), (1000, 1, 1e7)])
def test_tiny_and_huge_units_are_learned_and_shown(tmp_path, offset, spread, reward):
    options = {"env.options": {"offset": offset, "spread": spread, "reward": reward}}
    run = mikiri.train("gym:Units-v0", run=tmp_path, steps=4000, serial=True, settings=options)
    assert mikiri.evaluate(run, 10)["mean"] > 9 * reward
    shown = describe(run.status)["score"].split()[0].replace(",", "")
    assert float(shown) == pytest.approx(run.status.score, rel=0.01)


@pytest.mark.parametrize("algo", ["dqn", "ac"])
def test_a_stick_and_buttons_are_learned_and_the_agent_and_its_export_agree(tmp_path, algo):
    run = mikiri.train("gym:Pad-v0", run=tmp_path, steps=8000, algo=algo, serial=True)
    assert mikiri.evaluate(run, 10)["mean"] > 8.5
    agent = mikiri.load(run)
    assert agent(np.float32([0, 0, 1])) in Pad.action_space
    if algo == "dqn":
        vectors = np.eye(3, dtype=np.float32)[:, None].repeat(4, 1)
        model = onnxruntime.InferenceSession(mikiri.export(run) / "agent.onnx")
        state = np.zeros((3, 128), np.float32)
        actions, preferences, _ = model.run(None, {"vectors": vectors, "state": state})
        np.testing.assert_allclose(preferences, agent.preferences(vectors=vectors), atol=1e-4)
        stick = [name.startswith("action.stick") for name in agent.actions]
        assert preferences[:, stick].argmax(1).tolist() in actions.T.tolist() and actions.shape == (
            3,
            5,
        )
