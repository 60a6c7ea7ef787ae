import re

import pytest

from mikiri import profiles
from mikiri.settings import resolve
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.errors import MikiriError

ARENA = profiles.SHIPPED["arena"].read_text()


@pytest.fixture
def changed(tmp_path):
    def write(old="", new=""):
        assert old in ARENA
        path = tmp_path / "只狼.toml"
        path.write_text(ARENA.replace(old, new, 1) if old else ARENA, "utf-8-sig", newline="\r\n")
        return str(path)

    return write


def spec(source):
    return profiles.load(source).spec(64, False, 4)


@pytest.mark.parametrize("name", profiles.SHIPPED)
def test_every_shipped_profile_makes_a_run(name, tmp_path):
    config = resolve(name, {}, RunFolder(tmp_path))
    assert config.env.id == spec(name).game == f"game:{name}"
    assert config.learner.reward_weights.keys() == set(spec(name).reward_terms)
    weights = config.learner.reward_weights
    assert (
        weights.get("score") or weights.get("foes") or weights["boss_hp"] > 0 > weights["player_hp"]
    )


def test_an_uncalibrated_profile_reads_but_does_not_play():
    assert profiles.load("dark-souls-2").bars
    with pytest.raises(MikiriError, match="needs calibrating"):
        profiles.load_to_play("dark-souls-2")


def test_keys_and_windows_are_local_but_holds_and_views_are_in_the_spec(changed):
    assert spec(changed('"mouse_left"', '"J"')) == spec("arena")
    assert spec(changed('"mikiri arena"', '"只狼"')) == spec("arena")
    assert spec(changed("hold_s = 0.04", "hold_s = 0.4")) != spec("arena")
    assert spec(changed("0.289", "0.2")) != spec("arena")


def test_groups_add_up_and_each_has_an_idle_choice(changed):
    groups = "".join(f'[groups.g{n}]\nup = {{ keys = ["{n}"] }}\n' for n in range(10))
    grown = spec(changed("[rewards]", f"{groups}[rewards]"))
    assert len(grown.choices) == len(spec("arena").choices) + 20
    assert {group.choices[group.idle] for group in grown.actions} == {"wait", "none"}


def test_the_usual_takeover_key_gives_way_to_a_profile_that_plays_it(changed):
    assert profiles.load("arena").hotkeys["takeover_key"] == "f6"
    assert "takeover_key" not in profiles.load(changed('"shiftleft"', '"f6"')).hotkeys


def test_numbers_are_seen_and_an_agent_that_saw_none_still_fits():
    profile = profiles.load("madbomber")
    seeing = profile.spec(48, True, 4)
    assert seeing.hud_readings == ["score"]
    profile.check_fit(seeing.model_copy(update={"readings": seeing.readings[1:]}))


def test_a_profile_can_change_the_recipe(changed, tmp_path):
    path = changed("[actions]", "[train.learner]\ngamma = 0.5\n[actions]")
    assert resolve(path, {}, RunFolder(tmp_path)).learner.gamma == 0.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            '"shiftleft"',
            '"lshift"',
            'dodge.keys.0: unknown key "lshift". Did you mean "shiftleft"?',
        ),
        ('"shiftleft"', '"left shift"', "The keys are: esc 1 2"),
        ('["mouse_left"]', '"mouse_left"', "keys: Input should be a list, in [brackets], not"),
        ("[actions]", "[Actions]", 'unknown key "Actions". Did you mean "actions"?'),
        ('"mikiri arena"', r'"C:\Users\me"', "backslash goes in 'single quotes'"),
        ('"mikiri arena"', r'"C:\tools\run"', "backslash goes in 'single quotes'"),
        ("hold_s = 0.04", "hold = 0.04", 'Did you mean "actions.attack.hold_s"?'),
        ("hold_s = 0.04", "hold_s = 0.001", "actions.attack.hold_s"),
        ("boss_hp = 10", "bos_hp = 10", 'rewards: there is no "bos_hp". Did you mean "boss_hp"?'),
        ('bar = "player_hp"', 'bar = "health"', 'fight.ready: there is no "health"'),
        ('"enter"', '"F8"', '"f8" is the stop or the pause key'),
        (', colour = "#700c14"', "", "give box and colour"),
        ("0.289", "0.9", "view: a box is [left, top, right, bottom]"),
        ("hold_s = 0.04", 'steps = [{ keys = ["j"] }]', "with steps, put keys"),
        ("hold_s = 0.04", 'pad = ["r1"]', 'unknown key "r1"'),
        ("hold_s = 0.04", 'when = [{ bar = "hp" }]', 'actions.attack: there is no "hp"'),
        ("rate = 10", 'takeover_key = "a"', '"a" is the takeover key'),
        (
            "[rewards]",
            '[groups.a]\nb = { when = [{ bar = "boss_hp" }] }\n[rewards]',
            "groups.a: give two",
        ),
        ("rate = 10", "rate = 10\noffset_s = 0.2", "shorter than a tick"),
    ],
)
def test_a_mistake_is_named_when_the_profile_loads(changed, old, new, message):
    with pytest.raises(MikiriError, match=re.escape(message)):
        profiles.load(changed(old, new))
