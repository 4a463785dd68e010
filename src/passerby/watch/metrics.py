"""The status as Prometheus metrics."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric


@dataclass(frozen=True)
class Metrics:
    """A collector. What was not observed has no sample."""

    status: dict[str, Any]

    def collect(self) -> Iterator[Metric]:
        cameras, areas = self.status["cameras"], self.status["areas"]
        shapes = [
            (own["name"], kind, shape)
            for own in cameras
            for kind in ("line", "zone")
            for shape in own[f"{kind}s"]
        ]
        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        families: list[tuple[Any, str, str, list[str], list[list[Any]]]] = [
            (
                gauge,
                "camera_up",
                "Whether it is counting.",
                ["camera"],
                [[own["name"], own["state"] == "counting"] for own in cameras],
            ),
            (counter, "frames", "Received.", ["camera"], [[own["name"], own["frames"]] for own in cameras]),
            (
                counter,
                "dropped_frames",
                "For lack of time.",
                ["camera"],
                [[own["name"], own["dropped"]] for own in cameras],
            ),
            (
                counter,
                "people",
                "Crossings and visits since local midnight.",
                ["camera", "kind", "name", "direction"],
                [
                    [camera, kind, own["name"], way, own[way]]
                    for camera, kind, own in shapes
                    for way in ("in", "out")
                ],
            ),
            (
                gauge,
                "zone_occupancy",
                "People in view.",
                ["camera", "name"],
                [[camera, own["name"], own.get("occupancy")] for camera, _, own in shapes],
            ),
            (
                gauge,
                "area_occupancy",
                "In minus out.",
                ["area"],
                [[own["name"], own["occupancy"]] for own in areas],
            ),
            (
                gauge,
                "area_uncertain",
                "After an outage.",
                ["area"],
                [[own["name"], own["uncertain"]] for own in areas],
            ),
            (
                gauge,
                "database_up",
                "Whether it can be written.",
                [],
                [[not self.status.get("database_fault")]],
            ),
        ]
        for kind, name, description, labels, rows in families:
            family = kind(f"passerby_{name}", description, labels=labels)
            for *values, number in rows:
                if number is not None:
                    family.add_metric(values, number)
            yield family
