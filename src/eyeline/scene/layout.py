"""The whole scene, and its file."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

import tomli_w
from pydantic import Field, model_validator

from eyeline.documents import check_format
from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath, drafted, printable, read_text
from eyeline.scene.parts import Mount, Part, Surface, refuse_twins

FORMAT, FORMAT_VERSION = "eyeline-scene", 1
MAX_MEGABYTES, MAX_SURFACES = 5, 200
TEMPLATES = {path.stem: path for path in sorted(Path(__file__).with_name("templates").glob("*.toml"))}


class Scene(Part):
    camera: Mount
    surfaces: Annotated[list[Surface], Field(alias="surface", min_length=1, max_length=MAX_SURFACES)]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        refuse_twins([surface.name for surface in self.surfaces], "surfaces")
        return self

    @classmethod
    def template(cls, name: str) -> Self:
        if name not in TEMPLATES:
            raise EyelineError(f"there is no template {name!r}; choose from {', '.join(TEMPLATES)}")
        return cls.load(TEMPLATES[name])

    @classmethod
    def load(cls, path: AnyPath) -> Self:
        try:
            record = tomllib.loads(read_text(path, MAX_MEGABYTES, "scene"))
        except (ValueError, RecursionError) as error:
            raise InputError(printable(path), f"not a scene in TOML: {error}") from error
        record = cls.from_record(record, printable(path)).record()
        for surface in record["surface"]:
            if "picture" in surface:
                surface["picture"] = Path(path).absolute().parent / surface["picture"].replace("\\", "/")
        return cls.from_record(record)

    @classmethod
    def from_record(cls, record: object, source: object = "the scene") -> Self:
        return super().from_record(check_format(record, FORMAT, FORMAT_VERSION, source), source)

    def record(self) -> dict[str, Any]:
        fields = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return {"format": FORMAT, "format_version": FORMAT_VERSION, **fields}

    def save(self, path: AnyPath) -> None:
        record, folder = self.record(), Path(path).absolute().parent
        for surface in record["surface"]:
            if "picture" in surface and Path(surface["picture"]).absolute().drive == folder.drive:
                surface["picture"] = Path(os.path.relpath(surface["picture"], folder)).as_posix()
        with drafted(Path(path)) as draft:
            draft.write_text(tomli_w.dumps(record), "utf-8")

    def surface(self, name: str | None = None) -> Surface:
        """The surface of that name, or the first."""
        for surface in self.surfaces:
            if name in (None, surface.name):
                return surface
        raise EyelineError(f"the scene has no surface {name!r}, only {', '.join(s.name for s in self.surfaces)}")
