"""What needs Unix signals, or the X server's own word on which keys are down."""

import signal
import time
from contextlib import closing

import psutil
import pytest

from mikiri_actors.screen.desktop import WindowState, open_desktop
from mikiri_actors.screen.desktop.capture import Screen
from mikiri_actors.screen.desktop.screen import Rect
from mikiri_actors.screen.safety.keyboard import Keyboard
from mikiri_core.errors import MikiriError
from tests.actors.screen.remote import TITLE, wait_for, xdotool
from tests.waiting import has_ended, wait_until

Display = pytest.importorskip("Xlib.display").Display
pytestmark = pytest.mark.parametrize("start_remote", ["x11"], indirect=True)


@pytest.fixture
def server(display):
    with closing(Display()) as connection:
        yield connection


@pytest.fixture
def desktop(stage):
    with closing(open_desktop(TITLE)) as desktop:
        wait_until(lambda: desktop.look() is WindowState.READY)
        yield desktop


@pytest.fixture
def keyboard(desktop):
    with Keyboard(desktop, stop_key="f8", pause_key="f7") as keyboard:
        yield keyboard


@pytest.fixture
def watchdog(keyboard):
    return psutil.Process(keyboard._watchdog._process.pid)


def keys_down(server):
    return sum(byte.bit_count() for byte in server.query_keymap())


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT", "SIGHUP", "SIGSTOP"])
def test_a_signal_to_the_hosts_whole_group_releases(start_remote, stage, server, name):
    host = start_remote("puppet_host.py")
    wait_for(host, "desktop.look().name", "READY")
    assert host("open_keyboard() or keyboard.hold(['w', 'a'])")
    assert keys_down(server) == 2
    host.signal_group(signal.Signals[name])
    wait_until(lambda: keys_down(server) == 0)


@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_an_exception_releases_on_its_way_out(keyboard, watchdog, server, error):
    with pytest.raises(error), keyboard:
        keyboard.hold(["w", "a"])
        assert keys_down(server) == 2
        raise error
    assert keys_down(server) == 0
    assert not keyboard.hold(["w"])
    assert has_ended(watchdog)


@pytest.mark.timeout(60, method="thread")
def test_ctrl_c_in_the_middle_of_a_request_does_not_stop_the_release(desktop, keyboard, server):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for attempt in range(20):
            assert keyboard.hold(["w"])
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.001 + attempt * 0.0001)
                while True:
                    desktop.look()
            keyboard.release_all()
            assert keys_down(server) == 0
    finally:
        signal.signal(signal.SIGALRM, previous)


def test_focus_is_checked_again_before_each_key(stage, desktop, keyboard, server, monkeypatch):
    real_down, pressed = desktop.down, []

    def down_and_lose_focus(key):
        pressed.append(key)
        real_down(key)
        stage("open_other()")
        wait_until(lambda: not desktop.has_focus())
        return True

    monkeypatch.setattr(desktop, "down", down_and_lose_focus)
    assert not keyboard.hold(["w", "a"])
    assert pressed == ["w"]
    assert keys_down(server) == 0


def test_a_dead_watchdog_ends_all_pressing(keyboard, watchdog, server):
    assert keyboard.hold(["w"])
    watchdog.kill()
    with pytest.raises(MikiriError, match=r"watchdog .* has ended"):
        wait_until(lambda: keyboard.hold(["w"]) is None)
    assert not keyboard.hold(["a"])
    assert keys_down(server) == 0


def test_a_terminated_watchdog_releases_first(keyboard, watchdog, server):
    assert keyboard.hold(["w"])
    watchdog.terminate()
    wait_until(lambda: keys_down(server) == 0)


def test_nothing_is_held_while_the_watchdog_is_frozen(keyboard, watchdog, server):
    assert keyboard.hold(["w"])
    watchdog.suspend()
    wait_until(lambda: not keyboard.hold(["w"]))
    assert keys_down(server) == 0
    watchdog.resume()
    wait_until(lambda: keyboard.hold(["w"]))


def test_a_watchdog_that_cannot_start_says_why(desktop, monkeypatch):
    monkeypatch.delenv("DISPLAY")
    with pytest.raises(MikiriError, match="Cannot open the X11 display"):
        Keyboard(desktop, stop_key="f8", pause_key="f7")


def test_the_stop_key_is_heard_through_a_grab_and_a_held_shift(keyboard, server):
    assert keyboard.hold(["shiftleft"])
    assert server.screen().root.grab_keyboard(False, 1, 1, 0) == 0
    xdotool("key", "F8")
    wait_until(lambda: keyboard.stopped)


def test_the_agent_cannot_press_its_own_hotkeys(desktop, keyboard):
    with pytest.raises(ValueError, match="stop or the pause key"):
        keyboard.hold(["f7"])
    with pytest.raises(ValueError, match="both the stop key and the pause key"):
        Keyboard(desktop, stop_key="f8", pause_key="F8")


def test_the_screen_saver_waits_until_the_desktop_is_closed(start_remote, server):
    def is_saving():
        return server.screen().root.screensaver_query_info().state == 1

    try:
        with closing(open_desktop(TITLE)) as desktop:
            desktop.keep_awake()
            server.set_screen_saver(1, 0, 1, 1)
            server.sync()
            time.sleep(1.5)
            assert not is_saving()
        wait_until(is_saving)
    finally:
        server.set_screen_saver(0, 0, 1, 1)
        server.force_screen_saver(0)
        server.sync()


def test_a_capture_that_fails_gives_none_and_the_next_one_works(start_remote, display):
    with closing(Screen()) as screen:
        assert screen.grab(Rect.sized(1390, 0, 30, 20)) is None
        assert screen.grab(Rect.sized(0, 0, 30, 20)).shape == (20, 30, 4)
