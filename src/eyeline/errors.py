"""The errors that a user can cause, and mend."""

import re
import warnings


class EyelineError(Exception):
    """Something that the user can put right. The message is one line that says what."""


class InputError(EyelineError):
    """A file, camera or stream that cannot be read."""

    def __init__(self, source: object, cause: str) -> None:
        super().__init__(source, cause)
        # A cause may quote a damaged file, whose words can be of any length.
        self.source, self.cause = str(source), re.sub(r"(\S{200})\S+", r"\1…", cause)

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class InputWarning(UserWarning):
    """A batch went past a bad file, or a file gave only some of its frames."""


def warn(problem: InputError) -> None:
    warnings.warn(str(problem), InputWarning, stacklevel=2)
