import subprocess
import sys

import pytest
from pydantic import TypeAdapter, ValidationError

from mikiri_actors.screen.desktop import open_desktop
from mikiri_actors.screen.desktop.keys import Key
from mikiri_actors.screen.desktop.screen import title_matches
from mikiri_core.errors import MikiriError


def test_a_key_may_be_written_in_any_case():
    assert TypeAdapter(list[Key]).validate_python(["J", "ShiftLeft"]) == ["j", "shiftleft"]


def test_an_unknown_key_is_refused_with_the_nearest_name():
    with pytest.raises(ValidationError, match=r'unknown key "lshift"\. Did you mean "shiftleft"\?'):
        TypeAdapter(Key).validate_python("lshift")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_with_no_display_the_error_says_what_to_do(monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(MikiriError, match="Run this on the desktop that shows the game"):
        open_desktop("Game")


def test_another_system_is_told_which_ones_can_play(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(MikiriError, match="only on Windows, or on Linux with X11"):
        open_desktop("Game")


def test_the_watchdog_imports_nothing_slow():
    code = "import sys, mikiri_actors.screen.safety.watchdog; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numpy", "pydantic", "cv2", "gymnasium", "mss"}.intersection(loaded)


@pytest.mark.parametrize(
    ("title", "pattern", "matches"),
    [
        ("LTris 1.2.6", "ltris *", True),
        ("Dodgin' Diamond ][", "dodgin' diamond ][", True),
        ("Why? [60 FPS]", "Why? [* FPS]", True),
        ("Whys", "Why?", False),
        ("a", "[ab]", False),
        ("Sekiro - Firefox", "Sekiro", False),
        ("", "*", False),
    ],
)
def test_only_a_star_is_special_in_a_title(title, pattern, matches):
    assert title_matches(title, pattern) == matches
