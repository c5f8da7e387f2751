"""The page of `eyeline report`. Each section is there only if the recordings have something to put in it."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from eyeline.looks import MAX_GAP_S, MIN_LOOK_S, MIN_VISIT_S
from eyeline.measures.audience import Audience
from eyeline.measures.recording import Recording
from eyeline.measures.regions import Regions
from eyeline.reports import gaze_maps, gaze_tables, gaze_timelines
from eyeline.reports.maps import Stimulus
from eyeline.reports.page import render, tiles
from eyeline.reports.words import count, duration, percent

# With fewer people in a recording it is a sitting, and to call them passers-by would be odd.
MIN_CROWD = 3


def gaze_page(
    title: str | None,
    recordings: Sequence[Recording],
    regions: Regions,
    audience: Audience,
    contact: pd.DataFrame,
    quality: pd.DataFrame,
    stimulus: Stimulus | None,
) -> str:
    has_many = any(each.has_faces and len(each.people) >= MIN_CROWD for each in recordings)
    is_crowd = has_many and bool(audience.people["attention_s"].notna().any())
    facing = Counter(way for each in recordings for way in each.people.get("facing", ()))
    return render(
        "gaze.html",
        title=title or (recordings[0].name if len(recordings) == 1 else f"{len(recordings)} recordings"),
        recordings=recordings,
        has_people=any(len(each.people) for each in recordings),
        has_gaze=any(each.samples["measured"].any() for each in recordings),
        has_surfaces=any(each.canvases for each in recordings),
        headline=_headline(recordings, regions, audience, quality, is_crowd),
        surfaces=gaze_maps.surfaces(recordings, stimulus),
        regions=gaze_tables.regions(regions),
        audience=gaze_tables.audience(audience) if is_crowd else None,
        facing=gaze_tables.facing(facing) if has_many else None,
        contact=gaze_tables.contact(contact),
        directions=gaze_maps.directions(recordings),
        timeline=gaze_timelines.people(recordings, regions),
        quality=gaze_tables.quality(quality),
        problems=[problem for each in recordings for problem in each.problems],
        rules={"look_s": MIN_LOOK_S, "gap_s": MAX_GAP_S, "visit_s": MIN_VISIT_S},
    )


def _headline(
    recordings: Sequence[Recording], regions: Regions, audience: Audience, quality: pd.DataFrame, is_crowd: bool
) -> Markup:
    samples = pd.concat([each.samples[["measured", "contact"]] for each in recordings])
    photos = sum((each.clips["frames"] == 1).sum() for each in recordings)
    figures = [("Recorded", duration(quality["duration_s"].sum(min_count=1))), ("Photos", count(photos or None))]
    people = count(sum(len(each.people) for each in recordings))
    if is_crowd:
        viewers = audience.people[audience.people["viewer"].fillna(False)].drop_duplicates(
            ["recording", "source", "face_id"]
        )
        figures += [("Passers-by", people), ("Viewers", count(len(viewers)))]
        figures += [("Attention", duration(audience.summary["attention_s"].sum(min_count=1)))]
    else:
        figures += [("Faces" if photos else "People", people), ("Fixations", count(len(regions.fixations) or None))]
        figures += [("Mean fixation", duration(regions.fixations["duration_s"].mean()))]
    if not any(each.canvases for each in recordings):
        figures += [("Eye contact", percent(samples["contact"].mean()))]
    return tiles([*figures, ("Gaze measured", percent(samples["measured"].mean()))])
