"""What only Windows needs, under Wine. Wine has no StickyKeys, IME or HDR, so those are faked."""

import subprocess
from textwrap import dedent


def on_windows(python, code):
    done = subprocess.run([python, "-c", dedent(code)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_shortcuts_and_an_input_method_are_turned_off_and_put_back(windows_python):
    on_windows(
        windows_python,
        """
        from mikiri_actors.screen.desktop import win32
        from mikiri_actors.screen.desktop.windows_guard import Guard

        CHINESE, ENGLISH, STICKY, TOGGLE, FILTER = 0x08040804, 0x04090409, 0x3A, 0x34, 0x32
        flags, loaded, layout = {STICKY: 0x1FE, TOGGLE: 0x3E, FILTER: 0x7F}, set(), [CHINESE]

        def parameters(action, size, settings, to_profile):
            assert size == settings[0] and not to_profile
            if action in flags:
                settings[1] = flags[action]
            else:
                flags[action - 1] = settings[1]
            return True

        win32.SystemParametersInfo = parameters
        win32.GetWindowThreadProcessId = lambda window, _: 5
        win32.GetKeyboardLayout = lambda thread: layout[-1]
        win32.GetKeyboardLayoutList = lambda *_: 0
        win32.LoadKeyboardLayout = lambda *_: loaded.add(ENGLISH) or ENGLISH
        win32.UnloadKeyboardLayout = loaded.remove
        win32.PostMessage = lambda window, message, _, wanted: layout.append(wanted)
        guard = Guard()
        guard.keep_in_english(7)
        assert flags == {STICKY: 0x1FA, TOGGLE: 0x3A, FILTER: 0x7F} and layout[-1] == ENGLISH
        guard.close()
        assert flags == {STICKY: 0x1FE, TOGGLE: 0x3E, FILTER: 0x7F}
        assert layout[-1] == CHINESE and not loaded
        """,
    )


def test_hdr_is_told_from_colour_management(windows_python):
    on_windows(
        windows_python,
        """
        from ctypes import sizeof
        from mikiri_actors.screen.desktop import win32, windows_facts

        sizes = win32.DISPLAYCONFIG_PATH_INFO, win32.DISPLAYCONFIG_MODE_INFO
        sizes += (win32.ADVANCED_COLOR_INFO,)
        assert list(map(sizeof, sizes)) == [72, 64, 32] and not windows_facts._shows_hdr()
        win32.QueryDisplayConfig = lambda *_: 0
        for flags, is_hdr in (1, False), (3, True), (7, False):
            win32.DisplayConfigGetDeviceInfo = lambda info: setattr(info._obj, "flags", flags)
            assert windows_facts._shows_hdr() == is_hdr
        """,
    )


def test_a_closed_console_and_a_log_off_wait_until_the_work_is_saved(windows_python):
    said = on_windows(
        windows_python,
        """
        import ctypes, threading, time
        from mikiri_core import windows_session
        from mikiri_core.process import stop_on_signals

        user32 = ctypes.windll.user32

        def log_off():
            while not (window := user32.FindWindowW(None, "mikiri's session")):
                time.sleep(0.01)
            time.sleep(0.2)
            user32.SendMessageW(window, windows_session.WM_ENDSESSION, 1, 0)

        for end in log_off, lambda: windows_session._console_handler(2):
            with stop_on_signals() as stop:
                windows = threading.Thread(target=lambda: (end(), print("ended")))
                windows.start()
                stop.wait()
                time.sleep(0.3)
                print("saved")
            windows.join()
        """,
    )
    assert said == ["saved", "ended"] * 2


def test_a_file_is_replaced_once_its_reader_has_let_go(windows_python, tmp_path):
    on_windows(
        windows_python,
        f"""
        import threading
        from pathlib import Path
        from mikiri_core.process import write_whole

        path = Path("Z:{tmp_path}/progress.json")
        path.write_bytes(b"old")
        threading.Timer(0.3, path.open("rb").close).start()
        write_whole(path, b"new", path.with_suffix(".tmp"))
        """,
    )
    assert (tmp_path / "progress.json").read_bytes() == b"new"
