"""Yao, Wang, Shen, Pan, Chong and Ding (2015): sparse selection over six descriptors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

import passerby
from benchmarks.common import cpu_milliseconds, table
from benchmarks.papers.lab import Headline, Lab, folds, with_stage
from passerby.arrays import Array, Floats, Integers, Planes
from passerby.boxes import from_xywh
from passerby.classifiers import GentleBoost, Lesson, MutualCascade, RbfSvm, Scorer
from passerby.detection.pyramid import Pyramid
from passerby.detection.sliding_window.descriptor import Descriptor
from passerby.detection.sliding_window.window import Window
from passerby.features import Feature, Haar, Hog, Lbp, Lss, Sift, Surf
from passerby.reduction import Reducer, Shape, SparseSelection
from passerby.reduction.selection import Selection
from passerby.windows import View, Windows

DESCRIPTORS: dict[str, Feature] = {
    "SIFT": Sift(),
    "SURF": Surf(),
    "Haar": Haar(cell=4, sizes=((3, 4),)),
    "HOG": Hog(bins=4, norm="l1-sqrt"),
    "LBP": Lbp(),
    "LSS": Lss(),
}
"""Each as near to the paper's size as its grid allows."""

SETS = ("inria-test",)
POSITIVES, NEGATIVES = 1200, 2400
FPPW = np.logspace(-3, -1, 9)
WINDOW = Window(width=64, height=128, person_height=100)

Learner = Callable[[Lesson, Array], Scorer]


def adaboost(lesson: Lesson, negatives: Array) -> Scorer:
    return GentleBoost(depth=2, dimension_share=0.2, reject_below=-1e6).fit_once(lesson, negatives, 100)


LEARNERS: dict[str, Learner] = {"AdaBoost": adaboost, "SVM": RbfSvm().fit_once}


