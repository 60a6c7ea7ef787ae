"""A run's agent as files that need no mikiri: ONNX, safetensors, and what to feed them."""

import json
import logging
import os
import re
import warnings
from pathlib import Path
from typing import Any

import safetensors.numpy
import tomlkit
import torch
from torch import Tensor, nn

from mikiri.agent import trained_policy
from mikiri.saved import EXPORT_FORMAT, Export, saved_agent
from mikiri_core.config.run import GYM, Config
from mikiri_core.config.schema import flat, nested, read_toml
from mikiri_core.networks.inputs import ObservationBatch, as_blocks
from mikiri_core.policy import Policy
from mikiri_core.spec import FRAME, EnvSpec

_SECRET = re.compile("auth|credential|key|passw|secret|token", re.IGNORECASE)
_URL_USER = re.compile("://[^/]*@")

log = logging.getLogger("mikiri")


class Exported(nn.Module):
    """One step of a policy. It takes only the inputs that its network reads."""

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        network, spec = policy.network, policy.network.spec
        self.network, self._preferences = network, policy.algorithm.preferences
        self._images = ["frames" if image.name == FRAME else image.name for image in spec.images]
        self.examples = {
            name: torch.zeros(2, spec.stack, *image.shape, dtype=torch.uint8)
            for name, image in zip(self._images, spec.images, strict=True)
        }
        if network.main.readings:
            self.examples["vectors"] = torch.zeros(2, spec.stack, spec.readings_size)
        if network.inertia:
            self.examples["previous_action"] = torch.zeros(2, len(spec.actions), dtype=torch.int64)
        if network.state_size:
            self.examples["state"] = torch.zeros(2, network.state_size)

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        given, choices = dict(zip(self.examples, inputs, strict=True)), self.network.choices
        unread = torch.zeros(inputs[0].shape[0], 1, dtype=torch.int64)
        images = tuple(as_blocks(given[name]) for name in self._images)
        outputs, states = self.network(
            ObservationBatch(images, given.get("vectors", unread)),
            given.get("previous_action", unread)[:, None],
            given.get("state", unread),
        )
        preferences = self._preferences(outputs)[:, 0]
        action = preferences.masked_fill(~choices.exists, -torch.inf).argmax(2)
        action = action if self.network.spec.actions[1:] else action[:, 0]
        return action, choices.flat(preferences), *([states[:, 0]] if "state" in given else [])


def export(
    run: str | os.PathLike[str], to: str | os.PathLike[str] | None = None, *, best: bool = False
) -> Path:
    """Writes agent.onnx, agent.safetensors and agent.json, by default into the run's `export`."""
    folder = saved_agent(run)
    policy = trained_policy(folder, best=best, precision="fp32")
    model = Exported(policy).eval()
    description = _description(folder.config(), policy, model.examples)
    about = json.dumps(description, indent=2)

    out = Export(Path(to) if to else folder.path / "export")
    out.path.mkdir(parents=True, exist_ok=True)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # They are about the exporter's own insides.
        program = torch.onnx.export(
            model,
            (list(model.examples.values()),),
            input_names=list(description["inputs"]),
            output_names=list(description["outputs"]),
            dynamic_shapes=([{0: "batch"}] * len(model.examples),),
            verbose=False,
        )
    assert program
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with the paths of this machine.
    program.model.metadata_props["mikiri"] = about
    program.save(out.onnx, external_data=False)
    plain = {name: array.copy(order="C") for name, array in policy.network.arrays().items()}
    out.weights.write_bytes(safetensors.numpy.save(plain, {"mikiri": about}))
    manifest = folder.manifest().model_dump(mode="json", exclude={"earlier_specs"})
    settings = _shareable_settings(folder.config())
    whole = description | {"manifest": manifest, "settings": settings}
    out.about.write_text(json.dumps(whole, indent=2) + "\n", encoding="utf-8")
    out.profile.unlink(missing_ok=True)
    if folder.profile.exists():
        out.profile.write_text(_shareable_profile(folder.profile), encoding="utf-8")
    return out.path


