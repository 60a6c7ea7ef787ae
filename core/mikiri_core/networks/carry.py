"""Carries weights from one spec to another, by name. What is new changes no choice at first."""

import numpy as np

from mikiri_core.networks.network import Network, Tower
from mikiri_core.spec import EnvSpec, Head, by_name, places_in
from mikiri_core.tensors import Arrays, under


def carried(learned: Arrays, old: EnvSpec, network: Network) -> Arrays:
    """Weights for `network`, from another's of the same sizes. Its own fill what has no match."""
    arrays = {name: array.copy() for name, array in network.arrays().items()}
    for name, tower in network.named_children():
        if isinstance(tower, Tower):
            _carry_tower(under(name, learned), old, under(name, arrays), tower, network)
    return arrays


def load_carried(network: Network, learned: Arrays, old: EnvSpec) -> None:
    is_same = old.fingerprint == network.spec.fingerprint
    network.load(learned if is_same else carried(learned, old, network))


def _carry_tower(
    theirs: Arrays, old: EnvSpec, ours: Arrays, tower: Tower, network: Network
) -> None:
    new, fresh = network.spec, []
    kept: Arrays = {}
    for number, place in enumerate(places_in(old.images, new.images)):
        if place < 0:
            fresh.append(f"images.{number}.dense.{len(tower.images[number].dense) - 1}")  # type: ignore[arg-type]
        kept |= {f"images.{number}.{n}": a for n, a in under(f"images.{place}", theirs).items()}
    if tower.readings:
        first = theirs.get("readings.layers.0.weight")
        if first is not None and set(old.readings) & set(new.readings):
            by_age = by_name(first.reshape(len(first), old.stack, -1), old.columns, new.columns)
            kept |= {name: array for name, array in theirs.items() if name.startswith("readings.")}
            kept["readings.layers.0.weight"] = by_age.reshape(len(first), -1)
            for name, fill in (("readings.scale.centre", 0), ("readings.scale.gain", 1)):
                if name in kept:
                    kept[name] = by_name(kept[name], old.columns, new.columns, fill=fill)
        else:
            fresh.append(f"readings.layers.{len(tower.readings.layers) - 1}")
    # A new encoder starts silent, unless no other would then be left to speak.
    for layer in fresh if kept else ():
        ours[f"{layer}.weight"][:] = ours[f"{layer}.bias"][:] = 0

    kept |= {n: a for n, a in theirs.items() if n.startswith(("norm.", "core.", "predictor."))}
    if (name := "predictor.actions.weight") in ours:
        kept[name] = by_name(theirs[name], old.choices, new.choices)
    for name in tower.heads:
        for kind, array in under(f"heads.{name}", theirs).items():
            head = network.heads[name]
            if head.size == "choices":
                array = _by_choice(array, old, new, head, is_bias=kind == "bias")
            kept[f"heads.{name}.{kind}"] = array
    for name, array in kept.items():
        ours[name][...] = array


def _by_choice(
    rows: np.ndarray, old: EnvSpec, new: EnvSpec, head: Head, is_bias: bool
) -> np.ndarray:
    """A new choice is the mean of its group, so never the best. A new group prefers to idle."""
    groups = []
    for group in new.actions:
        places = places_in(old.choices, [(group.name, choice) for choice in group.choices])
        found, is_new = rows[places], places < 0
        found[is_new] = 0 if is_new.all() else found[~is_new].mean(0)
        if is_new.all() and is_bias:
            found[group.idle] = head.idle_lead
        groups.append(found)
    return np.concatenate(groups)
