"""Starting a run from another's weights, or from a person's play."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.config.run import Config
from mikiri_core.config.schema import first_difference
from mikiri_core.errors import MikiriError
from mikiri_core.recording import Recording
from mikiri_core.spec import NO_FRAME, EnvSpec, Manifest
from mikiri_core.tensors import pack, prefixed, under, unpack


def read_demo(path: Path) -> Recording:
    recording = Recording.read(path)
    if not sum(map(len, recording.chunks())):
        raise MikiriError(f"{path} holds no steps.")
    return recording


def settings(donor: RunFolder | None, demos: Sequence[Recording]) -> dict[str, Any] | None:
    """What the weights or the play were made with, as the new run's defaults."""
    if donor:
        shared: Any = {"network": True, "env": {"size", "colour", "stack"}, "learner": {"algo"}}
        return donor.config().model_dump(include=shared)
    if not demos:
        return None
    contract = demos[0].contract
    size, _, channels = contract.frame
    frame = {"size": size, "colour": channels == 3} if contract.frame != NO_FRAME else {}
    return {"env": {"stack": contract.stack} | frame}


def weights(donor: RunFolder, config: Config, contract: EnvSpec) -> bytes:
    """A first checkpoint. Layers for other actions or other readings start afresh."""
    # It imports PyTorch, which is slow, and which the supervisor otherwise does without.
    from mikiri_core.networks.network import first_network

    theirs, checkpoint = donor.manifest(), donor.checkpoint()
    if not checkpoint:
        raise MikiriError(f"{donor.path} has no checkpoint yet.")
    ours = Manifest(run_id="", contract=contract, network=config.network)
    shared: Any = {"network": True, "contract": {"frame", "stack"}}
    if found := first_difference(
        theirs.model_dump(include=shared), ours.model_dump(include=shared)
    ):
        key, old, new = found
        raise MikiriError(f"Cannot start from {donor.path}: its {key} is {old}, not {new}.")

    before, afresh = theirs.contract, set()
    if (before.actions, donor.config().learner.algo) != (contract.actions, config.learner.algo):
        afresh.add("head")
    if (before.vector, before.readings) != (contract.vector, contract.readings):
        afresh.add("vectors")
    arrays = first_network(ours, bf16=False, seed=config.seed).arrays()
    learned = under("network", unpack(checkpoint))
    arrays |= {name: array for name, array in learned.items() if afresh.isdisjoint(name.split("."))}
    return pack(prefixed("network", arrays))
