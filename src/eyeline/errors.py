"""The errors that a user can cause, and mend."""

import warnings


class EyelineError(Exception):
    """Something that the user can put right. The message is one line that says what."""


class InputError(EyelineError):
    """A file, camera or stream that cannot be read."""

    def __init__(self, source: object, cause: str) -> None:
        super().__init__(source, cause)
        self.source, self.cause = str(source), cause

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class InputWarning(UserWarning):
    """A batch went past a bad file, or a file gave only some of its frames."""


def warn(problem: InputError) -> None:
    warnings.warn(str(problem), InputWarning, stacklevel=2)
