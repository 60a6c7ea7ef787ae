"""The acting loop at a real game. A host, `play` and `record` all use it."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from mikiri_actors.actor import Actor, Chooser
from mikiri_actors.link import Link
from mikiri_actors.screen.controller.human_input import HumanInput
from mikiri_actors.screen.env import ACTIVITIES, open_screen_env
from mikiri_actors.screen.episode.reset import Stuck
from mikiri_actors.screen.hud.conditions import encode_png
from mikiri_actors.screen.profile import Profile
from mikiri_core.chunk import Chunk, WeightsVersion
from mikiri_core.errors import MikiriError
from mikiri_core.spec import Decision, EnvSpec, Observation
from mikiri_replay.hosts import HostHeartbeat

NO_WEIGHTS = WeightsVersion(0, 0)

# How long another thread may keep the interpreter from a tick that is due.
_SWITCH_INTERVAL_S = 0.0005
_WAIT_S = 0.05


class ScreenActor:
    def __init__(
        self,
        profile: Profile,
        spec: EnvSpec,
        policy: Chooser | None,
        link: Link,
        home: Path,
        dry_run: bool = False,
        human: HumanInput | None = None,
    ) -> None:
        """Give a policy, or else a person whose keys are the actions."""
        self._home = home
        self._action_names = [list(group) for group in profile.action_groups.values()]
        self._policy = policy or _NoPolicy(spec)
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        with ExitStack() as parts:
            self.env = parts.enter_context(open_screen_env(profile, spec, dry_run, human))
            self._actor = parts.enter_context(closing(Actor(self.env, self._policy, link)))
            self._parts = parts.pop_all()

    def step(self) -> None:
        """Sleeps until something is due, and does it. Whatever it raises, it has closed first."""
        was_stalled = self.env.stalled
        try:
            if self._policy.version:
                self.env.nap()
            else:
                self.env.check_stop_key()
                time.sleep(_WAIT_S)
            self._actor.step()
            if self.env.stalled and not was_stalled:
                self._screenshot("paused.png")
        except BaseException as error:
            self.close()
            if isinstance(error, Stuck):
                if not self.env.capture:
                    raise MikiriError(str(error)) from error
                path = self._screenshot(time.strftime("stuck-%Y%m%d-%H%M%S.png"))
                raise MikiriError(f"{error} The screen is in {path}.") from error
            raise

    def beat(self, name: str = "", link: str = "none", spooled: int = 0) -> HostHeartbeat:
        """Any thread may ask."""
        env, clock, version = self.env, self.env.clock, self._policy.version
        capture, last = env.capture, zip(self._action_names, env.steps.choices.last, strict=True)
        action = " + ".join(names[choice] for names, choice in last if choice is not None)
        return HostHeartbeat(
            name=name,
            doing=env.doing if version else "waiting for weights",
            rate=clock.rate,
            ticks=clock.ticks,
            missed=clock.missed,
            latency_ms=1000 * clock.latency_s(99),
            readings={**capture.readings, **capture.numbers} if capture else {},
            action=action[:80] or None,
            link=link,
            spooled=spooled,
            weights=version.number if version else 0,
            activity=ACTIVITIES.get(env.doing, "paused") if version else "paused",
        )

    def close(self) -> None:
        self._parts.close()

    def _screenshot(self, name: str) -> Path:
        assert self.env.capture
        return save_picture(self.env.capture.picture, self._home / name)


def save_picture(picture: np.ndarray, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    # OpenCV's own writer cannot open a path that is not ASCII on Windows.
    path.write_bytes(encode_png(picture))
    return path


class NoRun:
    """The link of an actor that plays for no run: no weights come, and chunks go to `take`."""

    must_wait = False

    def __init__(self, take: Callable[[Chunk], object] = lambda _: None) -> None:
        self._take = take

    def send(self, chunks: list[Chunk]) -> None:
        for chunk in chunks:
            self._take(chunk)

    def sync(self, version: WeightsVersion | None) -> None:
        return None

    def close(self) -> None:
        pass


class _NoPolicy:
    version = NO_WEIGHTS

    def __init__(self, spec: EnvSpec) -> None:
        self._decision = Decision.idle(spec, 1)

    def load(self, weights: bytes) -> None:
        pass

    def act(self, _: Observation, previous_actions: np.ndarray, is_first: np.ndarray) -> Decision:
        return self._decision
