"""Each test runs on X11, and on Windows under Wine."""

import time

import pytest

from mikiri_actors.screen.desktop.codes import WHEEL
from mikiri_actors.screen.desktop.keys import KEYS
from tests.actors.screen.remote import TITLE, wait_for, xdotool
from tests.waiting import wait_until

RED, BLUE = [0, 0, 255], [255, 0, 0]
PYGAME_NAMES = {
    "esc": "escape",
    "enter": "return",
    "shiftleft": "left shift",
    "shiftright": "right shift",
    "ctrlleft": "left ctrl",
    "altleft": "left alt",
    "ctrlright": "right ctrl",
    "altright": "right alt",
    "capslock": "caps lock",
    "scrolllock": "scroll lock",
    "pageup": "page up",
    "pagedown": "page down",
    "pause": "break",
    "numpad_enter": "enter",
    **{f"numpad{digit}": f"[{digit}]" for digit in range(10)},
    **{"numpad_add": "[+]", "numpad_subtract": "[-]", "numpad_decimal": "[.]"},
    **{"numpad_multiply": "[*]", "numpad_divide": "[/]"},
}


@pytest.fixture(scope="module")
def _host_process(start_remote):
    return start_remote("puppet_host.py")


@pytest.fixture
def host(_host_process, stage):
    wait_for_state(_host_process, "READY")
    return _host_process


def wait_for_state(host, name):
    wait_for(host, "desktop.look().name", name)


def wait_for_whole_picture(host, width=320, height=200):
    wait_for(host, "picture()", [[height, width, 4], [RED], [BLUE]])


def put_other_over_game(stage, host):
    stage("open_other(position=(260, 240), on_top=True)")
    take_back_the_focus(stage, host, "COVERED")


def take_back_the_focus(stage, host, state):
    def stays_so():
        # Under Wine a new window may take the focus a second time.
        stage("game.focus()")
        time.sleep(0.5)
        return stage("game.focused") and host("desktop.look().name") == state

    wait_for_state(host, "UNFOCUSED")
    wait_until(stays_so)


def put_the_pointer(*place):
    xdotool("mousemove", *place)
    time.sleep(0.3)  # For 0.1 s Wine gives the last place that it knew.


def test_a_capture_is_exactly_the_client_area_as_it_moves_and_grows(stage, host):
    wait_for_whole_picture(host)
    stage("setattr(game, 'position', (640, 420))")
    wait_for(stage, "game.position[0] > 600", True)
    wait_for_whole_picture(host)
    stage("setattr(game, 'size', (501, 303))")
    wait_for_whole_picture(host, 501, 303)
    wait_for_state(host, "READY")


def test_a_window_past_the_edge_is_off_screen_and_gives_no_capture(stage, host):
    stage("setattr(game, 'position', (1200, 200))")
    wait_for_state(host, "OFF_SCREEN")
    assert host("picture()") is None


def test_a_minimised_window_gives_no_capture_until_it_is_restored(stage, host):
    stage("game.minimize()")
    wait_for_state(host, "MINIMISED")
    assert host("picture(), desktop.has_focus()") == [None, False]

    def is_back():
        # A restore is ignored, or undone, until SDL and the window manager have both caught up.
        stage("game.restore(), game.focus()")
        time.sleep(0.2)
        return host("desktop.look().name, picture()") == ["READY", [[200, 320, 4], [RED], [BLUE]]]

    wait_until(is_back)


def test_a_closed_window_is_missing_and_is_found_when_reopened(stage, host):
    stage("close_all()")
    wait_for(host, "picture(), desktop.has_focus()", [None, False])
    assert host("desktop.down('mouse_left')") is False
    wait_for_state(host, "MISSING")
    stage("open_game()")
    wait_for_state(host, "READY")
    wait_for_whole_picture(host)


def test_a_title_that_only_mentions_the_game_is_not_the_game(stage, host):
    stage(f"close_all(), open_other({TITLE + ' - Firefox'!r})")
    wait_for(stage, "other.focused", True)
    assert host("desktop.look().name") == "MISSING"


def test_open_windows_are_listed_by_title(stage, host):
    stage("open_other()")
    wait_for(host, "window_titles()", ["Other", TITLE])


def test_the_pointer_goes_to_fractions_of_the_client_area(stage, host):
    assert host("desktop.point((0.25, 1))")
    wait_for(stage, "pygame.mouse.get_pos()", [80, 199])


def test_a_window_covers_the_game_only_while_it_overlaps(stage, host):
    put_other_over_game(stage, host)
    stage("setattr(other, 'position', (700, 240))")
    wait_for_state(host, "READY")


