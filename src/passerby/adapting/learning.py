"""What is learned from footage that has been watched: heights, and a network or a linear correction."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from passerby.adapting import lessons
from passerby.adapting.examples import gather
from passerby.adapting.footage import Footage
from passerby.adapting.heights import with_heights
from passerby.adapting.statics import Empty
from passerby.adapting.stills import Example, Still
from passerby.adapting.teaching import LEAST_PEOPLE, Proof, prove, split, teach
from passerby.adapting.tuning import fit_tuning
from passerby.arguments import spread
from passerby.arrays import Pixels
from passerby.boxes import Detections, as_boxes
from passerby.detection.adaptable import Adaptable
from passerby.detection.convnet.detector import NetworkDetector
from passerby.detection.detector import Detector
from passerby.detection.fixtures import Fixtures
from passerby.detection.pyramid import Pyramid
from passerby.detection.site import Site, Teaching
from passerby.detection.trained import TrainedDetector
from passerby.threads import ordered_map
from passerby.training.corpus import Report

PUPIL_SURE = 0.9
MIN_TRACKS, MIN_GIVEN, MIN_BACKGROUND = 4, 20, 50
"""The tuning needs that many tracks or given boxes, and that many windows of background."""


@dataclass(frozen=True, eq=False)
class Adaptation:
    """An adapted model, and all that it learned from."""

    detector: Adaptable
    background: Pixels
    held_back: Detections
    """Still figures that may be people. Nothing was learned from them."""
    people: Sequence[Example] = ()
    negatives: Sequence[Example] = ()
    fixtures: Sequence[Example] = ()
    notes: list[str] = field(default_factory=list)
    """What was not learned or not used, and why."""
    proof: Proof | None = None
    """How a fine-tuned network did on held-out footage, whether or not it was kept."""
    milliseconds: tuple[float, float] = 0, 0
    """What a gated frame of the last excerpt took, with the unadapted model and with this one."""

    def summary(self) -> list[str]:
        """The notes, and what was measured."""
        teaching = self.detector.site.teaching if self.detector.site else None
        taught = [f"Taught on {teaching.frames:,} frames; {teaching}."] if teaching else []
        speed = "A gated frame of this footage took {:.1f} ms before, and takes {:.1f} ms now."
        return [*self.notes, *taught, speed.format(*self.milliseconds)]


@dataclass(frozen=True, eq=False)
class Learner:
    base: Adaptable
    footage: Footage
    given: Sequence[Still]
    median: Pyramid
    held: Detections
    bounds: tuple[float, float]
    threads: int | None
    report: Report
    notes: list[str]

    def site(self, site: Site) -> Site:
        boxes, walkers = (
            np.vstack([as_boxes(), *(still.people for still in self.given)]),
            self.footage.walkers,
        )
        facts = {"seconds": round(self.footage.seconds, 1), "tracks": len(walkers), "given_boxes": len(boxes)}
        site = with_heights(
            site.model_copy(update=facts), [own.boxes for own in walkers], boxes, self.held, self.notes
        )
        return site.model_copy(update=self.base.site_settings(True)) if site.perspective else site

    def fine_tuned(
        self, site: Site, teacher: Detector | None, empties: Sequence[Empty], known: Fixtures
    ) -> Adaptation | None:
        """With the old weights, if the new ones are no better. None if there is too little to learn from."""
        base, low = self.base, self.bounds[0]
        assert isinstance(base, NetworkDetector)
        pupil = base.adapted(site.model_copy(update={"perspective": None}), None, known)

        def lesson(still: Still) -> Still:
            if teacher and still not in self.given:
                return lessons.sparing_the_moving(still, pupil, self.median, self.bounds, PUPIL_SURE)
            return lessons.only_background_as_negatives(
                lessons.with_doubts(still, self.held.xyxy), self.median, low
            )

        (first, last), (labelled, checked) = split(self.footage.stills), split(self.given)
        taught = list(ordered_map(lesson, [*first, *labelled], self.threads))
        if (count := sum(len(still.people) for still in taught)) < LEAST_PEOPLE:
            self.notes.append(
                f"The network was not fine-tuned: it takes {LEAST_PEOPLE} boxes of people, "
                f"and there were {count}."
            )
            return None
        weights = teach(base, [*taught, *lessons.of_empties(empties)], self.threads, self.report)
        self.report("Testing on the held-out footage", 0, 1)
        model = replace(base.adapted(site, None, known), taught=weights)
        tested = list(ordered_map(lesson, [*last, *checked], self.threads))
        proof = prove((pupil.unadapted, model), tested, self.bounds, self.threads)
        record = Teaching(
            teacher=teacher.description[:200] if teacher else None,
            frames=len(taught),
            before=proof.before,
            after=proof.after,
        )
        if proof.after <= proof.before:
            self.notes.append(
                f"Fine-tuning made the network no better, so it keeps its old weights ({record})."
            )
            return replace(self._result(base.adapted(site)), proof=proof)
        model = replace(model, site=site.model_copy(update={"teaching": record}))
        people = [Example(still.pixels, still.where, box) for still in taught for box in still.people]
        return replace(self._result(model), people=people, proof=proof)

    def tuned(self, site: Site) -> Adaptation:
        """With a linear correction, if the model is of our own and there is enough to learn one from."""
        base = self.base
        if not isinstance(base, TrainedDetector):
            return self._result(base.adapted(site))
        self.report("Learning people and background", 0, 1)
        stills = spread(self.footage.stills, 160)
        training = gather(
            base.adapted(site),
            stills,
            self.given,
            self.median.pixels,
            self.held.xyxy,
            self.bounds,
            self.threads,
        )
        people, negatives = training.shown
        if not people or (site.tracks < MIN_TRACKS and site.given_boxes < MIN_GIVEN):
            reason = f"it takes {MIN_TRACKS} steady, moving tracks, and there were {site.tracks}"
        elif len(negatives) < MIN_BACKGROUND:
            reason = "too little of the background is free of figures that may be people"
        else:
            model = base.adapted(site, fit_tuning(base, *training.examples))
            return replace(self._result(model), people=people, negatives=negatives)
        self.notes.append(f"The look of people and background was not learned: {reason}.")
        return self._result(base.adapted(site))

    def _result(self, model: Adaptable) -> Adaptation:
        return Adaptation(model, self.median.pixels, self.held, notes=self.notes)
