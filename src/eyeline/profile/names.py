"""Profiles by name, so that several people and screens keep theirs."""

import re
from pathlib import Path

from eyeline.files import AnyPath, home

NAME = re.compile(r"\w(?:[\w -]{0,58}\w)?")


def profile_folder() -> Path:
    return home() / "profiles"


def profile_path(name: AnyPath) -> Path:
    """A bare name such as `ada-laptop` lies in the user's own folder, unless a file here has that name."""
    if isinstance(name, str) and NAME.fullmatch(name) and not Path(name).is_file():
        return profile_folder() / f"{name}.json"
    return Path(name)


def profile_names() -> list[str]:
    return sorted(path.stem for path in profile_folder().glob("*.json") if NAME.fullmatch(path.stem))
