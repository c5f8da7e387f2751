"""A mesh's files: GLB or PLY, and a preview picture."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from eyeline.arrays import Pixels
from eyeline.errors import EyelineError
from eyeline.extras import need
from eyeline.files import AnyPath, drafted
from eyeline.geometry.angles import rotation
from eyeline.solids.light import encoded, linear
from eyeline.solids.mesh import Solid
from eyeline.solids.raster import rasterise

PREVIEW_YAWS_DEG, PREVIEW_SIDE_PX = (-55, 0, 55), 400
# glTF has y up, and a model's front toward +z. This is a half turn, so the winding holds.
_FILE_FROM_HEAD = np.array([1, -1, -1])
_LAMP = np.array([-0.36, -0.48, -0.8])


def outputs(path: AnyPath) -> tuple[Path, Path]:
    """The mesh's file and its preview's, which `save` would write. It refuses now what `save` would refuse later."""
    if (path := Path(path)).suffix.lower() not in (".glb", ".ply"):
        raise EyelineError(f"{path}: give the mesh a name that ends in .glb or .ply")
    with ThreadPoolExecutor(1) as pool:  # on the main thread, its imports would swallow a Ctrl-C
        pool.submit(need, "trimesh", "scan").result()
    return path, path.with_name(path.name + ".png")


def save(solid: Solid, path: AnyPath) -> Path:
    """Write the mesh in metres, upright and facing +z. Gives the name of the preview beside it."""
    (path, preview_path), solid = outputs(path), solid.outward()
    mesh = need("trimesh", "scan").Trimesh(
        solid.points_m * _FILE_FROM_HEAD, solid.triangles, vertex_normals=solid.normals * _FILE_FROM_HEAD, process=False
    )
    if path.suffix.lower() == ".ply":
        mesh.visual.vertex_colors = solid.colours
        data = mesh.export(file_type="ply")
    else:
        # glTF's vertex colours are linear, and in trimesh's bytes the dark ones would band.
        mesh.vertex_attributes["_LIGHT"] = linear(solid.colours)
        data = mesh.export(file_type="glb", include_normals=True, tree_postprocessor=_paint)
    with drafted(preview_path) as preview_draft, drafted(path) as draft:
        draft.write_bytes(data)
        Image.fromarray(preview(solid)).save(preview_draft, "PNG", compress_level=3)
    return preview_path


def _paint(tree: dict[str, Any]) -> None:
    (primitive,) = tree["meshes"][0]["primitives"]
    primitive["attributes"]["COLOR_0"] = primitive["attributes"].pop("_LIGHT")
    primitive["material"] = 0  # the default one is metal
    tree["materials"] = [{"pbrMetallicRoughness": {"metallicFactor": 0, "roughnessFactor": 0.8}, "doubleSided": True}]


def preview(solid: Solid) -> Pixels:
    """Three sides in colour, above the same in plain clay, where colour cannot stand in for shape."""
    turns = [rotation(yaw_deg, 0, 0) for yaw_deg in PREVIEW_YAWS_DEG]
    views_m = [solid.points_m @ turn.T for turn in turns]
    px_per_m = 0.92 * PREVIEW_SIDE_PX / max(np.ptp(view_m[:, :2], axis=0).max() for view_m in views_m)
    normals, colours, columns = solid.normals, linear(solid.colours), []
    for turn, view_m in zip(turns, views_m, strict=True):
        points_px = (view_m - (view_m.min(axis=0) + view_m.max(axis=0)) / 2)[:, :2] * px_per_m + PREVIEW_SIDE_PX / 2
        raster = rasterise(points_px, view_m[:, 2], solid.triangles, (PREVIEW_SIDE_PX,) * 2)
        lit = np.maximum(normals @ turn.T @ _LAMP, 0)[:, None]
        looks = colours * (0.6 + 0.45 * lit), (0.03 + 0.6 * lit**2).repeat(3, axis=1)
        columns.append(np.vstack([encoded(raster.of(look, 0.015)) for look in looks]))
    return np.hstack(columns)
