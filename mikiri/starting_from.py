"""Starting a run from another's weights, or from a person's play."""

from collections.abc import Sequence
from typing import Any

from mikiri.saved import SavedAgent
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.config.run import Config
from mikiri_core.config.schema import differences
from mikiri_core.errors import MikiriError
from mikiri_core.recording import Recording
from mikiri_core.spec import EnvSpec, Manifest
from mikiri_core.tensors import pack, prefixed
from mikiri_learner.algorithms import algorithm_of, new_manifest

_MEANING_OF_A_VALUE = {"clip_rewards", "reward_scale"}
# The weights suit any value of these, so they follow the new run's recipe.
_WAY_TO_CHOOSE = {"temperature", "inertia"}


def settings_of(
    donor: SavedAgent | None, demos: Sequence[Recording], game: str
) -> dict[str, Any] | None:
    """What the weights or the play were made with, as the new run's defaults."""
    if donor:
        shared: Any = {"network": True, "env": {"size", "colour", "stack"}, "learner": {"algo"}}
        if (config := donor.config()).env.id == game:
            shared["env"] |= {"observation", "levels"}
            shared["learner"] |= _MEANING_OF_A_VALUE
        return config.model_dump(include=shared, exclude={"network": _WAY_TO_CHOOSE})
    if not demos:
        return None
    spec = demos[0].spec
    values = {"stack": spec.stack}
    for size, _, channels in (image.shape for image in spec.images[:1]):
        values |= {"size": size, "colour": channels == 3}
    return {"env": values}


def too_late(donor: SavedAgent, folder: RunFolder) -> str:
    """What to say of --from on a run that has weights. Its first command may be repeated."""
    if folder.launch().donor not in (None, donor.manifest().run_id):
        raise MikiriError(
            f"{folder.path} has begun, and not from {donor.path}. Leave out --from to go on with"
            " it, or give another --run."
        )
    return "--from counts only at a run's start. This one goes on with its own weights."


def first_checkpoint(donor: SavedAgent, config: Config, spec: EnvSpec) -> tuple[bytes, list[str]]:
    """The donor's weights, carried by name, and what to say of them.

    It may be of another game, or another algorithm.
    """
    # They import PyTorch, which is slow, and which the supervisor otherwise does without.
    from mikiri.agent import trained_policy
    from mikiri_core.networks.carry import carried
    from mikiri_core.networks.network import first_network

    learned, theirs = trained_policy(donor).network.arrays(), donor.manifest()
    ours, notes = new_manifest(config, spec), []
    values: Any = {"learner": _MEANING_OF_A_VALUE}
    was, now = (each.model_dump(include=values) for each in (donor.config(), config))
    meaning = next(differences(was, now), None)
    misfits = [*differences(_sizes(theirs), _sizes(ours))]
    if meaning and theirs.spec.game == spec.game:
        misfits.append(meaning)
    elif meaning:
        learned = {n: a for n, a in learned.items() if ".heads." not in n or ".heads.policy." in n}
        notes.append(f"{donor.path} has another {meaning[0]}, so its values are left behind.")
    for key, old, new in misfits:
        raise MikiriError(f"Cannot start from {donor.path}: its {key} is {old}, not {new}.")
    network = first_network(ours, algorithm_of(ours).heads(ours.network), False, config.seed)
    arrays = carried(learned, theirs.spec, network)
    return pack(prefixed("network", arrays) | {"spec": spec.fingerprint}), notes


def _sizes(manifest: Manifest) -> dict[str, Any]:
    frame = [image.shape for image in manifest.spec.images[:1]]
    network = manifest.network.model_dump(exclude=_WAY_TO_CHOOSE)
    return {"network": network, "stack": manifest.spec.stack, "frame": frame}
