"""The run folder: its lock, and its files, each replaced whole or not at all."""

import errno
import hashlib
import logging
import os
import shutil
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock
from pydantic_core import from_json

from mikiri_cluster.run_folder.status import RECENT_EPISODES, Launch, Progress, RandomPlay, Status
from mikiri_core import migrations
from mikiri_core.config.run import Config
from mikiri_core.config.schema import UNREADABLE, Model, read_toml
from mikiri_core.errors import MikiriError
from mikiri_core.process import held, is_held, mikiri_home, patiently, write_whole
from mikiri_core.recording import SUFFIX, Recording, recording
from mikiri_core.spec import Manifest
from mikiri_core.tensors import BadTensors, unpack
from mikiri_learner.algorithms import checked_config
from mikiri_learner.messages import LearnerInit

LOCK_NAME = "mikiri.lock"
KEPT_CHECKPOINTS = 3
SPARE_BYTES = 1 << 20
COMPOSE_RUNS = Path("runs/compose")

# Long enough for a look by `mikiri status`, or for the Redis of a killed run to end.
_LOCK_WAIT_S = 2
_UNFINISHED, _LIVE = "unfinished.tmp", "live"

log = logging.getLogger("mikiri")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.episodes = path / "episodes.csv"
        self.tensorboard = path / "tensorboard"
        self.redis = path / "redis"
        self.database = path / "replay.sqlite"
        self.profile = path / "profile.toml"
        self._clips = path / "clips"
        self._demos = path / "demos"
        self._config = path / "config.toml"
        self._manifest = path / "manifest.json"
        self._progress = path / "progress.json"
        self._checkpoints = path / "checkpoints"
        self._best = path / "best.safetensors"
        self._random = path / "random.json"
        self._found_whole: bytes | None = None

    @property
    def holds_a_run(self) -> bool:
        return self._progress.exists() or (self.episodes.exists() and self._manifest.exists())

    @contextmanager
    def claim(self) -> Iterator[list[int]]:
        """Makes this process the only writer. Yields the descriptors that hold the lock."""
        # The lock file is the first that a run makes, so it marks one that died while starting.
        is_ours = self.holds_a_run or (self.path / LOCK_NAME).exists()
        if not is_ours and self.path.exists() and any(self.path.iterdir()):
            raise MikiriError(f"{self.path} holds other files, not a run. Give another --run.")
        self.path.mkdir(parents=True, exist_ok=True)
        descriptors: list[int] = []
        lock = FileLock(
            self.path / LOCK_NAME,
            _LOCK_WAIT_S,
            preserve_lock_file=True,
            on_acquired=descriptors.append,
        )
        refusal = f"{self.path} is in use by another mikiri. Stop that one, or give another --run."
        with held(lock, refusal), _listed_as_live(self):
            yield descriptors

    def is_live(self) -> bool:
        return is_held(self.path / LOCK_NAME)

    def identity(self) -> str:
        """The same after a restart, and another in a copy of the folder."""
        place = f"{socket.gethostname()} {self.path.resolve()}"
        return hashlib.sha256(os.fsencode(place)).hexdigest()[:16]

    def check_space(self) -> None:
        """Stops short of the very end of the disk, where a row or a plot could be torn."""
        if shutil.disk_usage(self.path).free < SPARE_BYTES:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def config(self) -> Config:
        return checked_config(migrations.run_settings(read_toml(self._config)), self._config)

    def manifest(self) -> Manifest:
        return self._read(
            Manifest, self._manifest, lambda old: migrations.manifest(old, self.config)
        )

    def progress(self) -> Progress:
        return self._read(Progress, self._progress, migrations.progress)

    def launch(self) -> Launch:
        """Where the record has none, config.toml stands in for it."""
        if not self.holds_a_run:
            return Launch(settings={}, donor="")
        if launch := self.progress().launch:
            return launch
        config = self.config()
        points = config.learner.reward_weights if config.env.is_real_game else {}
        return Launch(settings=config.model_dump(mode="json"), points=points)

    def status(self) -> Status:
        status = self.progress().status
        return status if self.is_live() else status.at_rest()

    def checkpoint(self, best: bool = False) -> bytes | None:
        """The newest checkpoint, or the one saved at the highest score, once it is found whole."""
        if best and not self._best.exists():
            raise MikiriError(
                f"{self.path} has no best checkpoint: one is kept once {RECENT_EPISODES} games are"
                " over. Leave out --best to use the newest."
            )
        saved_at = self.progress().checkpoint_steps if self.holds_a_run else None
        paths = [self._best] if best else self._checkpoint_paths()
        if not paths and (saved_at is not None or self._best.exists()):
            raise MikiriError(f"{self._checkpoints} has lost the run's checkpoints. {self._cure()}")
        if not paths:
            return None
        if (data := paths[-1].read_bytes()) == self._found_whole:
            return data
        try:
            unpack(data)
        except BadTensors as error:
            cure = f"Move it away to use {paths[-2].name}." if paths[1:] else self._cure()
            cure = "Leave out --best to use the newest." if best else cure
            raise MikiriError(f"{paths[-1]} is damaged: {error}. {cure}") from error
        if not best and saved_at and int(paths[-1].stem) < saved_at:
            log.warning(f"The checkpoint of step {saved_at:,} is gone. Using {paths[-1]}.")
        self._found_whole = data
        return data

    def learner_init(self) -> LearnerInit:
        return LearnerInit(self.checkpoint(), tuple(map(Recording.read, self.demos())))

    def demos(self) -> list[Path]:
        return sorted(self._demos.glob(f"*{SUFFIX}"))

    def clip(self, name: str) -> Path:
        """Where the recording of the "best" or the "latest" game is, once there is one."""
        return self._clips / f"{name}{SUFFIX}"

    def film(self, name: str) -> Path:
        """The same as a video from a host, which shows the whole window."""
        return self._clips / f"{name}.mp4"

    def save_film(self, name: str, mp4: bytes) -> None:
        self._clips.mkdir(exist_ok=True)
        self._write(self.film(name), mp4)

    def random_play(self) -> RandomPlay | None:
        """What `eval --random` last found."""
        try:
            return RandomPlay.model_validate_json(self._random.read_bytes())
        except FileNotFoundError:
            return None
        except UNREADABLE as error:
            raise MikiriError(f"{self._random} is damaged. Delete it.") from error

    def save_random_play(self, found: RandomPlay) -> None:
        """A live run may be writing too."""
        write_whole(
            self._random, found.model_dump_json().encode(), self._random.with_suffix(".tmp")
        )

    def save_clip(self, name: str, data: bytes) -> None:
        self._clips.mkdir(exist_ok=True)
        self._write(self.clip(name), data)

    def save_demo(self, demo: Recording) -> None:
        """Named by its first chunk, so a recording that is given again replaces itself."""
        self._demos.mkdir(exist_ok=True)
        name = hashlib.sha256(demo.encoded[0]).hexdigest()[:16]
        self._write(self._demos / f"{name}{SUFFIX}", recording(demo.spec, demo.encoded))

    def save_settings(self, config: Config, manifest: Manifest) -> None:
        self._write(self._manifest, manifest.model_dump_json(indent=2).encode())
        self.save_config(config)

    def save_profile(self, text: str) -> None:
        self._write(self.profile, text.encode())

    def save_config(self, config: Config) -> None:
        self._write(
            self._config, tomlkit.dumps(config.model_dump(mode="json", exclude_none=True)).encode()
        )

    def save_progress(self, progress: Progress) -> None:
        self._write(self._progress, progress.model_dump_json(indent=2).encode())

    def save_checkpoint(self, data: bytes, env_steps: int) -> None:
        self._checkpoints.mkdir(exist_ok=True)
        self._write(self._checkpoints / f"{env_steps:012d}.safetensors", data)
        for old in self._checkpoint_paths()[:-KEPT_CHECKPOINTS]:
            patiently(old.unlink)

    def save_best(self, checkpoint: bytes) -> None:
        self._write(self._best, checkpoint)

    def set_best_aside(self, games: int) -> None:
        if self._best.exists():
            self._best.replace(self._best.with_stem(f"best-until-game-{games}"))

    def _cure(self) -> str:
        if not self._best.exists():
            return "Restore a copy, or give another --run."
        return f"Restore a copy, or copy {self._best.name} there as {0:012d}.safetensors."

    def _checkpoint_paths(self) -> list[Path]:
        return sorted(self._checkpoints.glob("[0-9]" * 12 + ".safetensors"))

    def _read(self, model: type[Model], path: Path, upgrade: Callable[[Any], Any]) -> Model:
        if not self.holds_a_run:
            raise MikiriError(f"{self.path} is not a run folder.")
        try:
            values = upgrade(from_json(patiently(path.read_bytes)))
            if values["format"] > model.model_fields["format"].default:
                raise MikiriError(f"{path} needs a newer mikiri.")
            return model.model_validate(values)
        except UNREADABLE as error:
            raise MikiriError(f"{path} is damaged.") from error

    def _write(self, path: Path, data: bytes) -> None:
        write_whole(path, data, self.path / _UNFINISHED)


@contextmanager
def _listed_as_live(folder: RunFolder) -> Iterator[None]:
    """Where the user's home cannot be written, other commands must be told the run's folder."""
    entry = mikiri_home() / _LIVE / folder.identity()
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_bytes(os.fsencode(folder.path.resolve()))
    try:
        yield
    finally:
        with suppress(OSError):
            entry.unlink()


def live_folders() -> list[RunFolder]:
    """This user's runs on this machine."""
    folders = set()
    for entry in (mikiri_home() / _LIVE).glob("*"):
        with suppress(OSError):  # A run may be ending.
            if RunFolder(path := Path(os.fsdecode(entry.read_bytes()))).is_live():
                folders.add(path)
    # A container knows its folder by another path.
    folders |= {path.resolve() for path in COMPOSE_RUNS.glob("*") if RunFolder(path).is_live()}
    return [RunFolder(path) for path in sorted(folders)]
