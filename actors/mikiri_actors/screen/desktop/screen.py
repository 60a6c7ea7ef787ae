"""What both desktops share: rectangles and titles."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple, Self

# A hidden taskbar leaves a strip of two pixels, and some programs keep a window of one.
_SLIVER = 2


class Rect(NamedTuple):
    """In the screen's real pixels, with exclusive ends."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def sized(cls, left: int, top: int, width: int, height: int) -> Self:
        return cls(left, top, left + width, top + height)

    @property
    def centre(self) -> tuple[int, int]:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    def at(self, across: float, down: float) -> tuple[int, int]:
        """The pixel at these fractions of the width and the height."""
        x = self.left + round(across * (self.right - self.left - 1))
        return x, self.top + round(down * (self.bottom - self.top - 1))

    def contains(self, x: int, y: int) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def corners(self) -> list[tuple[int, int]]:
        return [(x, y) for x in (self.left, self.right - 1) for y in (self.top, self.bottom - 1)]

    def overlap(self, other: "Rect") -> "Rect | None":
        """The part that is in both, unless it is too thin to hide anything."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        right, bottom = min(self.right, other.right), min(self.bottom, other.bottom)
        return Rect(left, top, right, bottom) if min(right - left, bottom - top) > _SLIVER else None


def title_matches(title: str, pattern: str) -> bool:
    """Only * is special, since real titles hold brackets and question marks."""
    literal = re.sub(r"[?\[]", r"[\g<0>]", pattern.strip().casefold())
    return bool(title.strip()) and fnmatchcase(title.strip().casefold(), literal)


# The parts of a client area that matter, given where that is.
Watched = Callable[[Rect], Iterable[Rect]]


def all_of_it(area: Rect) -> list[Rect]:
    return [area]
