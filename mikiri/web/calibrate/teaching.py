"""Learns a number's ink and glyphs from pictures of it, and what the user says that they show."""

import itertools
from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from mikiri.web.calibrate.icon_row import icon_in
from mikiri_actors.screen.hud.conditions import Box, Picture, crop
from mikiri_actors.screen.hud.numbers import ICON, Ink, Number, cut, ink_of, read_number, to_hex
from mikiri_actors.screen.hud.template import LONGEST_SIDE, to_template
from mikiri_core.errors import MikiriError

_HIGHEST_BOX = 64  # pixels. A higher one is scaled down, so that 4K reads as fast.
_SOLID = 0.5  # of ink
_SHADES = 16  # of ink in a stored glyph
_MOST_LOOKS = 8
_LEAST_CONTRAST = 30
_SLANTS = 0, 0.1, 0.2, 0.3, 0.4


def first_lesson(
    picture: Picture, box: Box, text: str, icons: bool, others: Iterable[Number] = ()
) -> Number:
    """`text` is what the box says, or how many icons it holds. `others` may have its font."""
    names, value = _meaning(text, icons)
    for other in (other for other in others if other.is_icons == icons):
        if (
            read_number(
                same := other.model_copy(
                    update={"box": box, "counts": "losses" if icons else "gains"}
                ),
                picture,
            )
            == value
        ):
            return same
    scale = min(1, _HIGHEST_BOX / crop(picture, box).shape[0])
    size = max(1, round(picture.shape[1] * scale)), max(1, round(picture.shape[0] * scale))
    pixels = cut(picture, box, size)
    if icons and (look := icon_in(pixels, value)):
        number = Number(box=box, counts="losses", size=size, glyphs={ICON: (look,)})
        if read_number(number, picture) == value:
            return number
    inks = sorted(set(_likely_inks(pixels)), key=lambda ink: (-ink[1], len(ink[0]), ink))
    # An ink that falls apart into the right count of glyphs is better than one that must be cut.
    for may_cut, (colours, contrast) in itertools.product((False, True), inks):
        if glyphs := _glyphs(ink_of(pixels, colours, contrast), names, may_cut):
            number = Number(
                box=box,
                counts="losses" if icons else "gains",
                colours=colours,
                contrast=contrast,
                size=size,
                glyphs={name: (glyph,) for name, glyph in glyphs},
            )
            if taught := _with_looks(number, glyphs, picture, value):
                return taught
    raise _not_found(names)


def next_lesson(number: Number, picture: Picture, text: str) -> Number:
    names, value = _meaning(text, number.is_icons)
    pixels = cut(picture, number.box, number.size)
    if number.colours:
        glyphs = _glyphs(ink_of(pixels, number.colours, number.contrast), names, may_cut=True)
    else:
        glyphs = [(ICON, look)] if (look := icon_in(pixels, value)) else None
    if not (glyphs and (taught := _with_looks(number, glyphs, picture, value))):
        raise _not_found(names)
    return taught


def _meaning(text: str, icons: bool) -> tuple[list[str], int]:
    text = "".join(text.split())
    digits = "".join(character for character in text if character in "0123456789")
    if not digits or len(text) > 24:
        raise MikiriError("Type the number as it shows, with any leading zeros and commas.")
    if icons and not 0 < int(digits) <= 32:
        raise MikiriError("Use a picture that shows 1 to 32 icons, and type how many.")
    value = -int(digits) if text.startswith("-") else int(digits)
    return ([ICON] * value if icons else list(text)), value


def _not_found(names: list[str]) -> MikiriError:
    return MikiriError(
        f"The box does not seem to hold {len(names)} such marks. Leave labels out of it, and type"
        " all that is in it, with any leading zeros and commas."
    )


def _with_looks(
    number: Number, glyphs: list[tuple[str, str]], picture: Picture, value: int
) -> Number | None:
    """Adds new glyphs, and then other looks of known ones until the picture reads rightly."""
    known = {name: (glyph,) for name, glyph in glyphs} | number.glyphs
    choices = [known]
    for name, glyph in glyphs:
        if any(glyph in looks for other, looks in known.items() if other != name):
            raise MikiriError(f'That "{name}" looks just like another digit. Is there a typo?')
        if glyph not in known[name]:
            known = known | {name: (*known[name], glyph)[-_MOST_LOOKS:]}
            choices.append(known)
    taught = (number.model_copy(update={"glyphs": choice}) for choice in choices)
    return next((each for each in taught if read_number(each, picture) == value), None)


