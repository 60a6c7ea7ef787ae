"""A web page that shows a live or finished run. It only reads."""

from mikiri.web.dashboard.app import dashboard

__all__ = ["dashboard"]
