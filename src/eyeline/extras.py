"""Heavy and GPL packages are extras. Whoever needs one that is absent learns how to get it."""

from importlib import import_module
from typing import Any

from eyeline.errors import EyelineError


class MissingError(EyelineError):
    def __init__(self, what: str, advice: str) -> None:
        super().__init__(what, advice)
        self.what, self.advice = what, advice

    def __str__(self) -> str:
        return f"{self.what}: {self.advice}"


def absent(package: str, extra: str) -> MissingError:
    advice = f'install the `{extra}` extra: `pip install ".[{extra}]"` in the checkout'
    return MissingError(f"{package} is not installed", advice)


def need(module: str, extra: str) -> Any:
    """Import a module that comes with an extra."""
    try:
        return import_module(module)
    except ImportError as error:
        raise absent(module, extra) from error
