"""The shipped game profiles, and reading any profile."""

from pathlib import Path

from mikiri_actors.screen.profile import Profile
from mikiri_core.config.schema import read_toml, validated
from mikiri_core.errors import MikiriError, did_you_mean

SHIPPED = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}


def find(name_or_path: str) -> Path:
    path = SHIPPED.get(name_or_path.lower(), Path(name_or_path))
    if not path.suffix and not path.is_file():
        raise MikiriError(f'Unknown profile "{name_or_path}".{did_you_mean(name_or_path, SHIPPED)}')
    return path


def text_of(name_or_path: str) -> str:
    return find(name_or_path).read_text("utf-8-sig")


def load(name_or_path: str) -> Profile:
    path = find(name_or_path)
    return validated(Profile, read_toml(path), path)


def load_to_play(name_or_path: str) -> Profile:
    profile = load(name_or_path)
    if not profile.calibrated:
        raise MikiriError(
            f"{find(name_or_path)} needs calibrating before it plays. Fit it to your game with"
            f" `mikiri calibrate {name_or_path}`."
        )
    return profile