class Study:
    """The same windows, described by all six descriptors."""

    def __init__(self, lab: Lab) -> None:
        self.rng = lab.rng
        features = [feature.model_dump() for feature in DESCRIPTORS.values()]
        augment = {"shift": 0.035, "zoom": 0.035, "small_share": 0.15}
        recipe = passerby.load("hog-lss-sparse").recipe
        recipe = with_stage(recipe, features=features, reduction=None, augment=augment)
        self.positives, self.negatives = lab.windows(recipe.stages[0], POSITIVES, NEGATIVES)
        sizes = [len(feature.layout(WINDOW.height, WINDOW.width)) for feature in DESCRIPTORS.values()]
        self.owner = np.repeat(list(DESCRIPTORS), sizes)

    def of(self, *names: str) -> tuple[Array, Array]:
        columns = np.isin(self.owner, names)
        return self.positives[:, columns], self.negatives[:, columns]

    def misses(
        self, names: Sequence[str], parts: int, trials: Sequence[tuple[Learner, SparseSelection | None]]
    ) -> list[Floats]:
        """Each trial's cross-validated miss rates at `FPPW`, in per cent. Selection happens inside a fold."""
        positives, negatives = self.of(*names)
        scores = [([], []) for _ in trials]
        for (train, test), (rest, held) in zip(folds(POSITIVES, parts), folds(NEGATIVES, parts), strict=True):
            weights = next(s for _, s in trials if s).weights(positives[train], negatives[rest], self.rng)
            for (learn, selection), (people, background) in zip(trials, scores, strict=True):
                kept = selection.choose(weights) if selection else slice(None)
                lesson = Lesson(positives[train][:, kept], lambda *_: negatives[:0], self.rng)
                scorer = learn(lesson, negatives[rest][:, kept])
                people.extend(scorer.score(Windows.of(positives[test][:, kept])))
                background.extend(scorer.score(Windows.of(negatives[held][:, kept])))
        return [100 * (np.array(p)[:, None] <= np.quantile(b, 1 - FPPW)).mean(axis=0) for p, b in scores]

    def tenth(self, *names: str) -> SparseSelection:
        return SparseSelection(keep=int(np.isin(self.owner, names).sum()) // 10)


def microseconds(lab: Lab, feature: Feature, kept: Array) -> list[float]:
    """A window's time for all of a feature's dimensions and for the kept ones, from crops already cut."""
    shape = Shape(feature.layout(WINDOW.height, WINDOW.width), feature.groups)
    full, sparse = (
        Descriptor(WINDOW, feature, reducer) for reducer in (Reducer(shape), Selection(shape, kept))
    )
    boxes = from_xywh([(9 * i, 100 + 2 * i, 61.5, 150) for i in range(64)])
    crops = [full.crops(Pyramid(pixels), boxes) for pixels in lab.frames()[:4]]
    return [1000 * ms / len(boxes) for ms in cpu_milliseconds([full.vectors, sparse.vectors], crops)]


def single_descriptors(lab: Lab, study: Study) -> Iterator[list[object]]:
    panels = {}
    for name, feature in DESCRIPTORS.items():
        tenth = study.tenth(name)
        trials = {
            f"{title}, {label}": (learn, selection)
            for title, learn in LEARNERS.items()
            for label, selection in (("full", None), ("sparse", tenth))
        }
        misses = study.misses([name], 10, list(trials.values()))
        panels[name] = {title: (FPPW, miss) for title, miss in zip(trials, misses, strict=True)}
        weights = tenth.weights(*study.of(name), lab.rng)
        times = "{:.0f} / {:.0f}".format(*microseconds(lab, feature, tenth.choose(weights)))
        yield [name, len(weights), len(SparseSelection().choose(weights)), *(m.mean() for m in misses), times]
    lab.plot(
        "sparse-descriptors", panels, xscale="log", xlabel="false positives a window", ylabel="miss rate, %"
    )


def settings_grid(study: Study) -> Iterator[list[object]]:
    for share in (0.3, 0.6, 0.9):
        selections = [SparseSelection(sample_share=share, cut_off=cut) for cut in (0.1, 0.2, 0.4, 0.6)]
        misses = study.misses(["HOG", "LSS"], 3, [(adaboost, selection) for selection in selections])
        weights = selections[0].weights(*study.of("HOG", "LSS"), study.rng)
        yield [
            share,
            *(f"{m.mean():.1f} ({len(s.choose(weights))})" for m, s in zip(misses, selections, strict=True)),
        ]


def mutual_cascade(study: Study) -> list[object]:
    """Trained on two thirds of the windows, and tested on the rest."""
    (positives, negatives), row = study.of("HOG", "LSS"), []
    people, pool = positives[: 2 * POSITIVES // 3], negatives[: 2 * NEGATIVES // 3]
    kept = study.tenth("HOG", "LSS").choose(SparseSelection().weights(people, pool, study.rng))
    for columns in (slice(None), kept):

        def draw(
            count: int, fooling: Scorer | None = None, above: float = 0, own: Array = pool[:, columns]
        ) -> Array:
            return (own if fooling is None else own[fooling.score(Windows.of(own)) > above])[:count]

        cascade = MutualCascade().fit(Lesson(people[:, columns], draw, study.rng))
        hits, alarms = (
            cascade.score(Windows.of(x[2 * len(x) // 3 :, columns])).mean() for x in (positives, negatives)
        )
        row.append(f"{100 * (1 - hits):.1f} % missed at {alarms:.3f} FPPW")
    return row


@dataclass(frozen=True, eq=False)
class _Eager(Descriptor):
    """It computes every dimension at every place."""

    def windows(self, sheet: Planes, starts: Integers, is_lazy: bool = False) -> View:
        return super().windows(sheet, starts)


def headlines(lab: Lab) -> Iterator[Headline]:
    sparse = passerby.load("hog-lss-sparse")
    lamr, own = 100 * lab.test(sparse).lamr, sparse.stages[0].descriptor
    yield Headline("inria-test LAMR", "17 to 18", lamr, lamr <= 18)
    full = replace(
        sparse,
        stages=(
            replace(sparse.stages[0], descriptor=_Eager(own.window, own.feature, own.reducer)),
            *sparse.stages[1:],
        ),
    )
    slow, fast = cpu_milliseconds(
        [partial(each.detect, min_height=100) for each in (full, sparse)], lab.frames()
    )
    yield Headline("speed-up of whole detection", "10 to 15", slow / fast, slow / fast >= 10)


def experiments(lab: Lab) -> None:
    study = Study(lab)
    misses = [f"{title}, {label}" for title in LEARNERS for label in ("full", "a tenth")]
    table(
        ["descriptor", "size", "kept by 0.4", *misses, "µs, full / a tenth"], single_descriptors(lab, study)
    )
    table(["sample share", *(f"cut-off {cut}" for cut in (0.1, 0.2, 0.4, 0.6))], settings_grid(study))

    weights = SparseSelection().weights(study.positives, study.negatives, lab.rng)
    owners = [study.owner[rule.choose(weights)] for rule in (SparseSelection(), study.tenth(*DESCRIPTORS))]
    table(
        ["% of the fused subset", *DESCRIPTORS],
        ([f"{len(o)} kept", *(100 * (o == n).mean() for n in DESCRIPTORS)] for o in owners),
    )

    pairs = {
        "-".join(pair): study.misses(pair, 3, [(adaboost, study.tenth(*pair))])[0].mean()
        for pair in combinations(DESCRIPTORS, 2)
    }
    table(["pair", "miss rate"], sorted(pairs.items(), key=lambda item: item[1]))
    table(["MutualCascade on HOG-LSS, full", "a tenth"], [mutual_cascade(study)])
