"""Which settings a run makes no use of. To give one is a mistake, and it is refused."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from mikiri_core.config.run import GYM, Config
from mikiri_core.config.schema import Key
from mikiri_core.spec import EnvSpec
from mikiri_learner.algorithms import ALGORITHMS

_OF_IMAGES = (
    *("env.size", "env.colour", "learner.shift"),
    *("network.encoder", "network.channels", "network.frame_differences"),
)


class Ignored(NamedTuple):
    keys: Collection[str]
    reason: str
    follows_from: Key = ()  # The setting that makes it so, if one does.


def ignored_settings(config: Config, spec: EnvSpec, has_own_redis: bool) -> Iterator[Ignored]:
    env, algo = config.env, config.learner.algo
    for name, other in ALGORITHMS.items():
        if name != algo:
            keys = [f"{name}.{key}" for key in other.Settings.model_fields]
            yield Ignored(keys, f"the algorithm is {algo}", ("learner", "algo"))
    if algo != "dqn":
        keys = ["network.temperature", "network.inertia"]
        yield Ignored(keys, f"the algorithm is {algo}", ("learner", "algo"))
    if not config.network.separate_critic:
        cause = "network", "separate_critic"
        yield Ignored(["learner.critic_rate"], "network.separate_critic is off", cause)
    if not config.replay.priority:
        yield Ignored(
            ["replay.priority_correction"], "replay.priority is 0", ("replay", "priority")
        )
    if env.is_real_game:
        yield Ignored(["cluster.actors", "env.count"], "hosts play a real game, one window each")
        yield Ignored(["env.max_steps"], "a real game times out by its profile's fight.limit_s")
    if env.is_real_game or env.id.startswith(GYM):
        yield Ignored(
            ["learner.life_penalty", "learner.life_ends_return"], "only ALE games have lives"
        )
    if not spec.images:
        yield Ignored(_OF_IMAGES, f"{env.id} shows no image")
    if not spec.readings:
        yield Ignored(["network.standardise"], f"{env.id} shows no numbers")
    if not has_own_redis:
        yield Ignored(["cluster.listen", "cluster.port"], "the run does not start its own Redis")
