"""Make people-full, the bundled network's largest training set: people-train at full quality.

people-train and people-val are shrunken copies of photos from COCO val2017 and VOC2007, under other names.
Each photo is matched by its pixels. One in people-val is left out, one of COCO's takes its labels from
people-train, and one of VOC's takes its own, with the difficult people as ignore regions.
"""

import json
from pathlib import Path

import numpy as np
from defusedxml import ElementTree
from PIL import Image

from benchmarks.common import options
from passerby.arrays import Boxes, Floats
from passerby.boxes import as_boxes
from passerby.labels import load_dataset
from passerby.threads import ordered_map

SAME = 0.95
"""The correlation of two thumbnails from which they are of one photo."""


def thumbnail(path: Path) -> Floats:
    with Image.open(path) as image:
        image.draft("L", (64, 64))
        values = np.array(image.convert("L").resize((16, 16), Image.Resampling.BOX), np.float32).ravel()
    values -= values.mean()
    return values / max(np.linalg.norm(values), 1e-6)


def voc_boxes(path: Path) -> tuple[Boxes, Boxes]:
    groups: tuple[list[list[float]], list[list[float]]] = [], []
    for thing in ElementTree.parse(path).iterfind("object"):
        if thing.findtext("name") == "person":
            box = [float(thing.findtext(f"bndbox/{side}")) for side in ("xmin", "ymin", "xmax", "ymax")]
            groups[thing.findtext("difficult") == "1"].append([box[0] - 1, box[1] - 1, *box[2:]])
    return as_boxes(groups[0]), as_boxes(groups[1])


def main() -> None:
    parser = options(__doc__)
    parser.add_argument(
        "folders", nargs="+", type=Path, help="folders with VOC2007's and COCO val2017's photos"
    )
    parser.add_argument("--out", type=Path, default=Path("build/people-full"))
    args = parser.parse_args()
    train, held = (
        load_dataset(args.shared / "data" / name).samples for name in ("people-train", "people-val")
    )
    photos = sorted(path for folder in args.folders for path in folder.rglob("*.jpg"))
    own, of_train, of_held = (
        np.array(list(ordered_map(thumbnail, paths)))
        for paths in (photos, [each.path for each in train], [each.path for each in held])
    )
    is_held, likeness = (own @ of_held.T).max(axis=1) > SAME, of_train @ own.T
    print(f"{((of_held @ own.T).max(axis=1) > SAME).sum()} of {len(held)} validation photos left out.")
    chosen = {
        path: voc_boxes(labels)
        for path, left_out in zip(photos, is_held, strict=True)
        if not left_out and (labels := path.parents[1] / "Annotations" / f"{path.stem}.xml").exists()
    }
    for sample, row in zip(train, likeness, strict=True):
        path = photos[row.argmax()] if row.max() > SAME else sample.path
        if path not in chosen and not (row.max() > SAME and is_held[row.argmax()]):
            zoom = np.divide(Image.open(path).size * 2, Image.open(sample.path).size * 2)
            chosen[path] = sample.people * zoom, sample.ignore * zoom
    images, boxes = [], []
    (args.out / "images").mkdir(parents=True, exist_ok=True)
    for number, (path, groups) in enumerate(chosen.items()):
        link = args.out / "images" / f"{number}{path.suffix}"
        link.unlink(missing_ok=True)
        link.symlink_to(path.absolute())
        images.append({"id": number, "file_name": f"images/{link.name}"})
        for is_crowd, group in enumerate(groups):
            rows = np.hstack([group[:, :2], group[:, 2:] - group[:, :2]]).round(1).tolist()
            boxes += [
                {"image_id": number, "category_id": 1, "bbox": row, "iscrowd": is_crowd} for row in rows
            ]
    content = {"images": images, "annotations": boxes, "categories": [{"id": 1, "name": "person"}]}
    (args.out / "annotations.json").write_text(json.dumps(content))
    print(f"{args.out}: {len(images):,} photos, {sum(not box['iscrowd'] for box in boxes):,} people.")


if __name__ == "__main__":
    main()
