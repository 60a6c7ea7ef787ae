"""A machine's table and plot of time to a score, written into the docs."""

import json
import re
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

RESULTS = Path(__file__).parent / "results"
DOCS = Path(__file__).parents[1] / "docs"

LOOKS = {
    "mikiri": ("mikiri", "#c2410c"),
    "mikiri-dqn": ("mikiri `--algo dqn`", "#0e7490"),
    "mikiri-ac": ("mikiri `--algo ac`", "#15803d"),
    "mikiri-classic": ("mikiri `breakout-classic`", "#a21caf"),
    "mikiri-serial": ("mikiri `--serial`", "#eab308"),
    "sb3-ppo": ("Stable-Baselines3 PPO", "#2563eb"),
    "sb3-envpool": ("Stable-Baselines3 PPO on EnvPool", "#0d9488"),
    "sb3-dqn": ("Stable-Baselines3 DQN", "#64748b"),
    "rllib-appo": ("RLlib APPO", "#7c3aed"),
}
COLUMNS = (
    "Game", "Agent", "Minutes", "Seed", "Trained sticky", "Sticky score", "Steps", "Steps a second",
    "Peak memory",
)  # fmt: skip

Result = dict[str, Any]


def table(results: list[Result]) -> str:
    rows: list[tuple[object, ...]] = [COLUMNS, ("---",) * len(COLUMNS)]
    for result in results:
        (first_s, first_steps, _), (last_s, steps, _) = result["curve"][0], result["curve"][-1]
        rows.append(
            (
                result["game"],
                LOOKS[result["agent"]][0],
                f"{result['minutes']:g}",
                result["seed"],
                "yes" if result.get("trained_sticky") else "no",
                f"{fmean(result['sticky_scores']):,.1f}",
                f"{steps / 1e6:.2f}M",
                f"{(steps - first_steps) / (last_s - first_s):,.0f}",
                f"{result['peak_bytes'] / 1e9:.1f} GB",
            )
        )
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def plot(results: list[Result], path: Path) -> None:
    """It shows the first game."""
    figure, game = Figure(figsize=(10, 3.8), layout="constrained"), results[0]["game"]
    by_time, by_steps = figure.subplots(1, 2, sharey=True)
    lines = {}
    for result in (result for result in results if result["game"] == game):
        label, colour = LOOKS[result["agent"]]
        seconds, steps, scores = zip(*result["curve"], strict=True)
        (lines[label.replace("`", "")],) = by_time.plot([s / 60 for s in seconds], scores, colour)
        by_steps.plot([count / 1e6 for count in steps], scores, colour)
    by_time.set(xlabel="minutes since the command", ylabel=f"{game}: mean of the last 50 games")
    by_steps.set(xlabel="million env steps")
    by_time.legend(lines.values(), lines.keys(), frameon=False)
    for axes in (by_time, by_steps):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.savefig(path, dpi=110)


def write_report(machine: str) -> str:
    results = [json.loads(path.read_text()) for path in sorted((RESULTS / machine).glob("*.json"))]
    results.sort(key=lambda r: (r["game"], list(LOOKS).index(r["agent"]), -r["minutes"]))
    plot(results, DOCS / "images" / f"{machine}.png")

    page, start, end = DOCS / "benchmarks.md", f"<!-- {machine} -->", f"<!-- end of {machine} -->"
    block = f"{start}\n{table(results)}\n\n![Training curves](images/{machine}.png)\n{end}"
    text, found = re.subn(f"{start}.*{end}", block, page.read_text("utf-8"), flags=re.DOTALL)
    page.write_text(
        text if found else f"{text}\n## Time to a score: {machine}\n\n{block}\n", "utf-8"
    )
    return table(results)
