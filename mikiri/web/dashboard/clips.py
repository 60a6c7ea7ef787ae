"""The best and the latest game, which become videos only when someone plays them."""

from collections.abc import Mapping
from contextlib import closing
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mikiri.web.dashboard.pictures import png_url, rgb
from mikiri_cluster.run_folder.folder import RunFolder
from mikiri_core.errors import MikiriError
from mikiri_core.process import patiently
from mikiri_core.recording import Recording

NAMES = ("best", "latest")
# A browser may still be fetching a clip that the run has since replaced.
KEPT = 8
MIN_HEIGHT = 320


class Clip:
    """The frames that the agent saw."""

    def __init__(self, path: Path, points: Mapping[str, float]) -> None:
        self._points = points
        recording = self._recording = Recording.read(path)
        if not (parts := recording.encoded):
            raise MikiriError(f"{path} holds no steps.")
        middle, last = recording._replace(encoded=[parts[len(parts) // 2], parts[-1]]).chunks()
        posters = [png_url(frames[len(frames) // 2]) for frames in middle.images[:1]]
        self.caption = {
            "game": last.episode and last.episode._asdict(),
            "poster": next(iter(posters), None),
        }

    @cached_property
    def video(self) -> bytes | None:
        from mikiri_actors.video import Video  # FFmpeg is loaded only for those who watch.

        spec = self._recording.spec
        if not spec.images:
            return None
        weights = [self._points.get(term, 1.0) for term in spec.reward_terms]
        with TemporaryDirectory() as scratch:
            path = Path(scratch, "clip.mp4")
            with closing(Video(path, spec.tick_s, MIN_HEIGHT)) as video:
                for chunk in self._recording.chunks():
                    steps = zip(chunk.images[0][spec.stack :], chunk.rewards * weights, strict=True)
                    for frame, paid in steps:
                        video.add(rgb(frame), dict(zip(spec.reward_terms, paid, strict=True)))
            return path.read_bytes()


class Film:
    """The whole window, as a host filmed it."""

    def __init__(self, path: Path) -> None:
        self.video, self.caption = patiently(path.read_bytes), {"is_film": True}


class Clips:
    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._kept: dict[str, Clip | Film] = {}

    def captions(self) -> dict[str, dict[str, Any]]:
        found, folder = {}, self._folder
        for name in NAMES:
            if path := next(filter(Path.exists, (folder.film(name), folder.clip(name))), None):
                key = f"{name}-{path.stat().st_mtime_ns}"
                clip = self._kept[key] = (
                    self._kept.pop(key) if key in self._kept else self._read(path)
                )
                found[name] = {**clip.caption, "url": f"/clips/{key}.mp4"}
        self._kept = dict(list(self._kept.items())[-KEPT:])
        return found

    def video(self, key: str) -> bytes | None:
        clip = self._kept.get(key)
        return clip.video if clip else None

    def _read(self, path: Path) -> Clip | Film:
        return Film(path) if path.suffix == ".mp4" else Clip(path, self._folder.launch().points)
