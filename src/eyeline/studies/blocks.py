"""A face's 7×7 blocks: how much each was looked at, and the weight that it then gets."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from eyeline.arrays import Floats

SIDE = 7
COUNT = SIDE**2
SCHEMES = {"I": "equal", "II": "0 to 3, by quarters", "III": "0, 1, 2 or 4, by bands", "IV": "the most fixated only"}


def block_of(x_share: ArrayLike, y_share: ArrayLike) -> NDArray[np.intp]:
    """Blocks are counted from 0, along each row from the top left.

    >>> block_of([0, 0.99, 0.5], [0, 0, 0.5]).tolist()
    [0, 6, 24]
    """
    column, row = (np.minimum(np.multiply(share, SIDE), SIDE - 1).astype(np.intp) for share in (x_share, y_share))
    return np.asarray(row * SIDE + column)


def tally(fixations: pd.DataFrame) -> pd.DataFrame:
    """A row for each block, from fixations with a `participant`, a `face`, a `block` and a `duration_s`.

    `fixated` is the share of a face's viewers who looked at the block at all, as a mean over the faces.
    """
    blocks = pd.RangeIndex(COUNT, name="block")
    totals = fixations.groupby("block").duration_s.agg(fixations="size", dwell_s="sum").reindex(blocks, fill_value=0)
    viewers = fixations.groupby("face").participant.nunique()
    on_block = fixations.groupby(["face", "block"]).participant.nunique()
    fixated = on_block.div(viewers, level="face").groupby("block").sum() / len(viewers)
    table: pd.DataFrame = totals.assign(
        row=blocks // SIDE,
        column=blocks % SIDE,
        fixation_share=totals.fixations / len(fixations),
        fixated=fixated.reindex(blocks, fill_value=0),
    )
    return table.reset_index()[["block", "row", "column", "fixations", "fixation_share", "dwell_s", "fixated"]]


def weights(fixated: ArrayLike, scheme: str) -> Floats:
    """The paper's weights. Its "100%" is taken as the most fixated block, which few studies' viewers all reach."""
    amounts = np.asarray(fixated, float)
    share = (amounts / amounts.max()).round(9)
    # Blocks that tie share the lowest of their ranks, so one that nobody looked at never gains weight by its place.
    rank = np.searchsorted(np.sort(share), share)
    by_scheme = {
        "I": np.ones(COUNT),
        "II": rank * 4 // COUNT,
        "III": np.select([share >= 0.9, share >= 0.6, share >= 0.1], [4, 2, 1]),
        "IV": share == 1,
    }
    return np.asarray(by_scheme[scheme], float)
