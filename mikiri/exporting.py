"""A run's agent as files that need no mikiri: ONNX, safetensors, and what to feed them."""

import json
import logging
import os
import warnings
from pathlib import Path
from typing import Any

import safetensors.numpy
import torch
from torch import Tensor, nn

from mikiri.agent import trained_policy
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.config.run import GYM, Config
from mikiri_core.networks.inputs import as_blocks
from mikiri_core.networks.network import Network
from mikiri_core.spec import NO_FRAME, EnvSpec

FORMAT = 1


class Exported(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, frames: Tensor | None = None, vectors: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        preferences = self.network(None if frames is None else as_blocks(frames), vectors)[:, 0]
        return preferences.argmax(1), preferences


def export(
    run: str | os.PathLike[str], to: str | os.PathLike[str] | None = None, *, best: bool = False
) -> Path:
    """Writes agent.onnx, agent.safetensors and agent.json, by default into the run's `export`."""
    folder = RunFolder(Path(run))
    arrays, manifest = trained_policy(folder, best=best).network.arrays(), folder.manifest()
    network, contract = Network(manifest, bf16=False), manifest.contract
    network.load(arrays)
    inputs = {}
    if network.main.frames:
        inputs["frames"] = torch.zeros(2, contract.stack, *contract.frame, dtype=torch.uint8)
    if network.main.vectors:
        inputs["vectors"] = torch.zeros(2, contract.stack, contract.vector)
    about = json.dumps(_description(folder.config(), contract, inputs), indent=2)

    out = Path(to) if to else folder.path / "export"
    out.mkdir(parents=True, exist_ok=True)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # They are about the exporter's own insides.
        program = torch.onnx.export(
            Exported(network).eval(),
            kwargs=inputs,
            output_names=["action", "preferences"],
            dynamic_shapes={name: {0: "batch"} for name in inputs},
            verbose=False,
        )
    assert program
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # Stack traces, with the paths of this machine.
    program.model.metadata_props["mikiri"] = about
    program.save(out / "agent.onnx", external_data=False)
    plain = {name: array.copy(order="C") for name, array in arrays.items()}
    (out / "agent.safetensors").write_bytes(safetensors.numpy.save(plain, {"mikiri": about}))
    (out / "agent.json").write_text(about + "\n", encoding="utf-8")
    return out


def _description(config: Config, contract: EnvSpec, inputs: dict[str, Tensor]) -> dict[str, Any]:
    is_actor = config.learner.algo == "ac"
    return {
        "format": FORMAT,
        "game": contract.game,
        "inputs": {
            name: {"shape": ["batch", *example.shape[1:]], "type": str(example.numpy().dtype)}
            for name, example in inputs.items()
        },
        "preprocessing": _preprocessing(config, contract),
        "outputs": {
            "action": "The index of the largest preference, into `actions`.",
            "preferences": "Logits: mikiri draws from their softmax."
            if is_actor
            else "Action values.",
        },
        "actions": contract.actions,
        "seconds_per_step": contract.tick_s,
        "network": config.network.model_dump(),
    }


def _preprocessing(config: Config, contract: EnvSpec) -> list[str]:
    env, steps = config.env, []
    if contract.frame != NO_FRAME:
        if env.is_real_game:
            steps.append("Capture the window's picture, without its borders.")
        elif env.id.startswith(GYM):
            steps.append("Take the observation's first image, scaled from its bounds to 0-255.")
        else:
            steps.append("Hold an action for 4 frames, and take the maximum of the last two.")
        if contract.view:
            steps.append(f"Keep {contract.view}: left, top, right and bottom, as fractions.")
        colour = "RGB" if contract.frame[2] == 3 else "grey (ITU-R BT.601)"
        steps.append(f"Resize to {env.size}x{env.size} by area, in {colour}. Keep bytes, 0-255.")
        if env.threshold:
            steps.append(f"Set pixels from {env.threshold} up to 255, and the rest to 0.")
    if contract.vector and env.is_real_game:
        steps.append(
            f"The vector has, for each of {list(contract.readings)}, its reading (0 if unknown) and"
            " 1 if it is known; then, for each action, 1 if it was the last or is still held."
        )
    elif contract.vector:
        steps.append("The vector is all but that image, flattened by `gymnasium.spaces.flatten`.")
    steps.append(f"Stack the last {env.stack}, oldest first. A new game repeats its first.")
    if env.serve:
        steps.append("After a lost life, press FIRE in place of the agent's action.")
    return steps
