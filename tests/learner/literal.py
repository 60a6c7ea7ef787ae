"""Slow twins of the learner's maths, written as the papers write it."""

import math


def literal_lambda_return(r, discount, v, lambda_):
    """(1 - λ) Σ λ^(n-1) G(n), where the longest n-step return takes the weight that is left."""

    def n_step(n):
        rewards = sum(math.prod(discount[:k]) * r[k] for k in range(n))
        return rewards + math.prod(discount[:n]) * v[n - 1]

    last = len(r)
    shorter = sum((1 - lambda_) * lambda_ ** (n - 1) * n_step(n) for n in range(1, last))
    return shorter + lambda_ ** (last - 1) * n_step(last)
