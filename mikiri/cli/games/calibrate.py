import threading
import webbrowser
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mikiri.cli.arguments import natural
from mikiri.profile_file import ProfileFile
from mikiri.web import serving, wait_for_stop
from mikiri.web.calibrate.app import make_page
from mikiri.web.calibrate.images import read_image
from mikiri.web.calibrate.shots import Shots


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "profile",
        metavar="PROFILE",
        nargs="?",
        default="my-game.toml",
        help="a TOML file, new or not (default: my-game.toml), or a shipped profile to correct",
    )
    add("images", metavar="IMAGE", nargs="*", type=Path, help="screenshots to start with")
    add("--port", type=natural, default=0, help="the page's port on 127.0.0.1 (default: any)")
    add("--no-browser", action="store_true", help="only print the page's address")


def run(args: Namespace) -> None:
    file, shots = ProfileFile(args.profile), Shots()
    for path in args.images:
        shots.add(read_image(path))
    with serving(make_page(file, shots), args.port) as url:
        print(f"Open {url}\nSave there writes {file.path}. Ctrl-C ends this.", flush=True)
        if not args.no_browser:
            # Some browsers keep whoever opened them waiting.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        wait_for_stop()
