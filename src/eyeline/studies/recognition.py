"""Rank-1 identification from one photo a person, under each weighting of the blocks."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from eyeline.arrays import Floats, Pixels
from eyeline.measures.intervals import MIN_PEOPLE, Estimate
from eyeline.studies import blocks
from eyeline.studies.analysis import EVERYONE
from eyeline.studies.descriptors import DESCRIPTORS

MAX_GALLERIES = 10
EMBEDDING = "embedding"
_PROBES_AT_ONCE, _RESAMPLINGS = 256, 2000


def compare(
    people: Sequence[str],
    faces: Sequence[Pixels],
    fixated: Mapping[str, Floats],
    embeddings: Floats | None = None,
    advance: Callable[[], object] = lambda: None,
) -> pd.DataFrame:
    """A row for each recogniser, scheme and group, with its rank-1 rate and its gain over equal weights.

    `fixated` has each group's 49 values. `advance` is called after each gallery.
    """
    labels = pd.factorize(np.array(people))[0]
    cases = [("I", EVERYONE), *((scheme, group) for scheme in list(blocks.SCHEMES)[1:] for group in fixated)]
    weights = np.array([blocks.weights(fixated[group], scheme) for scheme, group in cases])
    rows: list[tuple[object, ...]] = []
    for name, describe in DESCRIPTORS.items():
        features = np.array([describe(face) for face in faces], np.float32)
        rates = rank_1(labels, features, weights, "cityblock", advance)
        for case, each, rate in zip(cases, weights, rates, strict=True):
            gain = Estimate() if case[0] == "I" else bootstrapped(rate - rates[0])
            rows.append((name, *case, np.count_nonzero(each), *bootstrapped(rate), *gain))
    if embeddings is not None:
        rate = rank_1(labels, embeddings[:, None], np.ones((1, 1)), "euclidean")[0]
        rows.append((EMBEDDING, None, None, None, *bootstrapped(rate), *Estimate()))
    figures = [f"{figure}{end}" for figure in ("rank_1", "gain") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["recogniser", "scheme", "group", "blocks", *figures]).astype({"blocks": "Int64"})


def rank_1(
    labels: NDArray[np.intp],
    features: Floats,
    weights: Floats,
    metric: str,
    advance: Callable[[], object] = lambda: None,
) -> Floats:
    """For each row of weights, each person's share of probes that were named rightly.

    Each person's first photo makes a gallery, then each one's second, and so on. All other photos are its probes.
    """
    photos = [np.flatnonzero(labels == person) for person in range(labels.max() + 1)]
    hits, tries = np.zeros((len(photos), len(weights))), np.zeros(len(photos))
    for turn in range(min(max(map(len, photos)), MAX_GALLERIES)):
        chosen = [own[turn % len(own)] for own in photos]
        gallery, others = features[chosen].swapaxes(0, 1).astype(float), np.setdiff1d(range(len(labels)), chosen)
        for probes in np.array_split(others, len(others) // _PROBES_AT_ONCE + 1):
            by_block = [cdist(features[probes, block], known, metric) for block, known in enumerate(gallery)]
            distances = np.tensordot(weights, by_block, 1)
            is_nearest = distances == distances.min(axis=2, keepdims=True)
            # People who tie for nearest share the credit.
            credit = is_nearest[:, np.arange(len(probes)), labels[probes]] / is_nearest.sum(axis=2)
            np.add.at(hits, labels[probes], credit.T)
            np.add.at(tries, labels[probes], 1)
        advance()
    return np.asarray(hits[tries > 0].T / tries[tries > 0])


def bootstrapped(by_person: Floats) -> Estimate:
    """The mean, with a 95% bootstrap interval. One person's results are alike, so it is people who are drawn."""
    if len(by_person) < MIN_PEOPLE or not np.ptp(by_person):  # an interval of no width would claim certainty
        return Estimate(float(by_person.mean()))
    means = np.random.default_rng(0).choice(by_person, (_RESAMPLINGS, len(by_person))).mean(axis=1)
    return Estimate(float(by_person.mean()), *np.quantile(means, [0.025, 0.975]))
