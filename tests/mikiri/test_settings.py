import re

import pytest

from mikiri.settings import default_folder, parse_assignments, request, resolve, with_flags
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.errors import MikiriError
from mikiri_core.gpu_check import Gpu
from tests.makers import SPEC

TEXT = '# 打砖块\n[env]\nid = "pong"\n\n[learner]\ngamma = 0.9\n\n[budget]\nminutes = 5\n'


@pytest.fixture
def config_of(tmp_path):
    def load(data, *assignments):
        path = tmp_path / "我的 run.TOML"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return resolve(str(path), parse_assignments(assignments), RunFolder(tmp_path / "run"))

    return load


def test_a_file_from_notepad_reads_like_a_clean_one(config_of):
    assert config_of("\ufeff" + TEXT.replace("\n", "\r\n")) == config_of(TEXT)
    assert config_of(TEXT).learner.gamma == 0.9


def test_assignments_win_and_a_new_budget_replaces_the_old_whole(config_of):
    config = config_of(TEXT, "learner.gamma=0.5", "network.channels=[4, 5, 6, 7]", "budget.steps=7")
    assert (config.learner.gamma, config.network.channels) == (0.5, (4, 5, 6, 7))
    assert (config.budget.minutes, config.budget.steps) == (None, 7)


def test_a_file_that_names_a_gymnasium_game_starts_from_that_preset(config_of):
    assert not config_of('env.id = "gym:CartPole-v1"').learner.clip_rewards


def test_the_posts_recipes_fit_any_profile_and_keep_its_rewards():
    for game in ("sekiro", "arena"):
        plain, dqn, ac = (resolve(game, {}, preset=name) for name in (None, "post-dqn", "POST-AC"))
        assert (dqn.learner.algo, ac.learner.algo, ac.network.channels) == ("dqn", "ac", (32, 64))
        assert dqn.learner.reward_weights == plain.learner.reward_weights
        assert ac.explore.start == 0 < dqn.explore.start
    with pytest.raises(MikiriError, match="names no game"):
        resolve("post-dqn", {})
    with pytest.raises(MikiriError, match='Did you mean "post-dqn"'):
        resolve("arena", {}, preset="post-dqm")


@pytest.mark.parametrize(
    ("flags", "assignments", "name"),
    [
        ({"minutes": 3}, [], "pong"),
        ({"algo": "dqn"}, [], "pong-dqn"),
        ({"algo": "ac", "seed": 2}, [], "pong-ac-seed2"),
        ({}, ["learner.algo=ac", "seed=2"], "pong-ac-seed2"),
    ],
)
def test_a_variant_gets_a_folder_of_its_own_however_it_is_asked_for(flags, assignments, name):
    assert default_folder("Pong", with_flags(parse_assignments(assignments), flags)).name == name


def test_a_gpu_changes_an_ale_games_defaults_and_nothing_that_was_asked_for(monkeypatch):
    monkeypatch.setattr("mikiri.settings.find_gpu", lambda: Gpu("Card"))
    on_cpu = resolve("pong", {"cluster": {"device": "cpu"}})
    on_gpu = resolve("pong", {"learner": {"batch_size": 100}})
    assert on_gpu.env.count > on_cpu.env.count and on_gpu.learner.batch_size == 100
    assert on_gpu.network == on_cpu.network
    assert resolve("arena", {}).env.count == 1


def test_a_file_can_extend_a_preset(config_of):
    config = config_of('extends = "breakout-classic-cropped"\nlearner.gamma = 0.5')
    assert (config.learner.gamma, config.learner.batch_size, config.replay.steps) == (
        0.5,
        32,
        10**6,
    )


