"""Which runs are seeds of one experiment, and what to call each experiment."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mikiri.reports.curves import Episodes, winning_endings
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.config.schema import flat
from mikiri_core.errors import MikiriError, did_you_mean

# These change a run's luck or its speed, and not what is being tried.
INCIDENTAL = ("seed", "run", "cluster")
# These say most about a run, so a label tries them first.
TELLING = ("env.id", "learner.algo", "demos")


class Run:
    def __init__(self, path: Path) -> None:
        folder = RunFolder(path)
        self.path = path
        self.status = folder.status()
        self.episodes = Episodes(folder.episodes)
        if not self.episodes:
            raise MikiriError(f"{path} has finished no game yet, so it has no score to compare.")
        config = folder.config()
        self.seed = config.seed
        self.wins = winning_endings(config, folder.manifest().spec, self.episodes)
        self.settings = {".".join(k): v for k, v in flat(config.model_dump(mode="json")).items()}
        self.settings |= {"run": str(path), "demos": len(folder.demos())}

    def length(self, axis: str) -> float:
        """In `wall_s` or `env_steps`. A live run's games can be ahead of its status."""
        return float(max(getattr(self.status, axis), self.episodes[axis][-1]))


class Group(NamedTuple):
    label: str
    settings: dict[str, Any]  # All in which any two groups differ.
    runs: list[Run]


def grouped(runs: Sequence[Run], by: Sequence[str]) -> list[Group]:
    """In the order of each group's first run. `by` names incidental keys that count too."""
    known = [*dict.fromkeys(key for run in runs for key in run.settings)]
    for key in by:
        if key not in known:
            raise MikiriError(f'--by: there is no setting "{key}".{did_you_mean(key, known)}')
    settings = [key for key in known if key.partition(".")[0] not in INCIDENTAL]
    keys = [key for key in dict.fromkeys([*by, *TELLING, *settings]) if _split(runs, [key])[1:]]

    # Two recipes may differ in many settings. A label has only those needed to tell them apart.
    named: list[str] = []
    for key in keys:
        if len(_split(runs, [*named, key])) > len(_split(runs, named)):
            named.append(key)

    groups = []
    for members in _split(runs, keys):
        values = {key: members[0].settings.get(key) for key in keys}
        label = ", ".join(setting(key, values[key]) for key in named)
        groups.append(Group(label or members[0].status.game, values, members))
    return groups


def setting(key: str, value: object) -> str:
    return f"{key}={'unset' if value is None else value}"


def _split(runs: Sequence[Run], keys: Sequence[str]) -> list[list[Run]]:
    parts = defaultdict(list)
    for run in runs:
        parts[tuple(repr(run.settings.get(key)) for key in keys)].append(run)
    return list(parts.values())
