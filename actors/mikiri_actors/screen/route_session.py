"""A route at the desktop, with no fight around it: recording one, and trying one."""

import time
from contextlib import closing
from typing import cast

from mikiri_actors.screen.clock import Clock, now
from mikiri_actors.screen.controller.route import LONGEST_ROUTE_S, Route
from mikiri_actors.screen.desktop import WindowState, open_desktop
from mikiri_actors.screen.desktop.interface import trouble
from mikiri_actors.screen.episode.routes import RouteRecorder, follow
from mikiri_actors.screen.hud.conditions import Capture
from mikiri_actors.screen.profile import Profile
from mikiri_actors.screen.safety.keyboard import Keyboard, one_player
from mikiri_actors.screen.safety.scheduler import InputScheduler
from mikiri_core.errors import MikiriError, Stopped

_LISTEN_S = 0.002
_SHORTEST_S = 0.5


def record_route(profile: Profile) -> Route:
    """From the pause key to the stop key."""
    recorder, clock = RouteRecorder(profile.view, profile.hotkeys.values()), Clock(0.1)
    with (
        closing(open_desktop(profile.window)) as desktop,
        Keyboard(desktop, **profile.hotkeys, dry_run=True) as keyboard,
    ):
        asked_at = now()
        while not (keyboard.paused or keyboard.stopped):
            if now() > asked_at + LONGEST_ROUTE_S:
                raise MikiriError("Nothing was recorded.")
            desktop.heard()
            time.sleep(_LISTEN_S)
        began_at = now()

        def listen() -> float:
            recorder.hear(desktop.heard(), now() - began_at)
            return _LISTEN_S

        def look() -> None:
            at_s, state = min(now() - began_at, LONGEST_ROUTE_S), desktop.look(profile.watched)
            if state != WindowState.READY or (picture := desktop.grab(listen)) is None:
                raise MikiriError(f"The route was not kept: {trouble(desktop, state)}.")
            recorder.see(picture, at_s)

        while not keyboard.stopped and now() - began_at < LONGEST_ROUTE_S:
            time.sleep(listen())
            if clock.take(now()):
                look()
        if now() - began_at < _SHORTEST_S:
            raise MikiriError("Nothing was recorded.")
        look()
    return recorder.route()


def try_route(profile: Profile, route: Route) -> str | None:
    """Why it failed, if it did. The stop key raises Stopped."""
    with (
        one_player(),
        closing(open_desktop(profile.window)) as desktop,
        Keyboard(desktop, **profile.hotkeys, dry_run=False) as keyboard,
    ):
        inputs, clock = InputScheduler(keyboard, profile.tick_s), Clock(profile.tick_s)
        following = follow(route, profile.tick_s, inputs)
        next(following)
        while not keyboard.stopped:
            time.sleep(max(0, min(inputs.meanwhile(), (clock.next_at or 0) - now())))
            if not clock.take(now()):
                continue
            can_play = desktop.look(profile.watched) == WindowState.READY and not keyboard.paused
            if not can_play or (picture := desktop.grab(inputs.meanwhile)) is None:
                inputs.let_go()
                continue
            try:
                following.send(Capture(picture, {}))
            except StopIteration as end:
                return cast(str | None, end.value)
    raise Stopped("The stop key was pressed.")
