from argparse import ArgumentParser, Namespace

from mikiri import profiles
from mikiri.cli.arguments import PROFILE_HELP
from mikiri_actors.screen.safety import commands
from mikiri_core.errors import MikiriError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("profile", metavar="PROFILE", help=PROFILE_HELP)


def run(args: Namespace) -> None:
    wanted = profiles.load(args.profile).commands
    for command in (each for each in wanted if not commands.is_approved(each)):
        # `repr` shows what a terminal would hide or act on.
        words = "\n".join(f"  {word!r}" for word in commands.resolved(command))
        print(f"A reset would run this, unattended and with all your rights:\n{words}")
        try:
            answer = input("Allow it on this machine? [y/N] ")
        except EOFError:
            answer = ""
        if answer.strip().lower() not in ("y", "yes"):
            raise MikiriError("It is not approved, so the profile will not play.")
        commands.approve(command)
    print("All of its commands are approved." if wanted else "It runs no command.")
