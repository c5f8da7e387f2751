"""Photometric stereo: a face's relief from photos under lamps whose directions are known."""

import numpy as np

from eyeline.arrays import Floats
from eyeline.shading.integrate import Evidence, integrate, weighed
from eyeline.shading.relief import Relief

# Shading is the cosine of the light's angle to the normal. These are in its units.
NOISE_SD, SHINE_SD, SHADOW = 0.02, 0.3, 0.15
SHINE_POWER = 16
CLIPPED = 0.98
REACH_MM, WIDE_SPREAD = 150.0, 0.4  # with the albedo known, or with lamps whose directions spread this far
# Only gross outliers are let go at first, while the normals are still the fitted face's.
TOLERANCES = (8.0, 5.0, 3.0, 2.0, 2.0, 2.0)


def under_lamps(
    face: Relief, photos: Floats, lamps: Floats, albedo: Floats | None = None, dark: Floats | None = None
) -> tuple[Relief, Floats]:
    """The relief and its albedo, from N×K×3 linear colours, and K vectors toward lamps, as long as they are strong.

    A known `albedo` is N×3, on any scale. `dark` is N×1×3: the photo with every lamp off.
    """
    usable = (photos.max(axis=2) < CLIPPED) + 1e-6
    if dark is not None:
        photos = np.maximum(photos - dark, 0)
    strengths = np.linalg.norm(lamps, axis=1)
    toward, greys = lamps / strengths[:, None], photos.mean(axis=2) / strengths
    to_lens = -face.rays.mean(axis=0)
    halfway = toward + to_lens / np.linalg.norm(to_lens)
    halfway /= np.linalg.norm(halfway, axis=1, keepdims=True) + 1e-9

    lit = np.maximum(face.normals @ toward.T, 0)
    tone = (greys * greys).sum(axis=1) / ((greys * lit).sum(axis=1) + 1e-9)
    usual = np.median(tone) + 1e-6
    if albedo is None:
        tone = tone.clip(0.01 * usual, 3 * usual)
    else:
        known = albedo.mean(axis=1) + 1e-4
        tone = known * (np.median(tone / known) + 1e-6)

    evidence = Evidence(face.slopes, np.empty(0))
    for tolerance in TOLERANCES:
        normals, turns = face.normals_at(evidence.slopes)
        lit, seen = normals @ toward.T, greys / tone[:, None]
        shine = SHINE_SD * np.maximum(normals @ halfway.T, 0) ** SHINE_POWER
        # Dark features are noisier, and shine counts for more on them.
        variances = (NOISE_SD**2 + shine**2) * np.maximum(usual / tone, 1)[:, None] ** 2
        weights = usable / (variances + ((seen - lit) / tolerance) ** 2) * (seen / SHADOW - 0.5).clip(1e-3, 1)
        changes = turns @ toward.T
        if albedo is None:
            # Whatever a change of albedo could explain says nothing about the slopes.
            shares = weights * lit / ((weights * lit * lit).sum(axis=1, keepdims=True) + 1e-9)
            gain = (shares * seen).sum(axis=1, keepdims=True).clip(0.5, 2)
            tone, seen = tone * gain[:, 0], seen / gain
            changes -= np.einsum("nsk,nk->ns", changes, shares)[..., None] * lit[:, None]
        weighted = changes * weights[:, None]
        information, pull = weighted @ changes.swapaxes(1, 2), np.einsum("nsk,nk->ns", weighted, seen - lit)
        evidence = weighed(face, evidence.slopes, information, pull)
    if albedo is not None:
        return integrate(face, evidence, REACH_MM), albedo
    hue = np.einsum("nk,nkc->nc", weights, photos) + 1e-9
    # Under lamps that are close together, a small error in their strengths passes for a large tilt.
    trust = min(float(np.linalg.norm(toward.std(axis=0))) / WIDE_SPREAD, 1) ** 1.5
    return integrate(face, evidence, REACH_MM * trust), hue * (tone / hue.mean(axis=1))[:, None]


def mirrored(face: Relief, photos: Floats, lamps: Floats) -> str | None:
    """The axes along which the lamps would explain the photos far better if reversed. Signs are easily mistaken."""

    def pattern(greys: Floats) -> Floats:
        """Without each lamp's strength, and each pixel's albedo."""
        logs = np.log(greys / (greys.mean(axis=0) + 1e-9) + 0.3)
        logs -= logs.mean(axis=0)
        logs -= logs.mean(axis=1, keepdims=True) * (len(lamps) > 1)
        return np.asarray(logs / (np.linalg.norm(logs) + 1e-9))

    seen = pattern(photos.mean(axis=2))
    signs = {None: (1, 1, 1), "left and right": (-1, 1, 1), "up and down": (1, -1, 1), "both axes": (-1, -1, 1)}
    scores = {
        axes: float(np.vdot(seen, pattern(np.maximum(face.normals @ (lamps * s).T, 0)))) for axes, s in signs.items()
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > max(scores[None], 0) + 0.2 else None
