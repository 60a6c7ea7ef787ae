"""The page's routes."""

import io
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from pydantic_core import to_json

from mikiri import runs
from mikiri.reports.diagnosis import diagnosis
from mikiri.web import make_app
from mikiri.web.dashboard.clips import Clips
from mikiri.web.dashboard.history import History
from mikiri.web.dashboard.view import View
from mikiri_cluster.run_folder.folder import RunFolder


def dashboard(run: str) -> Flask:
    """Work is done only when the page asks. Games and clips need a folder, and not a URL."""
    app = make_app("mikiri.web.dashboard")
    folder = None if runs.is_url(run) else RunFolder(Path(run))
    history, clips = (History(folder), Clips(folder)) if folder else (None, None)
    view = View(run, folder)
    reading = threading.Lock()
    # However many pages are open, the network and the encoder share one thread.
    worker = ThreadPoolExecutor(1)

    def in_turn(work: Callable[..., Any], *arguments: Any) -> Any:
        return worker.submit(work, *arguments).result()

    @app.get("/api/run")
    def state() -> Response:
        with reading:
            status = runs.status(run)
            games = history and history.summary(status)
            found = history.diagnosis(status) if history else diagnosis(status, None)
            name = folder and folder.path.name
            return _json({"name": name, "status": status, "history": games, **found})

    @app.get("/api/view")
    def seen() -> Response:
        return _json(in_turn(view.next, request.args.get("player"), request.args.get("after")))

    @app.get("/api/clips")
    def captions() -> Response:
        return _json(in_turn(clips.captions) if clips else {})

    @app.get("/clips/<name>.mp4")
    def video(name: str) -> Response:
        data = (clips and in_turn(clips.video, name)) or abort(404, "That clip has been replaced.")
        return send_file(io.BytesIO(data), "video/mp4")

    app.register_error_handler(OSError, lambda error: ({"error": str(error)}, 400))
    return app


def _json(value: object) -> Response:
    # A host may report a NaN, which JSON lacks.
    return Response(to_json(value, inf_nan_mode="null"), mimetype="application/json")
