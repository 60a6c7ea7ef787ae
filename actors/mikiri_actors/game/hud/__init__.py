"""Reads a game's health, stamina and posture bars from one picture of its window."""

from mikiri_actors.game.hud.bar import Bar
from mikiri_actors.game.hud.draw import draw_readings
from mikiri_actors.game.hud.reader import HudReader, Reading

__all__ = ["Bar", "HudReader", "Reading", "draw_readings"]
