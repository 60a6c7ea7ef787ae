import copy
import tomllib

import pytest

from mikiri import profiles
from mikiri.profile_file import ProfileFile
from mikiri_core.errors import MikiriError

SEKIRO = profiles.SHIPPED["sekiro"].read_text()


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", profiles.SHIPPED)
def test_an_unchanged_profile_is_saved_letter_for_letter_and_never_over_the_shipped_one(
    name, tmp_path
):
    file = ProfileFile(str(profiles.SHIPPED[name]))
    file.save(file.draft)
    assert (tmp_path / f"{name}.toml").read_text() == profiles.SHIPPED[name].read_text()


def test_comments_stay_with_what_they_describe():
    file = ProfileFile("sekiro")
    draft = copy.deepcopy(file.draft)
    del draft["endings"]["victory"], draft["rewards"]["victory"]
    draft["bars"]["boss_hp"] |= {"slack": 0.02, "box": [0.1, 0.1, 0.3, 0.12]}
    draft["actions"]['a "b"\n[c]'] = {"keys": ["["]}
    draft["endings"]["menu"] = {"when": [{"bar": "boss_hp"}], "reset": [{"keys": ["a"]}, {}]}
    file.save(draft)
    text = file.path.read_text()
    assert tomllib.loads(text) == draft
    lost = [line for line in SEKIRO.splitlines() if line.startswith("#") and line not in text]
    assert len(lost) == 1 and "The boss's bar goes" in lost[0]
    assert "vitality.\n[bars.player_hp]" in text
    assert "reads unknown.\n[bars.player_posture]" in text


@pytest.mark.parametrize(
    "text",
    [
        'name="a"\nwindow="b"\nactions.x.keys=["a"]\nactions.y={}\nrewards={time=1}',
        'name="a"\nwindow="b"\n[actions.x]\n[rewards]\ntime=1\n[actions.y]\n'
        '[[endings.e.when]]\nbox=[0,0,1,1]\nmoving=false\n[[endings.e.reset]]\nkeys=["a"]',
    ],
    ids=["dotted", "scattered"],
)
def test_any_layout_of_toml_can_be_edited(text, tmp_path):
    (tmp_path / "a.toml").write_text(text)
    file = ProfileFile("a.toml")
    draft = copy.deepcopy(file.draft) | {"view": [0, 0, 0.5, 0.5]}
    draft["actions"] = {"x": {"keys": ["b"], "hold_s": 1}, "z": {}}
    draft["endings"] = {"e": {"when": [{"box": [0, 0, 1, 0.5], "moving": False}], "for_s": 2}}
    file.save(draft)
    assert tomllib.loads(file.path.read_text()) == draft


def test_whatever_the_page_did_not_write_is_kept(tmp_path):
    path = tmp_path / "只狼.toml"
    path.write_text(SEKIRO, "utf-8-sig", newline="\r\n")
    original, file = path.read_bytes(), ProfileFile(str(path))
    assert file.save(file.draft | {"rate": 5}).read_bytes() == original
    assert file.save(file.draft | {"rate": 6}) is None
    path.write_text("edited meanwhile")
    assert file.save(file.draft).read_text() == "edited meanwhile"
    with pytest.raises(MikiriError, match="rate"):
        file.save(file.draft | {"rate": 0})
    assert profiles.load(str(path)).rate == 6
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize(
    ("name", "message"),
    [("sekero", "Did you mean"), ("no/a.toml", "no folder"), ("a.txt", "ends in .toml")],
)
def test_a_place_that_cannot_be_saved_to_is_refused_at_the_start(name, message):
    with pytest.raises(MikiriError, match=message):
        ProfileFile(name)


def test_the_shipped_folder_is_refused(monkeypatch):
    monkeypatch.chdir(profiles.SHIPPED["arena"].parent)
    with pytest.raises(MikiriError, match="shipped"):
        ProfileFile("arena")
