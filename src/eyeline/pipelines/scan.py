"""`scan`: a head as a coloured mesh, by whichever method suits the input."""

from pathlib import Path
from typing import Unpack

from eyeline.errors import EyelineError, InputError
from eyeline.files import AnyPath, protect
from eyeline.media.ranged import Ranged
from eyeline.media.source import Files
from eyeline.photo import read_photo
from eyeline.pipelines.run import RangedOptions, Run, located
from eyeline.pipelines.scan_photos import scan_lit, scan_photo
from eyeline.pipelines.scan_turn import scan_turn
from eyeline.solids.export import outputs, save
from eyeline.solids.mesh import Solid


def scan(
    source: AnyPath,
    output: AnyPath | None = None,
    *,
    lights: AnyPath | None = None,
    albedo: AnyPath | None = None,
    **options: Unpack[RangedOptions],
) -> Solid:
    """A head's mesh, which is also written to `output` (.glb or .ply), with a preview picture beside it.

    `source` is one photo; or a folder whose photos the table `lights` names; or an RGB-D or stereo recording of a
    turning head, with the options that `track` takes for those. `albedo` is a photo of the same view in even light.
    """
    written = () if output is None else outputs(output)
    if albedo is not None and lights is None:
        raise EyelineError("the albedo is for photos under known lights; give their table too")
    files, run_options = located(source, options)
    if not isinstance(files, Files):
        raise InputError(files.name, "is live; scan a photo or a recording")
    run = Run(files, **run_options)
    given = [*run.settings.files, *(Path(each) for each in (lights, albedo) if each is not None)]
    if lights is not None:
        from eyeline.pipelines.lights import Lights  # this brings pandas

        if not files.is_folder:
            raise InputError(files.name, "with a table of lights, give the folder that holds its photos")
        table = Lights.read(Path(lights), files.root)
        protect([*given, *table.files, table.dark or files.root], written)
        solid = scan_lit(
            table, Path(albedo) if albedo else None, run.settings, options.get("progress", False), run.stop
        )
    elif isinstance(files, Ranged):
        protect(given + files.paths, written)
        solid = scan_turn(source, **options)
    elif files.is_folder:
        raise InputError(files.name, "is a folder without depth maps; give its photos' --lights, or one photo")
    elif photo := read_photo(files.root):
        protect(given + files.paths, written)
        solid = scan_photo(photo, files.name, run.settings)
    else:
        raise InputError(files.name, "is not a photo; a video can be scanned only if it is stereo, with --stereo")
    if output is not None:
        save(solid, output)
    return solid