def test_a_click_through_overlay_does_not_cover_the_game(stage, host):
    put_other_over_game(stage, host)
    stage("let_clicks_through_other()")
    wait_for_state(host, "READY")


def test_every_name_presses_its_own_key(stage, host):
    # Alone, Alt and F10 open a window's menu, which would take the keys after them.
    for key in sorted(KEYS, key=lambda key: key in ("altleft", "altright", "f10")):
        name = PYGAME_NAMES.get(key, key)
        for _ in range(1 + key.endswith("lock")):  # The second press turns a lock off again.
            stage("log.clear()")
            assert host(f"desktop.down({key!r}), desktop.up({key!r})") == [True, None]
            wait_for(stage, "log", [name] if key in WHEEL else [f"+{name}", f"-{name}"])


def test_a_game_that_reads_raw_input_sees_the_mouse_move_past_the_screens_edge(stage, host):
    host("desktop.point((0.5, 0.5))")
    stage("capture_the_mouse()")
    wait_until(lambda: host("desktop.move(0, 1)") or stage("moves[-1:]") == [[0, 1]])
    stage("moves.clear()")
    # Unlike Windows, Wine accelerates even raw motion, from 7 counts at a time.
    host("[(desktop.move(5, 0), time.sleep(0.003)) for _ in range(400)]")
    wait_for(stage, "sum(right for right, _ in moves)", 2000)


def test_a_person_is_heard_and_what_we_send_is_not(stage, host):
    host("desktop.point((0.5, 0.5)), desktop.heard()")
    host("[(desktop.down(key), desktop.up(key)) for key in ('a', 'mouse_left', 'wheel_up')]")
    host("desktop.move(7, 3)")
    wait_for(stage, "log[-1:]", ["wheel_up"])
    xdotool("key", "b", "Home", "click", 3, "click", 5, "mousemove_relative", "--", -12, 5)
    heard = []
    wait_until(lambda: heard.extend(host("desktop.heard()")) or len(heard) >= 9)
    keys = "b", "home", "mouse_right", "wheel_down"
    assert heard == [*([key, down] for key in keys for down in (True, False)), [-12, 5]]


def test_a_click_lands_in_the_game_wherever_the_pointer_was(stage, host):
    stage("open_other()")
    take_back_the_focus(stage, host, "READY")
    left, top = stage("game.position")
    on_other, on_title_bar, in_corner = (780, 260), (left + 150, top - 8), (0, 0)
    for place in on_other, on_title_bar, in_corner:
        stage("log.clear()")
        put_the_pointer(*place)
        host("desktop.down('mouse_right'), desktop.up('mouse_right')")
        wait_for(stage, "log", ["+mouse_right", "-mouse_right"])


def test_no_button_goes_down_on_a_window_that_is_in_the_way(stage, host):
    put_other_over_game(stage, host)
    put_the_pointer(360, 300)
    assert host("desktop.down('mouse_left')") is False
    host("desktop.down('a'), desktop.up('a')")
    wait_for(stage, "log", ["+a", "-a"])


def test_a_tap_between_two_polls_is_heard_once(stage, host):
    host("desktop.strokes(['f8', 'f7'])")
    xdotool("key", "--delay", 0, "F8", "b")
    wait_for(stage, "log[-1:]", ["-b"])
    wait_for(host, "desktop.strokes(['f8', 'f7'])", [["f8", True], ["f8", False]])
    assert host("desktop.strokes(['f8', 'f7'])") == []


def test_a_held_key_is_one_tap_however_often_it_repeats(stage, host):
    host("desktop.strokes(['p'])")
    stage("pygame.key.start_text_input(), typed.clear()")
    xdotool("keydown", "p")
    try:
        wait_for(host, "desktop.strokes(['p'])", [["p", True]])
        wait_for(stage, "len(typed) > 3", True)
        assert host("desktop.strokes(['p'])") == []
    finally:
        xdotool("keyup", "p")
    wait_for(host, "desktop.strokes(['p'])", [["p", False]])


def test_the_stop_and_pause_keys_are_heard_and_do_not_reach_the_game(stage, host):
    host("open_keyboard()")
    try:
        assert host("keyboard.hold(['w'])")
        xdotool("key", "F7")
        wait_for(host, "keyboard.paused, keyboard.held == set()", [True, True])
        xdotool("key", "shift+F8")
        wait_for(host, "keyboard.stopped", True)
        xdotool("key", "b")
        wait_for(stage, "log[-1:]", ["-b"])
        assert stage("[each for each in log if 'shift' not in each]") == ["+w", "-w", "+b", "-b"]
    finally:
        host("keyboard.close()")
    xdotool("key", "F8")
    wait_for(stage, "log[-2:]", ["+f8", "-f8"])
