"""Fitting the plane of people's heights, and how sure of it the footage allows one to be."""

from collections.abc import Sequence

import numpy as np

from passerby.arrays import Boxes
from passerby.boxes import Detections, heights
from passerby.detection.perspective import MAX_SPARED, Perspective, feet
from passerby.detection.site import Site

MIN_PEOPLE = 3
MOST_GIVEN = 40
"""Given boxes have no ids, so many are one person. They count as no more people than this."""
STANDING = 0.9
"""A still figure this confident stays detectable even where its height does not fit the ground."""
BETWEEN_PEOPLE, WITHIN_TRACK = 0.05, 0.05
"""Deviations, as shares of a height: from one adult to the next, and of one person's boxes."""
POINTS_PER_TRACK = 12
"""Neighbouring frames repeat each other's errors, so a track is worth only so many."""
ROLL, TILT = 0.03, 1.0
"""How much height may be expected to change with a pixel across and with a pixel down."""
EDGE = 2
"""Pixels. A box this near the frame's edge may be cut short."""
MOST_ASPECT = 0.6
"""Width over height. A walker's, seen from the side, is about 0.41."""
MIN_AGREEMENT = 0.85
"""With fewer of the people than this where the plane expects them, there are stairs or several floors."""


class NoPerspectiveError(Exception):
    """Its text says why, for the user."""


def with_heights(
    site: Site, tracks: Sequence[Boxes], given: Boxes, held: Detections, notes: list[str]
) -> Site:
    """The site with its perspective, if these tracks and single boxes are enough for one."""
    try:
        perspective = fit_perspective(
            [*tracks, *given[:: len(given) // MOST_GIVEN + 1, None]], site.size[::-1]
        )
    except NoPerspectiveError as error:
        notes.append(f"People's heights were not learned, so every size is still scanned: {error}.")
        return site
    standing = held.xyxy[held.confidence >= STANDING]
    standing = standing[perspective.log_odds(standing) < 0][:MAX_SPARED]
    spared = tuple(map(tuple, np.column_stack([*feet(standing), heights(standing)]).tolist()))
    return site.model_copy(update={"perspective": perspective.model_copy(update={"spared": spared})})


def fit_perspective(people: Sequence[Boxes], shape: tuple[int, int]) -> Perspective:
    """From the boxes of each person. Bayesian regression, in which one person's boxes share an error."""
    limit = np.array(shape[::-1]) - EDGE
    whole = (own[(own[:, :2] >= EDGE).all(axis=1) & (own[:, 2:] <= limit).all(axis=1)] for own in people)
    points = [own[:: -(-len(own) // POINTS_PER_TRACK)] for own in whole if len(own)]
    if len(points) < MIN_PEOPLE:
        raise NoPerspectiveError(
            f"it takes {MIN_PEOPLE} people who walk in full view, and there were {len(points)}"
        )
    if np.median([np.median((own[:, 2] - own[:, 0]) / heights(own)) for own in points]) > MOST_ASPECT:
        raise NoPerspectiveError("people are seen from above, so a box's height is not theirs")
    trust = [np.ones(len(own)) for own in points]
    for _ in range(8):
        perspective = _fit(points, trust)
        # Cauchy weights, so that children and stray boxes do not tilt the plane.
        errors = (1 - perspective.usual(*feet(own))[0] / heights(own) for own in points)
        trust = [1 / (1 + (error / (3 * WITHIN_TRACK)) ** 2) ** 2 for error in errors]
    agreement = np.mean([perspective.admits(*feet(own), heights(own)).mean() for own in points])
    if agreement < MIN_AGREEMENT:
        raise NoPerspectiveError(f"only {agreement:.0%} of the people fit one level ground")
    return perspective


def _fit(points: Sequence[Boxes], trust: Sequence[np.ndarray]) -> Perspective:
    precision, pull = np.diag([0, ROLL**-2, TILT**-2]), np.zeros(3)
    for own, weight in zip(points, trust, strict=True):
        terms, size = np.column_stack([np.ones(len(own)), *feet(own)]), heights(own)
        noise = (BETWEEN_PEOPLE**2 + WITHIN_TRACK**2 * np.eye(len(own))) * np.median(size) ** 2
        weighed = np.linalg.solve(noise / np.sqrt(np.outer(weight, weight)), terms).T
        precision, pull = precision + weighed @ terms, pull + weighed @ size
    covariance = np.linalg.inv(precision)
    return Perspective(plane=(covariance @ pull).tolist(), doubt=np.linalg.cholesky(covariance).tolist())
