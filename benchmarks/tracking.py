"""Our tracker beside ByteTrack and OC-SORT from the `trackers` package, on the same detections."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import passerby
from benchmarks.common import options, table
from benchmarks.video import Clip
from passerby.boxes import Detections, iou
from passerby.video.following import Follower
from passerby.video.observing import Observation
from passerby.video.settings import Settings


def tracking_scores(truth: Sequence[Detections], found: Sequence[Detections]) -> tuple[float, float, int]:
    """MOTA, IDF1 and id switches by TrackEval, on the boxes as they are, at an IoU of 0.5."""
    from trackeval.metrics import CLEAR, Identity

    data = {
        "num_timesteps": len(truth),
        "similarity_scores": [iou(t.xyxy, f.xyxy) for t, f in zip(truth, found, strict=True)],
    }
    for side, frames in (("gt", truth), ("tracker", found)):
        ids = np.unique(np.concatenate([each.tracker_id for each in frames]))
        data[f"{side}_ids"] = [np.searchsorted(ids, each.tracker_id) for each in frames]
        data |= {f"num_{side}_ids": len(ids), f"num_{side}_dets": sum(map(len, frames))}
    clear, identity = (metric({"PRINT_CONFIG": False}).eval_sequence(data) for metric in (CLEAR, Identity))
    return 100 * clear["MOTA"], 100 * identity["IDF1"], int(clear["IDSW"])


def peer_tracks(tracker: Any, observations: Sequence[Observation]) -> Iterator[Detections]:
    import supervision

    for people in (each.result.people for each in observations):
        found = tracker.update(supervision.Detections(people.xyxy, confidence=people.confidence))
        yield Detections(found.xyxy, found.confidence, found.tracker_id)[found.tracker_id >= 0]


def rows(clip: Clip, detector: passerby.Detector) -> Iterator[list[object]]:
    """Each peer is told the frame rate, and is shown at the better of its own thresholds and ours."""
    from trackers import ByteTrackTracker, OCSORTTracker

    seen, rate = clip.observe(detector), 1 / clip.frames[1].time
    for title, looks_ahead in (("ours, on a recording", True), ("ours, live", False)):
        results = Follower(Settings(), looks_ahead).follow(seen)
        yield [clip.name, title, *tracking_scores(clip.truth, [result.people for result in results])]
    ours = {"high_conf_det_threshold": 0.5}
    peers = (
        ("ByteTrack", ByteTrackTracker, ours | {"track_activation_threshold": 0.5}),
        ("OC-SORT", OCSORTTracker, ours),
    )
    for title, kind, thresholds in peers:
        runs = (list(peer_tracks(kind(frame_rate=rate, **own), seen)) for own in ({}, thresholds))
        yield [
            clip.name,
            title,
            *max((tracking_scores(clip.truth, run) for run in runs), key=lambda own: own[1]),
        ]


def main() -> None:
    args, detector = options(__doc__).parse_args(), passerby.load()
    clips = (Clip(args.shared, name) for name in ("pets-s2l1", "tud-stadtmitte"))
    table(
        ["set", "tracker", "MOTA", "IDF1", "id switches"],
        (row for clip in clips for row in rows(clip, detector)),
    )


if __name__ == "__main__":
    main()
