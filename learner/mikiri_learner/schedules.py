"""How ε and the learning rate change over a run."""

from mikiri_core.config import ExploreConfig, LearnerConfig

LOWEST_RATE_SHARE = 0.02


def epsilon(config: ExploreConfig, env_steps: int) -> float:
    return max(config.final, 1 - (1 - config.final) * env_steps / config.steps)


def learning_rate(config: LearnerConfig, budget_spent: float) -> float:
    share = (1 - budget_spent) / config.decay_share if config.decay_share else 1
    return config.learning_rate * min(1, max(LOWEST_RATE_SHARE, share))
