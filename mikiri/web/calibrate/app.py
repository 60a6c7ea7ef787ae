"""The page's server. The page keeps the draft, and sends it with each question."""

import threading
from typing import Any

from flask import Flask, Response, request

from mikiri.profile_file import Draft, ProfileFile
from mikiri.web import make_app
from mikiri.web.calibrate import fitting, teaching
from mikiri.web.calibrate.images import MAX_IMAGE_BYTES, decode_image
from mikiri.web.calibrate.live_reward import LiveReward
from mikiri.web.calibrate.review import problem_of, review, seeing_part
from mikiri.web.calibrate.shots import Shots, grab, record
from mikiri_actors.screen.desktop import window_titles
from mikiri_actors.screen.desktop.codes import KEYS
from mikiri_actors.screen.desktop.gamepad import PAD_INPUTS
from mikiri_actors.screen.hud import Bar
from mikiri_actors.screen.hud.conditions import Box, encode_png, shrunk
from mikiri_actors.screen.hud.numbers import Number
from mikiri_actors.screen.profile import Profile
from mikiri_actors.screen.route_session import record_route
from mikiri_core.config.schema import Model, Table, validated
from mikiri_core.errors import MikiriError

_THUMBNAIL = 64  # pixels high

Answer = dict[str, Any]


class OfDraft(Table):
    draft: Draft
    shots: list[int] | None = None  # All of them, if none are named.


class OfText(Table):
    text: str


class OfWindow(Table):
    window: str


class OfShots(Table):
    shots: list[int]


class Drag(Table):
    shot: int
    box: Box


class BarDrag(Drag):
    known: Bar | None = None
    centred: bool = False


class Lesson(Drag):
    text: str
    icons: bool = False
    known: Number | None = None
    others: list[Number] = []


def make_page(file: ProfileFile, shots: Shots) -> Flask:
    app = make_app("mikiri.web.calibrate", MAX_IMAGE_BYTES)
    _add_pictures(app, shots)
    _add_marking(app, shots)
    _add_play(app, shots)
    saving = threading.Lock()

    @app.get("/api/start")
    def start() -> Answer:
        return {
            "draft": file.draft,
            "path": str(file.path),
            "keys": KEYS,
            "pad": PAD_INPUTS,
            "shots": [*shots.all()],
        }

    @app.post("/api/review")
    def review_draft() -> Answer:
        asked = _asked(OfDraft)
        pictures = shots.all()
        ids = pictures.keys() & (asked.shots or pictures)
        return review(asked.draft, {id_: pictures[id_] for id_ in ids})

    @app.post("/api/text")
    def as_text() -> Answer:
        return {"text": file.text_of(_asked(OfDraft).draft)}

    @app.post("/api/parse")
    def from_text() -> Answer:
        with saving:
            return {"draft": file.edit(_asked(OfText).text)}

    @app.post("/api/save")
    def save() -> Answer:
        draft = _asked(OfDraft).draft
        if problem := problem_of(draft):
            raise MikiriError(problem)
        with saving:
            backup = file.save(draft)
        return {"backup": backup and backup.name}

    return app


def _add_pictures(app: Flask, shots: Shots) -> None:
    @app.get("/api/windows")
    def windows() -> Answer:
        return {"titles": window_titles()}

    @app.post("/api/upload")
    def upload() -> Answer:
        return {"shots": [shots.add(decode_image(request.data, request.args.get("name", "This")))]}

    @app.post("/api/grab")
    def grab_window() -> Answer:
        return {"shots": [shots.add(grab(_asked(OfWindow).window))]}

    @app.post("/api/record")
    def record_window() -> Answer:
        return {"shots": record(_asked(OfWindow).window, shots)}

    @app.post("/api/remove")
    def remove() -> Answer:
        for id_ in _asked(OfShots).shots:
            shots.remove(id_)
        return {}

    @app.get("/shots/<int:id_>")
    def whole(id_: int) -> Response:
        return Response(encode_png(shots[id_]), mimetype="image/png")

    @app.get("/shots/<int:id_>/small")
    def small(id_: int) -> Response:
        height, width = shots[id_].shape[:2]
        wide = min(max(1, _THUMBNAIL * width // height), 4 * _THUMBNAIL)
        return Response(encode_png(shrunk(shots[id_], wide, _THUMBNAIL)), mimetype="image/png")


def _add_play(app: Flask, shots: Shots) -> None:
    live: LiveReward | None = None

    @app.post("/api/reward")
    def reward() -> Answer:
        nonlocal live
        asked = _asked(OfDraft)
        profile = seeing_part(asked.draft)
        live = (
            live
            if live and live.profile.model_dump() == profile.model_dump()
            else LiveReward(profile)
        )
        return {"steps": [live.see(shots[id_]) for id_ in asked.shots or ()]}

    @app.post("/api/route")
    def route() -> Answer:
        draft = _asked(OfDraft).draft
        if problem := problem_of(draft):
            raise MikiriError(problem)
        return record_route(validated(Profile, draft, "The draft")).model_dump(mode="json")


def _add_marking(app: Flask, shots: Shots) -> None:
    @app.post("/api/bar")
    def bar() -> Answer:
        drag = _asked(BarDrag)
        known = _table(drag.known) if drag.known else None
        return fitting.fit_bar(shots[drag.shot], drag.box, known, drag.centred)

    @app.post("/api/teach")
    def teach() -> Answer:
        lesson = _asked(Lesson)
        picture = shots[lesson.shot]
        if lesson.known:
            return _table(teaching.next_lesson(lesson.known, picture, lesson.text))
        return _table(
            teaching.first_lesson(picture, lesson.box, lesson.text, lesson.icons, lesson.others)
        )

    @app.post("/api/mark")
    def mark() -> Answer:
        drag = _asked(Drag)
        return fitting.mark(shots[drag.shot], drag.box)


def _asked(kind: type[Model]) -> Model:
    return validated(kind, request.get_json(), "The page's request")


def _table(model: Table) -> Answer:
    return model.model_dump(mode="json", exclude_unset=True)
