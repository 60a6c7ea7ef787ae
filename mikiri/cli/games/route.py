from argparse import ArgumentParser, Namespace
from contextlib import suppress

from mikiri import profiles
from mikiri.cli.arguments import PROFILE_HELP
from mikiri.profile_file import ProfileFile
from mikiri_actors.screen.route_session import record_route, try_route
from mikiri_core.errors import MikiriError, Stopped, did_you_mean


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("profile", metavar="PROFILE", help=PROFILE_HELP)
    add("name", metavar="NAME", help="the route's name in the profile")
    add("--try", dest="follow", action="store_true", help="follow it once, from where you stand")


def run(args: Namespace) -> None:
    profile = profiles.load(args.profile)
    start, stop = profile.pause_key.upper(), profile.stop_key.upper()
    if args.follow:
        if args.name not in profile.routes:
            hint = did_you_mean(args.name, profile.routes)
            raise MikiriError(f'The profile has no route "{args.name}".{hint}')
        print(f"Click the game. {stop} stops.", flush=True)
        with suppress(Stopped):
            if lost := try_route(profile, profile.routes[args.name]):
                raise MikiriError(f"The route failed, since {lost}.")
            print("It arrived.")
        return

    file = ProfileFile(args.profile)
    # A bad name must not cost the user their walk.
    file.check_route_name(args.name)
    print(f"Stand where the reset leaves you. Press {start}, go, and press {stop}.", flush=True)
    route = record_route(profile)
    routes = file.draft.get("routes", {}) | {args.name: route.model_dump(mode="json")}
    backup = file.save(file.draft | {"routes": routes})
    print(f"{route.lasts_s:.0f} s are saved in {file.path}.", end=" ")
    print(f"The old file is {backup}." if backup else "")
    print(f'Try it with --try, and then add {{ route = "{args.name}" }} to an ending\'s reset.')