@pytest.mark.parametrize(
    ("data", "assignment", "message"),
    [
        (TEXT.encode("utf-16"), "seed=1", "Save it as UTF-8"),
        (TEXT.replace("0.9", "0,9"), "seed=1", "line 6, column 10), in `gamma = 0,9`."),
        (TEXT.replace('"pong"', "“pong”"), "seed=1", "is: left double quotation mark."),
        (TEXT.replace("gamma =", "gamma\u3000="), "seed=1", "is: ideographic space."),
        (TEXT + "steps = [", "seed=1", "(at end of document)."),
        (
            TEXT.replace("gamma", "Gamma"),
            "seed=1",
            'run.TOML: unknown key "learner.Gamma". Did you',
        ),
        (TEXT.replace("learner", "lerner"), "seed=1", 'Did you mean "learner.gamma"?'),
        (TEXT.replace("0.9", "nan"), "seed=1", "learner.gamma: Input should be a finite number"),
        ("seed = 1", "seed=1", "env: Field required"),
        ("a = " + "[" * 5000, "seed=1", "nested too deeply"),
        ("#" * 2**21, "seed=1", "at most 1 MiB"),
        ("[env.options" + ".a" * 3000 + "]", "seed=1", "nested too deeply"),
        (TEXT, "env.options" + ".a" * 3000 + "=1", "nested too deeply"),
        ("seed = " + "1" * 5000, "seed=1", "whole number is too large"),
        (TEXT, "seed=0x" + "f" * 5000, "whole number is too large"),
        (TEXT, "seed=" + "1" * 5000, "seed: "),
        (TEXT, "budget.steps=true", "budget.steps: give a number, not true or false"),
        (TEXT, "network.channels=[8, 8, 8, true]", "not true or false"),
        (TEXT, "env.options.difficulty=1", "train gym:ALE/Pong-v5"),
        (TEXT, "gamma=0.5", 'Did you mean "learner.gamma"?'),
        (TEXT, "learner.gamma=2", "learner.gamma: Input should be less than or equal to 1, not 2."),
        (TEXT, "dqn.nstep=3", 'Did you mean "dqn.n_step"?'),
        (TEXT, "ac.entropy=-1", "ac.entropy: Input should be greater than or equal to 0"),
        (TEXT, "learner.algo=ppo", 'learner.algo: give dqn or ac, not "ppo"'),
        (TEXT, "env.subprocesses=true", "subprocesses is a setting of Gymnasium's games"),
        (TEXT, "learner.gamma", "--set takes key=value"),
        (TEXT, "network.channels=[8, 8]", "the residual encoder takes 4 channels"),
        (TEXT, "env.view=[0, 0.5, 1, 0.5]", "the view must be at least 0.1"),
        ('env.id = "gym:CartPole-v1"', "env.serve=true", "serve is a setting of ALE games"),
        (TEXT, "cluster.actors=many", 'give "auto" or a whole number'),
        (TEXT, "cluster.actors=99", "99 actors cannot share 16 games"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_mistake_is_named(config_of, data, assignment, message):
    with pytest.raises(MikiriError, match=re.escape(message)):
        config_of(data, assignment)


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("CartPole-v1", "`mikiri train gym:CartPole-v1`"),
        ("ALE/Pong-v5", "`mikiri train pong`"),
        ("BreakoutNoFrameskip-v4", "`mikiri train breakout`"),
    ],
)
def test_a_name_that_gymnasium_takes_gets_the_command_to_use(name, hint):
    with pytest.raises(MikiriError, match=hint):
        resolve(name, {})


def test_a_rom_in_a_file_has_no_case(config_of):
    assert config_of(TEXT.replace("pong", "Pong")) == config_of(TEXT)


@pytest.mark.parametrize(
    ("target", "assignment"),
    [
        ("breakout", "ac.entropy=0.5"),
        ("pong", "learner.critic_rate=2"),
        ("pong", "replay.priority_correction=1"),
        ("pong", "cluster.port=7000"),
        ("arena", "env.max_steps=9"),
        ("gym:CartPole-v1", "learner.life_penalty=1"),
        ("gym:CartPole-v1", "env.size=48"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(target, assignment):
    spec = SPEC.model_copy(update={"images": ()})
    request(target, {}).refuse_ignored(spec, has_own_redis=False)
    with pytest.raises(MikiriError, match=f"{assignment.partition('=')[0]} would do nothing"):
        request(target, parse_assignments([assignment])).refuse_ignored(spec, has_own_redis=False)


def test_a_files_table_for_one_algorithm_does_not_forbid_trying_the_other(tmp_path):
    (file := tmp_path / "run.toml").write_text(TEXT + "[dqn]\nn_step = 7")
    request(str(file), {"learner": {"algo": "ac"}}).refuse_ignored(SPEC, has_own_redis=True)
    file.write_text(TEXT + "[ac]\nentropy = 0.5")
    with pytest.raises(MikiriError, match="would do nothing"):
        request(str(file), {}).refuse_ignored(SPEC, has_own_redis=True)


@pytest.mark.parametrize("preset", [None, "post-dqn", "post-ac"])
@pytest.mark.parametrize("target", ["arena", "sekiro", "madbomber", "breakout"])
def test_nothing_that_is_shipped_is_refused(target, preset):
    request(target, {}, preset=preset).refuse_ignored(SPEC, has_own_redis=False)


def test_a_setting_need_fit_only_the_layers_that_the_run_gets(tmp_path):
    (file := tmp_path / "wide.toml").write_text('env.id = "pong"\nnetwork.channels = [8, 16]')
    assert resolve(str(file), {}, preset="post-dqn").network.channels == (8, 16)
    with pytest.raises(MikiriError, match="the residual encoder takes 4 channels"):
        resolve(str(file), {})


def test_every_ale_game_gets_the_same_recipe():
    one, other = (resolve(game, {}).model_dump() for game in ("breakout", "pong"))
    assert one | {"env": one["env"] | {"id": "pong"}} == other
