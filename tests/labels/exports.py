"""One small scene, saved the way each label tool saves it."""

import json

import av
import numpy as np
import yaml
from PIL import Image

WIDTH, HEIGHT = 200, 160
SCENE = {
    "a 1": [("person", (10, 20, 50, 120)), ("car", (100, 100, 190, 150))],
    "b": [("person", (60, 8, 110, 140)), ("person", (120, 40, 150, 110))],
    "é": [],
}
PEOPLE = [[list(box) for name, box in labels if name == "person"] for labels in SCENE.values()]


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def image(path, size=(WIDTH, HEIGHT), grey=90):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size, (grey,) * 3).save(path)
    return path


def video(path, frames):
    """Frame n is a flat grey of 20 n."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=10)
        stream.width, stream.height = WIDTH, HEIGHT
        for index in range(frames):
            pixels = np.full((HEIGHT, WIDTH, 3), 20 * index, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())


def classes_of(scene):
    return sorted({name for labels in scene.values() for name, _ in labels})


def coco(root, scene=SCENE, file="annotations.json", images="images", prefix="images/"):
    names = classes_of(scene)
    content = {
        "images": [],
        "annotations": [],
        "categories": [{"id": index + 1, "name": name} for index, name in enumerate(names)],
    }
    for index, (stem, labels) in enumerate(scene.items()):
        image(root / images / f"{stem}.jpg")
        image_id = 70 - index
        content["images"].append(
            {"id": image_id, "file_name": f"{prefix}{stem}.jpg", "width": WIDTH, "height": HEIGHT}
        )
        for name, (x1, y1, x2, y2) in labels:
            content["annotations"].append(
                {
                    "id": len(content["annotations"]) + 1,
                    "image_id": image_id,
                    "category_id": names.index(name) + 1,
                    "bbox": [x1, y1, x2 - x1, y2 - y1],
                    "area": (x2 - x1) * (y2 - y1),
                    "iscrowd": 0,
                }
            )
    return put(root / file, json.dumps(content, indent=1, ensure_ascii=False))


def edit_json(path, change):
    content = json.loads(path.read_text(encoding="utf-8"))
    change(content)
    put(path, json.dumps(content))


def voc(root, scene=SCENE):
    for stem, labels in scene.items():
        image(root / "JPEGImages" / f"{stem}.jpg")
        objects = "".join(
            f"<object><name>{name}</name><difficult>0</difficult>\n"
            "<part><name>head</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>5</xmax><ymax>5</ymax>"
            f"</bndbox></part><bndbox><xmin>{x1 + 1}</xmin><ymin>{y1 + 1}</ymin><xmax>{x2}</xmax>"
            f"<ymax>{y2}</ymax></bndbox></object>\n"
            for name, (x1, y1, x2, y2) in labels
        )
        put(
            root / "Annotations" / f"{stem}.xml",
            f'<?xml version="1.0" encoding="utf-8"?>\n<annotation><filename>{stem}.jpg</filename>\n'
            f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>\n{objects}</annotation>\n",
        )


def yolo(root, scene=SCENE, images="images", labels="labels", **settings):
    names = classes_of(scene)
    for stem, own in scene.items():
        image(root / images / f"{stem}.jpg")
        rows = [
            f"{names.index(name)} {(x1 + x2) / 2 / WIDTH} {(y1 + y2) / 2 / HEIGHT} "
            f"{(x2 - x1) / WIDTH} {(y2 - y1) / HEIGHT}\n"
            for name, (x1, y1, x2, y2) in own
        ]
        put(root / labels / f"{stem}.txt", "".join(rows))
    put(root / "data.yaml", yaml.safe_dump({"names": names, **settings}))


def pascal(root, scene=SCENE, first=1):
    for stem, labels in scene.items():
        image(root / "PNGImages" / f"{stem}.png")
        boxes = "".join(
            f'Bounding box for object {index} "{"PASpersonWalking" if name == "person" else name}" '
            f"(Xmin, Ymin) - (Xmax, Ymax) : ({x1 + first}, {y1 + first}) - "
            f"({x2 + first - 1}, {y2 + first - 1})\n"
            for index, (name, (x1, y1, x2, y2)) in enumerate(labels, start=1)
        )
        put(
            root / "Annotation" / f"{stem}.txt",
            "# Compatible with PASCAL Annotation Version 1.00\n"
            f'Image filename : "PennFudanPed/PNGImages/{stem}.png"\n'
            f"Image size (X x Y x C) : {WIDTH} x {HEIGHT} x 3\n"
            f"# Top left pixel co-ordinates : ({first}, {first})\n{boxes}",
        )


def mot(root, scene=SCENE, as_video=False):
    rows = [
        f"{frame},1,{x1 + 1},{y1 + 1},{x2 - x1},{y2 - y1},1,{1 if name == 'person' else 3},1\n"
        for frame, labels in enumerate(scene.values(), start=1)
        for name, (x1, y1, x2, y2) in labels
    ]
    put(root / "gt" / "gt.txt", "".join(rows))
    if as_video:
        video(root / "video.mp4", len(scene))
    else:
        for index in range(len(scene)):
            image(root / "img1" / f"{index + 1:06}.jpg", grey=20 * index)
