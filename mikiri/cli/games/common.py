"""What the commands that sit at a real game share."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from mikiri.cli import display
from mikiri_actors.actor import Chooser
from mikiri_actors.screen.actor import NO_WEIGHTS
from mikiri_actors.screen.profile import Profile
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.config.run import Config
from mikiri_core.errors import MikiriError, Stopped
from mikiri_core.process import stop_on_signals
from mikiri_core.spec import EnvSpec
from mikiri_learner.algorithms import make_policy, new_manifest
from mikiri_replay.hosts import HostHeartbeat
from mikiri_replay.invites import Invite
from mikiri_replay.redis_store import RedisStore
from mikiri_replay.store import Refused, Store


def given_invite(text: str | None) -> str | None:
    return text or os.environ.get("MIKIRI_INVITE")


def join(invite: Invite) -> Store:
    store = RedisStore(invite.url, invite.run_id)
    try:
        store.ping()
    except Refused as error:
        raise MikiriError("The run does not accept this invite. Make a new one.") from error
    return store


def as_train_would(
    source: str,
    profile: Profile,
    assignments: Iterable[str] = (),
    run: Path | None = None,
    preset: str | None = None,
) -> tuple[Config, EnvSpec]:
    """What `mikiri train` would use for this profile."""
    from mikiri import settings  # It imports the emulators, which a host does without.

    overrides = settings.parse_assignments(assignments)
    folder = RunFolder(run or settings.default_folder(source, overrides, preset))
    config = settings.resolve(source, overrides, folder, preset)
    return config, profile.spec(config.env.size, config.env.colour, config.env.stack)


def random_policy(config: Config, spec: EnvSpec) -> Chooser:
    """It costs as much to ask as a trained one, and every action is equally likely."""
    policy = make_policy(new_manifest(config, spec), "fp32", time.time_ns())
    policy.epsilon, policy.version = 1.0, NO_WEIGHTS
    policy.warm_up()
    return policy


def keep_playing(
    profile: Profile, step: Callable[[], object], rows: Callable[[], dict[str, str]], note: str = ""
) -> None:
    """Returns at Ctrl-C, at the stop key, or when `step` raises Stopped."""
    if not note and (takeover := profile.hotkeys.get("takeover_key")):
        note = f"Hold {takeover.upper()} to play yourself."
    hint = f"{profile.stop_key.upper()} stops and {profile.pause_key.upper()} pauses. {note}"
    with stop_on_signals() as stop, display.live(rows, hint.strip()):
        try:
            while not stop.is_set():
                step()
        except Stopped as reason:
            print(reason)


def rows_without_a_run(beat: HostHeartbeat) -> dict[str, str]:
    return {name: text for name, text in display.describe_host(beat).items() if name != "link"}
