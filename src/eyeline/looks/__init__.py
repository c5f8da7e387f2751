"""Turn what each frame shows into events: looks at the lens, views, visits, passers-by and a camera's health."""

from eyeline.looks.events import Event, Health, Heat, Passer, Visit
from eyeline.looks.lens import MAX_GAP_S, MIN_LOOK_S, Focus, Looks, Views
from eyeline.looks.tracks import MIN_VISIT_S, Tracks
from eyeline.looks.vitals import Vitals

__all__ = [
    "MAX_GAP_S",
    "MIN_LOOK_S",
    "MIN_VISIT_S",
    "Event",
    "Focus",
    "Health",
    "Heat",
    "Looks",
    "Passer",
    "Tracks",
    "Views",
    "Visit",
    "Vitals",
]
