import io
import itertools
import json

from mikiri_actors.arena.game import Game, Screen
from mikiri_actors.arena.rules import Control
from mikiri_actors.arena.truth import TruthLog
from tests.actors.arena.players import holding, reacting


def test_each_fight_is_logged_once_with_its_result_and_its_bars_as_they_change():
    file = io.StringIO()
    game, truth = Game(seed=0), TruthLog(file)
    for player in (reacting(0), holding(Control.GUARD)):
        while game.screen in (Screen.LOADING, Screen.FIGHT):
            game.tick(*(player(game.fight) if game.screen is Screen.FIGHT else ()))
            truth.watch(game)
        game.tick({Control.CONFIRM})

    lines = [json.loads(line) for line in file.getvalue().splitlines()]
    story = [line for line in lines if line["event"] != "bars"]
    assert [line.get("screen") or line.get("result") or line["event"] for line in story] == [
        *("loading", "fight", "fight_start", "victory", "victory"),
        *("loading", "fight", "fight_start", "death", "death"),
    ]
    bars = [{**line, "time": 0} for line in lines if line["event"] == "bars"]
    assert all(earlier != later for earlier, later in itertools.pairwise(bars))
    assert (bars[0]["player_hp"], bars[-1]["player_hp"]) == (1, 0)
