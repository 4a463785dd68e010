"""Heights and fixtures without fine-tuning: learned on the first half of a video, measured on the second."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import passerby
from benchmarks.common import MIN_HEIGHTS, cpu_milliseconds, options, table
from passerby.adapting.statics import Empty
from passerby.arrays import Array, Pixels
from passerby.boxes import iou
from passerby.evaluation import curve
from passerby.labels import Sample, load_dataset, read_pixels
from passerby.media.sources import LoadFrame, Source
from passerby.media.video import Frame, read_video
from passerby.threads import ordered_map


@dataclass(frozen=True, eq=False)
class Decoded(Source):
    own: Sequence[Frame]

    def _stored_frames(self) -> Iterator[LoadFrame]:
        return (partial(Frame, frame.pixels, frame.index, frame.time) for frame in self.own)

    def length(self) -> int:
        return len(self.own)


@dataclass
class Part:
    name: str
    samples: Sequence[Sample]
    frames: Sequence[Pixels]
    min_height: float

    def detect(self, detector: passerby.Detector) -> list[passerby.Detections]:
        return list(ordered_map(partial(detector.detect, min_height=self.min_height), self.frames))


def halves(shared: Path, name: str) -> tuple[list[Frame], Part]:
    samples = load_dataset(shared / "data" / name).samples
    frames, half = list(read_video(samples[0].path)), (len(samples) + 1) // 2
    rest = [frame.pixels for frame in frames[half:]]
    return frames[:half], Part(f"{name}, second half", samples[half:], rest, MIN_HEIGHTS[name])


def adapted(frames: Sequence[Frame], min_height: float, empty: Sequence[Empty] = ()) -> passerby.Detector:
    source = Decoded(Path("first half"), Path("first half"), frames)
    return passerby.adapt(passerby.load(), [source], frames=0, min_height=min_height, empty=empty).detector


def compare(part: Part, models: Sequence[passerby.Detector]) -> list[object]:
    curves = [curve(part.samples, part.detect(model)) for model in models]
    points = [each.at(0.5) for each in curves]
    misses = [each.people - point.hits for each, point in zip(curves, points, strict=True)]
    errors = [missed + point.false_alarms for missed, point in zip(misses, points, strict=True)]
    speeds = []
    for height in (part.min_height, None):
        works = [partial(model.detect, min_height=height) for model in models]
        before, after = cpu_milliseconds(works, part.frames[:: len(part.frames) // 80])
        speeds.append(f"{before:.1f} to {after:.1f} ms, {before / after:.2f}x")
    return [
        part.name,
        " to ".join(f"{100 * point.f1:.1f}" for point in points),
        " to ".join(f"{missed} + {point.false_alarms}" for missed, point in zip(misses, points, strict=True)),
        f"{errors[1] / errors[0] - 1:+.0%}",
        *speeds,
    ]


class Poster:
    """A picture of a person from another data set, standing in a scene behind whoever walks by."""

    def __init__(self, shared: Path, feet: tuple[int, int], height: int) -> None:
        sample = next(s for s in load_dataset(shared / "data/inria-train").samples if len(s.people) == 1)
        left, top, right, bottom = sample.people[0]
        middle, tall = (left + right) / 2, bottom - top
        cut = middle - 0.3 * tall, top - 0.1 * tall, middle + 0.3 * tall, bottom + 0.1 * tall
        picture = Image.fromarray(next(read_pixels([sample]))).crop(cut)
        self.pixels = np.asarray(picture.resize((round(0.6 * height), round(1.2 * height))))
        x, y = round(feet[0] - 0.3 * height), round(feet[1] - 1.1 * height)
        self.place = np.s_[y : y + self.pixels.shape[0], x : x + self.pixels.shape[1]]
        self.box = np.array([[feet[0] - 0.205 * height, feet[1] - height, feet[0] + 0.205 * height, feet[1]]])

    def put_in(self, frames: Sequence[Pixels], light: float = 1.0) -> list[Pixels]:
        """With sensor noise, so that no two frames show it alike."""
        rng, behind = np.random.default_rng(len(frames)), median([pixels[self.place] for pixels in frames])
        changed = []
        for pixels in frames:
            own = (light * self.pixels + rng.normal(0, 4, self.pixels.shape)).clip(0, 255)
            in_front = abs(pixels[self.place] - behind).max(axis=2, keepdims=True) > 25
            changed.append(pixels.copy())
            changed[-1][self.place] = np.where(in_front, pixels[self.place], own)
        return changed


def median(frames: Sequence[Pixels]) -> Array:
    return np.median(frames[:: len(frames) // 25 + 1], axis=0)


def false_alarm(poster: Poster, first: Sequence[Frame], parts: Sequence[Part]) -> Iterator[list[object]]:
    pixels = poster.put_in([frame.pixels for frame in first])
    frames = [Frame(own, frame.index, frame.time) for own, frame in zip(pixels, first, strict=True)]
    empty, height = Empty(median(pixels).astype(np.uint8), "empty"), parts[0].min_height
    models = passerby.load(), adapted(frames, height), adapted(frames, height, [empty])
    for part, light in zip(parts, (1.0, 0.7), strict=False):
        part, cells = Part(part.name, part.samples, poster.put_in(part.frames, light), part.min_height), []
        for model in models:
            found = part.detect(model)
            # Where a person covers the poster, a box there is theirs.
            pairs = zip(found, part.samples, strict=True)
            fired = sum(
                (iou(people.xyxy, poster.box) > 0.5).any()
                and not (iou(sample.people, poster.box) > 0.2).any()
                for people, sample in pairs
            )
            cells.append(f"{fired}, {100 * curve(part.samples, found).at(0.5).detection_rate:.1f}")
        yield [f"{part.name}, {len(part.frames)} frames", *cells]


def main() -> None:
    shared, base = options(__doc__).parse_args().shared, passerby.load()
    (pets, later), (tud, tud_later) = halves(shared, "pets-s2l1"), halves(shared, "tud-stadtmitte")
    samples = load_dataset(shared / "data/pets-s3mf1").samples
    other_time = Part("pets-s3mf1", samples, list(read_pixels(samples)), MIN_HEIGHTS["pets-s3mf1"])
    rows = []
    for first, parts in ((pets, [later, other_time]), (tud, [tud_later])):
        started = time.monotonic()
        model = adapted(first, parts[0].min_height)
        print(f"{time.monotonic() - started:.0f} s to adapt: {model.site}.")
        rows += [compare(part, [base, model]) for part in parts]
    table(["set", "F1", "misses + false alarms", "errors", "a whole frame", "from the default height"], rows)
    table(
        ["frames where the poster fires, and DR", "default", "adapted", "adapted with --empty"],
        false_alarm(Poster(shared, (330, 330), 88), pets, [later, other_time]),
    )


if __name__ == "__main__":
    main()