def _likely_inks(pixels: Picture) -> Iterator[tuple[tuple[str, ...], float]]:
    """Colours and their contrast. The ink is what the rim of the box has little of."""
    colours = pixels.reshape(-1, 3).astype(np.float32)
    on_rim = np.ones(pixels.shape[:2], bool)
    on_rim[1:-1, 1:-1] = False
    for count in range(2, min(5, len(colours)) + 1):
        cv2.setRNGSeed(0)
        until = (cv2.TERM_CRITERIA_MAX_ITER, 20, 0)
        _, labels, centres = cv2.kmeans(
            colours, count, np.empty(0), until, 3, cv2.KMEANS_PP_CENTERS
        )
        groups = [labels.ravel() == group for group in range(count)]
        rims = np.array([group[on_rim.ravel()].mean() for group in groups])
        ground = centres[rims.argmax()]
        stands_out = np.linalg.norm(centres - ground, axis=1)
        marked = [group for group in np.argsort(-stands_out) if stands_out[group] > _LEAST_CONTRAST]
        marked = [group for group in marked if groups[group].any()]
        inner = [group for group in marked if rims[group] < groups[group].mean()]
        # One colour, then several. Marks at the window's edge are on the rim too.
        for chosen, not_ground in [
            *(([group], inner) for group in inner),
            (inner, inner),
            (marked, marked),
        ]:
            if chosen:
                inks = np.array([_purest(colours[groups[group]], ground) for group in chosen])
                grounds = np.delete(centres, not_ground, axis=0)
                contrast = np.linalg.norm(inks[:, None] - grounds, axis=2).min()
                yield tuple(map(to_hex, inks)), max(_LEAST_CONTRAST, round(float(contrast)))


def _purest(colours: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A smoothed glyph's edges are mixed with the ground, and its middle is not."""
    apart = np.linalg.norm(colours - ground, axis=1)
    purest: np.ndarray = np.median(colours[apart >= np.median(apart)], axis=0)
    return purest


def _glyphs(ink: Ink, names: list[str], may_cut: bool) -> list[tuple[str, str]] | None:
    """Each name with its template, if the ink is a row of that many marks."""
    marks = _marks(ink, keep_small=not all(name.isalnum() for name in names))
    if may_cut and 0 < len(marks) < len(names):
        marks = _cut_up(marks, len(names))
    if len(marks) != len(names):
        return None
    glyphs, heights = [], []
    for name, mark in zip(names, marks, strict=True):
        left, top, width, height = cv2.boundingRect((mark >= 1 / _SHADES).astype(np.uint8))
        if not 0 < max(width, height) <= LONGEST_SIDE:
            return None
        shades = np.round(mark[top : top + height, left : left + width] * (_SHADES - 1))
        glyphs.append((name, to_template((shades * 255 / (_SHADES - 1)).astype(np.uint8))))
        heights += [height] if name.isdecimal() or name == ICON else []
    return glyphs if min(heights) >= max(3, 0.7 * max(heights)) else None


def _marks(ink: Ink, keep_small: bool) -> list[Ink]:
    """The ink of each mark alone, from left to right. Pieces above each other are one mark."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((ink > _SOLID).astype(np.uint8))
    spans: list[tuple[int, int, list[int]]] = []
    for piece in sorted(range(1, count), key=lambda piece: stats[piece, cv2.CC_STAT_LEFT]):
        left, width = stats[piece, cv2.CC_STAT_LEFT], stats[piece, cv2.CC_STAT_WIDTH]
        if spans and spans[-1][1] - left >= min(width, spans[-1][1] - spans[-1][0]) / 2:
            start, end, pieces = spans.pop()
            spans.append((start, max(end, left + width), [*pieces, piece]))
        else:
            spans.append((left, left + width, [piece]))
    solids = [np.isin(labels, pieces) for _, _, pieces in spans]
    # A comma is low, but where none is expected a low mark is a speck of the scenery.
    least = 0 if keep_small else max(map(_height, solids), default=0) / 2
    return [
        ink * (solid | ((labels == 0) & (cv2.dilate(solid.astype(np.uint8), np.ones((3, 3))) > 0)))
        for solid in solids
        if _height(solid) > least
    ]


def _height(solid: np.ndarray) -> int:
    return int(solid.any(axis=1).sum())


def _cut_up(marks: list[Ink], count: int) -> list[Ink]:
    """Glyphs that touch are taken to be about equally wide."""
    widths = np.array([(mark > _SOLID).any(axis=0).sum() for mark in marks])
    shares = np.ones(len(marks), int)
    while shares.sum() < count:
        shares[np.argmax(widths / shares)] += 1
    parts: list[Ink] = []
    for mark, width, share in zip(marks, widths, shares, strict=True):
        if share > 1 and not 0.4 <= width / share / _height(mark > _SOLID) <= 2:
            return []
        parts += min((_cut(mark, share, slant) for slant in _SLANTS), key=lambda cut: cut[0])[1]
    return parts


def _cut(mark: Ink, count: int, slant: float) -> tuple[float, list[Ink]]:
    """The parts between the emptiest lines of this slant, and how much ink those cross."""
    rows, columns = np.indices(mark.shape)
    across = np.round(columns + slant * rows).astype(int)
    left, right = across[mark > _SOLID].min(), across[mark > _SOLID].max() + 1
    joins = np.minimum(mark, np.roll(mark, 1, axis=1))
    pitch, crossed = (right - left) / count, np.bincount(across.ravel(), joins.ravel())
    lines = np.arange(len(crossed))
    cuts = [
        np.argmin(crossed + np.square(lines - left - pitch * part) * 4 / pitch)
        for part in range(1, count)
    ]
    edges = itertools.pairwise([0, *cuts, len(crossed)])
    return crossed[cuts].sum(), [mark * ((a <= across) & (across < b)) for a, b in edges]
