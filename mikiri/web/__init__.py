"""What mikiri's pages share: a guarded Flask app, a stylesheet, and a server."""

from mikiri.web.app import make_app, require_token
from mikiri.web.server import LOOPBACK, serving, wait_for_stop

__all__ = ["LOOPBACK", "make_app", "require_token", "serving", "wait_for_stop"]
