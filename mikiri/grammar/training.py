"""Commands that make an agent, or use one."""

from pathlib import Path

from mikiri.grammar.parts import Commands, natural, positive

BEST_HELP = "use the checkpoint with the best training score, not the newest"


def add_to(command: Commands) -> None:
    train = command("train", "train an agent, or go on with a run")
    add = train.add_argument
    add(
        "target",
        metavar="PRESET|FILE",
        help="breakout, any ALE ROM name, gym:ID, a profile or a TOML file",
    )
    add("--run", metavar="DIR", type=Path, help="the run folder (default: runs/PRESET)")
    add("--minutes", metavar="M", type=float, help="the whole run's budget in time")
    add("--steps", metavar="N", type=positive, help="the whole run's budget in env steps")
    add("--algo", choices=["dqn", "ac"], help="Q-learning or actor-critic (default: by preset)")
    add("--actors", metavar="N", type=positive, help="actors (default: fill the cluster)")
    add("--seed", metavar="N", type=natural, help="the seed (default: 1)")
    add("--set", metavar="KEY=VALUE", action="append", default=[], help="change any setting")
    add("--preset", metavar="NAME|FILE", help="add these settings, such as post-dqn or post-ac")
    add("--from", dest="start_from", metavar="RUN", help="start from that run's weights")
    add("--demos", metavar="FILE", nargs="+", default=[], help="learn from `mikiri record`'s files")
    add("--redis", metavar="URL", help="use this Redis rather than start one")
    add("--host", action="store_true", help="play the profile's game on this machine's screen")
    where = train.add_mutually_exclusive_group().add_argument
    where("--ray", metavar="ADDRESS", help="use this Ray cluster rather than start one")
    where("--serial", action="store_true", help="one process and no Ray; repeatable with --steps")

    add = command("eval", "score the newest checkpoint on whole games").add_argument
    add("run", metavar="RUN", nargs="?", help="a run folder")
    add("--best", action="store_true", help=BEST_HELP)
    add("--episodes", metavar="N", type=positive, default=30, help="games (default: 30)")
    add("--sticky", action="store_true", help="ALE repeats an action a quarter of the time")
    add("--seed", metavar="N", type=natural, default=0, help="picks the games (default: 0)")
    add("--video", metavar="FILE", type=Path, help="film the first game, as .mp4 or .webm")
    add("--json", action="store_true", help="print JSON")

    add = command("export", "write the agent as ONNX and safetensors").add_argument
    add("run", metavar="RUN", nargs="?", help="a run folder")
    add("--best", action="store_true", help=BEST_HELP)
    add("--to", metavar="DIR", type=Path, help="where to write (default: RUN/export)")
