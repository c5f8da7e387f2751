"""Start a scene from a template, and draw one."""

from pathlib import Path

from eyeline.arrays import Pixels
from eyeline.display import plan
from eyeline.errors import EyelineError
from eyeline.files import AnyPath, drafted, protect
from eyeline.media.writer import picture_writer
from eyeline.scene import TEMPLATES, Scene


def new_scene(template: str, output: AnyPath) -> Scene:
    """Copy a template, with its comments."""
    scene = Scene.template(template)
    if Path(output).exists():
        raise EyelineError(f"{output}: already exists, and may hold your measurements; choose another name")
    with drafted(Path(output)) as draft:
        draft.write_bytes(TEMPLATES[template].read_bytes())
    return scene


def draw_scene(scene: Scene | AnyPath, output: AnyPath | None = None) -> Pixels:
    """The scene from three sides, as RGB."""
    inputs, scene = ([], scene) if isinstance(scene, Scene) else ([scene], Scene.load(scene))
    rgb = plan.draw_scene(scene)
    if output:
        protect([*inputs, *(surface.picture for surface in scene.surfaces if surface.picture)], [Path(output)])
        with picture_writer(Path(output)) as write:
            write(rgb)
    return rgb
