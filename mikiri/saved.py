"""A trained agent on disk: a run folder, or an export of one."""

import os
from pathlib import Path
from typing import Any, Protocol

import safetensors.numpy
from pydantic_core import from_json
from safetensors import SafetensorError

from mikiri import profiles
from mikiri_actors.screen.profile import Profile
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.config.run import REAL_GAME, Config
from mikiri_core.config.schema import UNREADABLE
from mikiri_core.errors import MikiriError
from mikiri_core.spec import Manifest
from mikiri_core.tensors import pack, prefixed
from mikiri_learner.algorithms import checked_config

EXPORT_FORMAT = 2


class SavedAgent(Protocol):
    path: Path
    profile: Path  # A real game's, if it is there.

    def config(self) -> Config: ...

    def manifest(self) -> Manifest: ...

    def checkpoint(self, best: bool = False) -> bytes | None: ...


class Export:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.about = path / "agent.json"
        self.onnx = path / "agent.onnx"
        self.weights = path / "agent.safetensors"
        self.profile = path / "agent.profile.toml"

    def config(self) -> Config:
        return checked_config(self._read("settings"), self.about)

    def manifest(self) -> Manifest:
        try:
            return Manifest.model_validate(self._read("manifest"))
        except UNREADABLE as error:
            raise MikiriError(f"{self.about} is damaged.") from error

    def checkpoint(self, best: bool = False) -> bytes:
        if best:
            raise MikiriError(f"{self.path} is an export, and holds one agent. Leave out --best.")
        try:
            arrays = safetensors.numpy.load(self.weights.read_bytes())
        except (SafetensorError, KeyError) as error:
            raise MikiriError(f"{self.weights} is damaged: {error}.") from error
        return pack(prefixed("network", arrays) | {"spec": self.manifest().spec.fingerprint})

    def _read(self, key: str) -> Any:
        try:
            about = from_json(self.about.read_text("utf-8-sig"))
            if about["format"] > EXPORT_FORMAT:
                raise MikiriError(f"{self.about} needs a newer mikiri.")
            if about["format"] < EXPORT_FORMAT:
                raise MikiriError(f"{self.path} is from 0.1.0, and cannot be played. Export again.")
            return about[key]
        except UNREADABLE as error:
            raise MikiriError(f"{self.about} is damaged.") from error


def saved_agent(path: str | os.PathLike[str]) -> SavedAgent:
    folder, export = RunFolder(Path(path)), Export(Path(path))
    return export if export.about.exists() and not folder.holds_a_run else folder


def profile_of(agent: SavedAgent, given: str | os.PathLike[str] | None) -> Profile:
    """The one that is given, or the agent's own, or else the shipped one of its game."""
    spec = agent.manifest().spec
    name = spec.game.removeprefix(REAL_GAME)
    if not (given or agent.profile.exists() or name in profiles.SHIPPED):
        raise MikiriError(f'Give --profile FILE, the profile of "{name}" on this machine.')
    source = given or (agent.profile if agent.profile.exists() else name)
    profile = profiles.load_to_play(os.fspath(source))
    profile.check_fit(spec)
    return profile
