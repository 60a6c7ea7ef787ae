"""The safety rules, each on X11 and on Windows under Wine."""

import psutil
import pytest

from tests.actors.screen.remote import wait_for, xdotool
from tests.waiting import has_ended, wait_until


def ready(host, **options):
    wait_for(host, "desktop.look().name", "READY")
    host(f"open_keyboard(**{options})")
    return host


@pytest.fixture(scope="module")
def _host_process(start_remote):
    return start_remote("puppet_host.py")


@pytest.fixture
def host(_host_process, stage):
    yield ready(_host_process)
    _host_process("keyboard.close()")


@pytest.fixture
def doomed_host(start_remote, stage):
    return ready(start_remote("puppet_host.py"))


def hold_some(stage, host):
    stage("log.clear()")
    assert host("keyboard.hold(['w', 'end', 'mouse_left', 'mouse_back'])")
    wait_for(stage, "sorted(log)", ["+end", "+mouse_back", "+mouse_left", "+w"])
    stage("log.clear()")


def wait_for_release(stage):
    released = ["-end", "-mouse_back", "-mouse_left", "-w"]
    wait_for(stage, f"sorted(set(log) & set({released}))", released)


def find_watchdog(host):
    """Wine's processes are not children of the one that started them, but inherit its variables."""
    (watchdog,) = (
        process
        for process in psutil.process_iter(["cmdline", "environ"])
        if "mikiri_actors.screen.safety.watchdog" in (process.info["cmdline"] or [])
        and (process.info["environ"] or {}).get("REMOTE_ID") == host.id
    )
    return watchdog


def assert_nothing_was_pressed(stage):
    """The user's own key marks the point by which any other would have arrived."""
    xdotool("key", "z")
    wait_for(stage, "log[-1:] and log[-1].split()[0]", "-z")
    assert stage("[event for event in log if event[0] == '+' and event[1] not in 'fz']") == []


def test_hold_presses_and_releases_only_the_difference(stage, host):
    assert host("[keyboard.hold(keys) for keys in (['w', 'a'], ['w', 'd'])]") == [True, True]
    assert host("sorted(keyboard.held)") == ["d", "w"]
    wait_for(stage, "log", ["+w", "+a", "-a", "+d"])
    host("keyboard.release_all()")
    wait_for(stage, "sorted(log[4:])", ["-d", "-w"])
    assert host("sorted(keyboard.held)") == []


def test_without_focus_nothing_is_pressed_or_kept_held(stage, host):
    assert host("keyboard.hold(['shiftleft'])")
    stage("open_other()")
    wait_for(host, "desktop.has_focus()", False)
    assert host("keyboard.hold(['shiftleft']), sorted(keyboard.held)") == [False, []]
    wait_for(stage, "other.focused and not pygame.key.get_mods() & pygame.KMOD_SHIFT", True)
    stage("log.clear()")
    assert host("keyboard.hold(['w', 'mouse_left'])") is False
    assert_nothing_was_pressed(stage)


def test_a_dry_run_presses_nothing_and_still_hears_the_stop_key(stage, host):
    ready(host, dry_run=True)
    assert host("keyboard.hold(['w', 'mouse_left']), len(keyboard.held)") == [True, 2]
    assert_nothing_was_pressed(stage)
    xdotool("key", "F8")
    wait_for(host, "keyboard.stopped", True)


def test_the_stop_key_releases_with_no_help_from_the_host_and_is_final(stage, host):
    hold_some(stage, host)
    xdotool("key", "F8")
    wait_for_release(stage)
    assert host("keyboard.stopped, keyboard.hold(['w'])") == [True, False]
    assert_nothing_was_pressed(stage)


def test_the_pause_key_releases_and_toggles(stage, host):
    hold_some(stage, host)
    xdotool("key", "F7")
    wait_for_release(stage)
    assert host("keyboard.paused, keyboard.hold(['w'])") == [True, False]
    assert_nothing_was_pressed(stage)
    xdotool("key", "F7")
    wait_for(host, "keyboard.paused", False)
    hold_some(stage, host)


def test_the_takeover_key_releases_for_as_long_as_it_is_held(stage, host):
    hold_some(stage, ready(host, takeover_key="f6"))
    xdotool("keydown", "F6")
    try:
        wait_for_release(stage)
        assert host("keyboard.hold(['w']), keyboard.move(5, 0)") == [False, False]
        assert_nothing_was_pressed(stage)
    finally:
        xdotool("keyup", "F6")
    wait_for(host, "keyboard.taken_over", False)
    wait_for(stage, "log[-1]", "-f6")
    hold_some(stage, host)


def test_a_hang_releases_and_the_host_can_press_again_after_it(stage, host):
    hold_some(stage, host)
    assert host("hang_with_the_gil()") == "hanging"
    wait_for_release(stage)
    host.wake()
    assert host("sorted(keyboard.held)") == []
    hold_some(stage, host)


def test_a_stop_key_pressed_during_a_hang_is_not_lost(stage, host):
    assert host("hang_with_the_gil()") == "hanging"
    xdotool("key", "F8", "b")
    wait_for(stage, "log[-1:]", ["-b"])
    host.wake()
    wait_for(host, "keyboard.stopped", True)


def test_a_killed_host_leaves_no_key_down_and_no_process(stage, doomed_host):
    hold_some(stage, doomed_host)
    watchdog = find_watchdog(doomed_host)
    doomed_host.send("die()")
    wait_for_release(stage)
    wait_until(lambda: has_ended(watchdog))
