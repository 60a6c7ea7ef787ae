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


def literal_vtrace(v, r, discount, ratio, lambda_):
    """v(0) = V(0) + Σ γ^t (Π c) ρ δ, the paper's equation 1. v has one value more than r."""
    rho = [min(1, each) for each in ratio]
    return v[0] + sum(
        math.prod(discount[:t])
        * math.prod(lambda_ * each for each in rho[:t])
        * rho[t]
        * (r[t] + discount[t] * v[t + 1] - v[t])
        for t in range(len(r))
    )


def literal_log_softmax(logits):
    total = math.log(sum(math.exp(each) for each in logits.values()))
    return {choice: each - total for choice, each in logits.items()}
