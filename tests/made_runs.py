"""Run folders with made-up games."""

import numpy as np

from mikiri_cluster.run_folder.episodes import COLUMNS
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_cluster.run_folder.status import Progress, Status
from tests.makers import MANIFEST, make_config


def made_run(path, scores, ends=None, actor="actor-0", **tables):
    """Game n ends after n seconds and 10 n steps."""
    path.mkdir(parents=True)
    folder, config, games = RunFolder(path), make_config(**tables), len(scores)
    folder.save_settings(config, MANIFEST)
    counts = {"games": games, "wall_s": games, "env_steps": 10 * games}
    status = Status(run_id="toy", game=config.env.id, state="finished", **counts)
    folder.save_progress(Progress(status=status))
    pairs = zip(np.asarray(scores).tolist(), ends or ["terminal"] * games, strict=True)
    rows = (f"{n}.0,{10 * n},{actor},{score},10,{end}\n" for n, (score, end) in enumerate(pairs, 1))
    folder.episodes.write_text(",".join(COLUMNS) + "\n" + "".join(rows), "utf-8")
    return folder
