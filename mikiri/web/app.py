"""A Flask app that no other web site can read or drive."""

import hashlib
import hmac
import re
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlencode

from flask import Blueprint, Flask, abort, redirect, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from mikiri_core.errors import MikiriError

MAX_REQUEST_BYTES = 1 << 20

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; object-src 'none';"
    " base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def make_app(package: str, max_request_bytes: int = MAX_REQUEST_BYTES) -> Flask:
    """Serves the package's `static/index.html` at /, and the shared files under /shared.

    A failed request is answered with `{"error": "why"}`. A route that changes anything must not
    be a GET.
    """
    app = Flask(package)
    app.config["MAX_CONTENT_LENGTH"] = max_request_bytes
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.register_blueprint(Blueprint("shared", __name__, "static", "/shared"))
    app.add_url_rule("/", "index", lambda: app.send_static_file("index.html"))
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    app.register_error_handler(MikiriError, lambda error: ({"error": str(error)}, 400))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    return app


def _refuse_other_sites() -> None:
    host = request.headers.get("Host", "")
    if not _cannot_be_rebound(host):
        abort(403, "Open this page by its IP address, or as localhost.")
    # A link may lead here. The site that held it gets no handle on the page.
    follows_link = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
    if request.method == "GET" and follows_link:
        return
    site = request.headers.get("Sec-Fetch-Site", "none")
    origin = request.headers.get("Origin", f"http://{host}")
    if site not in ("same-origin", "none") or origin != f"http://{host}":
        abort(403, "Another web site may not use this page.")


def _cannot_be_rebound(host: str) -> bool:
    """Whoever owns a DNS name can point it at this machine, and so share the page's origin."""
    name = re.sub(r":\d+$", "", host).strip("[]").lower()
    with suppress(ValueError):
        ip_address(name)
        return True
    return name == "localhost"


def _add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response


def require_token(app: Flask, token: str) -> str:
    """Returns the query that lets a browser in. It is swapped for a cookie at once."""
    # Cookies ignore ports, so two pages on one machine need two names.
    cookie = "mikiri-" + hashlib.sha256(token.encode()).hexdigest()[:8]

    def is_right(given: str) -> bool:
        return hmac.compare_digest(given.encode(), token.encode())

    @app.before_request
    def admit() -> Response | None:
        if request.path == "/" and is_right(request.args.get("token", "")):
            response = redirect("/")
            response.set_cookie(cookie, token, httponly=True, samesite="Lax")
            return response
        if not is_right(request.cookies.get(cookie, "")):
            abort(403, "Open the whole address that mikiri printed, with its token.")
        return None

    return "?" + urlencode({"token": token})
