"""The base of every record that is stored or typed: checked when built, with errors that name the field."""

import difflib
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from eyeline.errors import InputError

# Past any time or length that we store, and short of an overflow in sums of them.
Number = Annotated[float, Field(ge=-1e12, le=1e12)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, validate_by_name=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_fields(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = dict(cls.respelt(str(key), value) for key, value in values.items())
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values.keys() - {*known, *cls.model_fields}:
            near = difflib.get_close_matches(key, known, 1)
            raise ValueError(
                f"has no field `{key}`; " + (f"did you mean `{near[0]}`?" if near else f"it has {', '.join(known)}")
            )
        return values

    @classmethod
    def respelt(cls, key: str, value: Any) -> tuple[str, Any]:
        """A field as a person typed it, in our spelling."""
        return key.strip().lower().replace("-", "_").replace(" ", "_"), value

    @classmethod
    def from_record(cls, record: object, source: object = "the record") -> Self:
        try:
            return cls.model_validate(record)
        except ValidationError as error:
            first = error.errors()[0]
            place = ", ".join(_places(first["loc"]))
            cause = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
            if first["type"] == "missing":
                cause = "is missing"
            raise InputError(source, f"{place}: {cause}" if place else cause) from error

    def record(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


def _places(location: tuple[int | str, ...]) -> list[str]:
    """Pydantic's path to a field, counted from 1.

    >>> _places(("surface", 1, "size_m", 0))
    ['`surface` 2', '`size_m` 1']
    """
    places: list[str] = []
    for step in location:
        if isinstance(step, int):
            places[-1] += f" {step + 1}"
        else:
            places.append(f"`{step}`")
    return places


def check_format(record: object, format: str, version: int, source: object) -> dict[str, Any]:
    """A record without its format's name and version. A file that a person typed may leave them out."""
    what = format.removeprefix("eyeline-")
    if not isinstance(record, dict):
        raise InputError(source, f"not a {what}")
    fields = dict(Record.respelt(key, value) for key, value in record.items())
    if str(fields.pop("format", format)).lower() != format:
        raise InputError(source, f"not a {what}: its `format` should be {format!r}")
    if str(found := fields.pop("format_version", 1)).removesuffix(".0") not in map(str, range(1, version + 1)):
        raise InputError(source, f"its `format_version` is {found!r}; upgrade eyeline to read it")
    return fields
