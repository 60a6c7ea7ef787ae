"""Reads a game's health, stamina and posture bars from one picture of its window."""

from mikiri_actors.screen.hud.bar import Bar
from mikiri_actors.screen.hud.draw import draw_readings
from mikiri_actors.screen.hud.reader import HudReader, Reading

__all__ = ["Bar", "HudReader", "Reading", "draw_readings"]