def _shareable_settings(config: Config) -> dict[str, Any]:
    """Without the cluster's addresses, or an environment's options that may be passwords."""
    settings = config.model_dump(mode="json", exclude={"cluster", "budget"})
    options = flat(settings["env"]["options"])
    for key, value in list(options.items()):
        if isinstance(value, str) and (_SECRET.search(" ".join(key)) or _URL_USER.search(value)):
            log.warning(f"env.options.{'.'.join(key)} may be a secret, and is left out.")
            del options[key]
    settings["env"]["options"] = nested(options)
    return settings


def _shareable_profile(path: Path) -> str:
    """Commands and comments speak of one person's machine."""
    profile = read_toml(path)
    profile.get("train", {}).pop("cluster", None)
    for name, ending in profile.get("endings", {}).items():
        steps = ending.get("reset", [])
        if len(kept := [s for s in steps if not s.keys() & {"run", "start"}]) < len(steps):
            log.warning(f'The commands in the reset after "{name}" are left out.')
            ending["reset"] = kept
    return tomlkit.dumps(profile)


def _description(config: Config, policy: Policy, inputs: dict[str, Tensor]) -> dict[str, Any]:
    spec, draws = policy.network.spec, policy.algorithm.is_stochastic
    outputs = {
        "action": "For each of `groups`, the index of its largest preference, into its choices."
        if spec.actions[1:]
        else "The index of the largest preference, into `actions`.",
        "preferences": "Logits: mikiri draws from their softmax." if draws else "Action values.",
    }
    if "state" in inputs:
        outputs["next_state"] = "The next step's `state`. A new game starts with zeros."
    return {
        "format": EXPORT_FORMAT,
        "game": spec.game,
        "inputs": {
            name: {"shape": ["batch", *example.shape[1:]], "type": str(example.numpy().dtype)}
            for name, example in inputs.items()
        },
        "preprocessing": _preprocessing(config, spec, inputs),
        "outputs": outputs,
        "actions": spec.choice_names,
        "groups": [group.model_dump() for group in spec.actions],
        "seconds_per_step": spec.tick_s,
        "network": config.network.model_dump(),
    }


def _preprocessing(config: Config, spec: EnvSpec, inputs: dict[str, Tensor]) -> list[str]:
    env, steps = config.env, []
    if spec.images:
        if env.is_real_game:
            steps.append("Capture the window's picture, without its borders.")
        elif env.id.startswith(GYM):
            steps.append(
                f"Read each image as the manual says for env.observation = {env.observation}."
            )
        else:
            steps.append("Hold an action for 4 frames, and take the maximum of the last two.")
        if spec.view:
            steps.append(f"Keep {spec.view}: left, top, right and bottom, as fractions.")
        colour = "RGB" if env.colour and spec.images[0].shape[2] > 1 else "grey (ITU-R BT.601)"
        steps.append(f"Resize to {env.size}x{env.size} by area, in {colour}. Keep bytes, 0-255.")
        if env.threshold:
            steps.append(f"Set pixels from {env.threshold} up to 255, and the rest to 0.")
    if spec.readings and env.is_real_game:
        steps.append(
            f"The vector has, for each of {spec.hud_readings}, its reading (0 if unknown) and"
            " 1 if it is known; then, for each action, 1 if it was the last or is still held, or"
            " for a sequence the share of its ticks that is left."
        )
    elif spec.readings:
        steps.append("The vector is the other parts, flattened by `gymnasium.spaces.flatten`.")
    steps.append(f"Stack the last {env.stack}, oldest first. A new game repeats its first.")
    if "previous_action" in inputs:
        steps.append(
            "`previous_action` is the last step's `action`, and the idle one in a new game."
        )
    if env.serve:
        steps.append("After a lost life, press FIRE in place of the agent's action.")
    return steps
