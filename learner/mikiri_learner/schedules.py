"""How ε and the learning rate change over a run."""

from mikiri_core.chunk import CHUNK_STEPS
from mikiri_core.config.run import ExploreConfig, LearnerConfig

LOWEST_RATE_SHARE = 0.02
# A rate that must rise again takes this share of the updates so far to do it, up to a limit.
RAMP_SHARE, LONGEST_RAMP_UPDATES = 0.2, 2000


def epsilon(config: ExploreConfig, env_steps: int) -> float:
    if env_steps < config.random_steps:
        return 1.0
    fallen = min(1, (env_steps - config.random_steps) / config.steps)
    return config.start + (config.final - config.start) * fallen


def learning_rate(config: LearnerConfig, budget_spent: float) -> float:
    share = (1 - budget_spent) / config.decay_share if config.decay_share else 1
    return config.learning_rate * min(1, max(LOWEST_RATE_SHARE, share))


def ramped(config: LearnerConfig, wanted: float, last: float | None, updates: int) -> float:
    """The next round's rate. A jump, as when a budget is doubled, would shake settled weights."""
    if last is None:
        return wanted
    per_round = max(1, config.round_chunks * CHUNK_STEPS / config.batch_size)
    ramp_updates = max(1, min(LONGEST_RAMP_UPDATES, RAMP_SHARE * updates))
    return min(wanted, last + config.learning_rate * per_round / ramp_updates)
