"""Each person's eye contact with the lens."""

import pandas as pd

from eyeline.measures.audience import looks_of
from eyeline.measures.recording import Recording


def eye_contact(recording: Recording) -> pd.DataFrame:
    """A row a person. The share is of the frames in which their eyes were read."""
    samples, people = recording.samples, recording.people
    looks = looks_of(recording, samples["contact"] == 1).groupby("person")["duration_s"]
    table = people[["present_s"]].assign(
        contact_share=samples.groupby("person")["contact"].mean(),
        looks=looks.size().reindex(people.index, fill_value=0).mask(people["present_s"].isna()),
        longest_look_s=looks.max().reindex(people.index),
    )
    return recording.named(table.reset_index())
