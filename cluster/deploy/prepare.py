"""Compose's first step, and its only one as root: it makes the secrets and the run folder.

The services run as one fixed user, who owns the folder. The host's user has it through its group.
"""

import os
import secrets
import stat
import sys
from contextlib import suppress
from pathlib import Path

from mikiri import settings
from mikiri.cli.parser import parse
from mikiri_cluster.redis_server import DATA_LOCK, EVERYWHERE, LOOPBACK, server_settings
from mikiri_cluster.run_folder.folder import COMPOSE_RUNS, LOCK_NAME, RunFolder
from mikiri_cluster.run_folder.redis_url import save_url
from mikiri_core.config.run import Config
from mikiri_core.errors import MikiriError

SERVICE_USER = 1000
REDIS_PORT = 6379
STATE, PROJECT = Path("/state"), Path("/project")
RUNS = "/" / COMPOSE_RUNS


def main() -> None:
    os.chdir(PROJECT)
    os.umask(0o022)
    folder, config = chosen_run()
    password = secret("redis-password")
    secret("ray-token")
    secret("dashboard-token")
    keep("redis-url", f"redis://:{password}@redis:{REDIS_PORT}")
    redis = server_settings([EVERYWHERE], REDIS_PORT, password, config.replay)
    keep("redis.conf", f"{redis}dir {STATE}/run/redis\nloglevel warning\n")
    (STATE / "next").unlink(missing_ok=True)
    (STATE / "next").symlink_to(folder.path)
    (STATE / "next").replace(STATE / "run")

    folder.path.mkdir(exist_ok=True)
    (folder.path / LOCK_NAME).touch()
    published = os.environ["MIKIRI_PUBLISHED"].replace(EVERYWHERE, LOOPBACK)
    url = save_url(folder.redis, f"redis://:{password}@{published}")
    (folder.redis / DATA_LOCK).touch()
    (folder.redis / "appendonlydir").mkdir(exist_ok=True)  # The host could not empty Redis's own.
    hand_over(folder.path, private=url)
    print(f"The run is in {COMPOSE_RUNS / folder.path.name}.")


def chosen_run() -> tuple[RunFolder, Config]:
    """A mistake in the variables stops `up` here, with its message."""
    game = os.environ["MIKIRI_GAME"]
    args = parse(["train", game, *os.environ["MIKIRI_ARGS"].split()])
    if args.redis or args.ray or args.serial or args.host:
        raise MikiriError("MIKIRI_ARGS cannot hold --redis, --ray, --serial or --host.")
    if args.run and args.run.parent not in (Path(), COMPOSE_RUNS):
        raise MikiriError(f"Under Compose, --run names a folder in {COMPOSE_RUNS}.")
    overrides = settings.with_flags(settings.parse_assignments(args.set), vars(args))
    path = args.run or settings.default_folder(game, overrides, args.preset)
    folder = RunFolder(RUNS / path.name)
    return folder, settings.resolve(game, overrides, folder, args.preset)


def secret(name: str) -> str:
    if not (STATE / name).exists():
        keep(name, secrets.token_hex(32))
    return (STATE / name).read_text()


def keep(name: str, text: str) -> None:
    """Replaces the file whole, since `up` also runs this beside live services."""
    unfinished = STATE / "unfinished"
    unfinished.touch(mode=0o600)
    unfinished.write_text(text)
    os.chown(unfinished, SERVICE_USER, -1)
    unfinished.replace(STATE / name)


def hand_over(run: Path, private: Path) -> None:
    user = PROJECT.stat()
    # Docker makes a missing folder of a mount as root.
    for made in (COMPOSE_RUNS.parent, COMPOSE_RUNS):
        if made.lstat().st_uid == 0:
            os.chown(made, user.st_uid, user.st_gid, follow_symlinks=False)
    RUNS.chmod(RUNS.stat().st_mode | stat.S_IXOTH)
    for path in (run, *run.rglob("*")):
        if path != private and not path.is_symlink():
            with suppress(FileNotFoundError):  # A live run replaces its files.
                os.chown(path, SERVICE_USER, user.st_gid)
                path.chmod(path.stat().st_mode | (0o2770 if path.is_dir() else 0o660))
    os.chown(private, user.st_uid, user.st_gid)


if __name__ == "__main__":
    try:
        main()
    except MikiriError as error:
        sys.exit(str(error))
