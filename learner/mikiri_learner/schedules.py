"""How ε and the learning rate change over a run."""

from mikiri_core.config.run import ExploreConfig, LearnerConfig

LOWEST_RATE_SHARE = 0.02


def epsilon(config: ExploreConfig, env_steps: int) -> float:
    if env_steps < config.random_steps:
        return 1.0
    fallen = min(1, (env_steps - config.random_steps) / config.steps)
    return config.start + (config.final - config.start) * fallen


def learning_rate(config: LearnerConfig, budget_spent: float) -> float:
    share = (1 - budget_spent) / config.decay_share if config.decay_share else 1
    return config.learning_rate * min(1, max(LOWEST_RATE_SHARE, share))
