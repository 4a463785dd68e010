"""Tiny ONNX graphs in each family's layout. They find red rectangles of up to 128 px, from their moments.

Each takes its pixels as its family does, so wrong colours or a wrong scale give wrong boxes or scores.
"""

from itertools import count

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

FAMILIES = (
    "yolox",
    "yolox-decoded",
    "v5",
    "v8",
    "end-to-end",
    "detr",
    "rt-detr",
    "rt-detr-hf",
    "rt-detr-ultralytics",
)
SCORE, RED, BLUE = 0.9, (255, 0, 0), (0, 0, 255)
_REACH = 64


def picture(shape, people, decoys=()):
    """Grey, with a red rectangle at each box of `people` and a blue one at each of `decoys`."""
    pixels = np.full((*shape, 3), 90, np.uint8)
    for boxes, colour in ((people, RED), (decoys, BLUE)):
        for left, top, right, bottom in np.array(boxes, int).reshape(-1, 4):
            pixels[top:bottom, left:right] = colour
    return pixels


class Builder:
    """`builder.Add(x, 1.0)` adds a node, and gives the name of its output."""

    def __init__(self):
        self.nodes, self.constants, self._numbers = [], [], count()

    def __getattr__(self, kind):
        def add(*inputs, outputs=1, **attributes):
            names = [f"value{next(self._numbers)}" for _ in range(outputs)]
            self.nodes.append(helper.make_node(kind, list(map(self._named, inputs)), names, **attributes))
            return names if outputs > 1 else names[0]

        return add

    def _named(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{next(self._numbers)}"))
        return self.constants[-1].name


def _measure(g, rgb):
    """Maps with a cell each 8 px: its own x and y, the centre's offset from that, the size, and the score."""
    redness = g.Relu(g.Conv(rgb, np.reshape([1.0, -1, -1], (1, 3, 1, 1))))
    powers = np.arange(0.5 - _REACH, _REACH) ** np.arange(3.0)[:, None]
    down = g.Conv(redness, powers[:, None, :, None], strides=[8, 1], pads=[_REACH, 0, _REACH - 8, 0])
    across = np.zeros((5, 3, 1, 2 * _REACH))
    for moment, (of_x, of_y) in enumerate([(0, 0), (1, 0), (0, 1), (2, 0), (0, 2)]):
        across[moment, of_y, 0] = powers[of_x]
    sums = g.Conv(down, across, strides=[1, 8], pads=[0, _REACH, 0, _REACH - 8])
    mass, first, second = g.Split(sums, [1, 2, 2], axis=1, outputs=3)
    offset, squares = (g.Div(each, g.Add(mass, 1e-3)) for each in (first, second))
    size = g.Sqrt(g.Add(g.Mul(g.Relu(g.Sub(squares, g.Mul(offset, offset))), 12.0), 1.0))
    is_nearest = g.ReduceMin(g.Cast(g.Less(g.Abs(g.Add(offset, 0.137)), 4.0), to=TensorProto.FLOAT), axes=[1])
    score = g.Mul(g.Mul(is_nearest, g.AveragePool(redness, kernel_shape=[8, 8], strides=[8, 8])), SCORE)
    eights = g.Add(g.Mul(mass, 0.0), 8.0)
    cell = g.Concat(*(g.CumSum(eights, axis, exclusive=1) for axis in (3, 2)), axis=1)
    return cell, offset, size, score


def _rows(g, maps, copies=1):
    """(batch, rows, channels) for the strides 8, 16 and 32, of which only the first finds anything."""
    coarse = [g.Mul(g.MaxPool(maps, kernel_shape=[side] * 2, strides=[side] * 2), 0.0) for side in (2, 4)]
    levels = [level for level in (maps, *coarse) for _ in range(copies)]
    return g.Transpose(g.Concat(*(g.Reshape(level, [0, 0, -1]) for level in levels), axis=2), perm=[0, 2, 1])


def _outputs(g, family, classes, person):
    if family.startswith("yolox"):
        rgb = g.Div(g.Gather("images", [2, 1, 0], axis=1), 255.0)
    elif family == "detr":
        deviation, mean = np.reshape([[0.229, 0.224, 0.225], [0.485, 0.456, 0.406]], (2, 3, 1, 1))
        rgb = g.Add(g.Mul("images", deviation), mean)
    else:
        rgb = "images"
    cell, offset, size, score = _measure(g, rgb)
    centre, chosen = g.Add(cell, offset), np.eye(classes)[person]
    scores, one = g.Mul(score, chosen[:, None, None]), g.Add(g.Mul(score, 0.0), chosen[:, None, None])
    if family == "yolox":
        return {"output": _rows(g, g.Concat(g.Div(offset, 8.0), g.Log(g.Div(size, 8.0)), score, one, axis=1))}
    if family in ("yolox-decoded", "v5"):
        return {"output": _rows(g, g.Concat(centre, size, score, one, axis=1), 3 if family == "v5" else 1)}
    if family == "v8":
        return {"output0": g.Transpose(_rows(g, g.Concat(centre, size, scores, axis=1)), perm=[0, 2, 1])}
    best = g.TopK(g.Reshape(score, [-1]), [100 if family == "detr" else 300], outputs=2)[1]
    centre, size, score = (g.Gather(_rows(g, each), best, axis=1) for each in (centre, size, score))
    label, half = g.Add(g.Mul(score, 0.0), float(person)), g.Div(size, 2.0)
    corners = g.Concat(g.Sub(centre, half), g.Add(centre, half), axis=2)
    sides = g.Cast(g.Gather(g.Shape("images"), [3, 2, 3, 2]), to=TensorProto.FLOAT)
    shares = g.Clip(g.Div(g.Concat(centre, size, axis=2), sides), 0.0, 1.0)
    chances = g.Add(g.Mul(score, chosen), 1e-7)
    if family == "end-to-end":
        return {"output0": g.Concat(corners, score, label, axis=2)}
    if family == "rt-detr-ultralytics":
        return {"output0": g.Concat(shares, score, label, axis=2)}
    if family == "detr":
        return {"logits": g.Log(g.Concat(chances, g.Sub(1.0, score), axis=2)), "pred_boxes": shares}
    if family == "rt-detr-hf":
        return {"logits": g.Log(g.Div(chances, g.Sub(1.0, chances))), "pred_boxes": shares}
    asked = g.Cast(g.Tile("orig_target_sizes", [1, 2]), to=TensorProto.FLOAT)
    labels = g.Cast(g.Squeeze(label, [2]), to=TensorProto.INT64)
    return {"labels": labels, "boxes": g.Mul(g.Div(corners, sides), asked), "scores": g.Squeeze(score, [2])}


def finish(g, inputs, outputs, metadata=()):
    g.nodes += [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
    ports = [helper.make_empty_tensor_value_info(name) for name in outputs]
    graph = helper.make_graph(g.nodes, "test", inputs, ports, g.constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, dict(metadata))
    return model


def image_input(size, batch=1):
    return helper.make_tensor_value_info(
        "images", TensorProto.FLOAT, [batch, 3, *(size or ("height", "width"))]
    )


def make_model(family, size=(256, 320), names=None, person=None, batch=1, **metadata):
    """With a `size` of None its input is free. By default it has COCO's classes."""
    g, inputs = Builder(), [image_input(size, batch)]
    classes, usual = (91, 1) if family == "detr" else (80, 0)
    if names is None and family in ("v5", "v8", "end-to-end", "rt-detr-ultralytics"):
        names = ["person", *(f"thing {number}" for number in range(79))]
    if family == "rt-detr":
        inputs.append(helper.make_tensor_value_info("orig_target_sizes", TensorProto.INT64, [1, 2]))
    metadata |= {"names": str(dict(enumerate(names)))} if names else {}
    metadata |= {"head": "RTDETRDecoder"} if family == "rt-detr-ultralytics" else {}
    outputs = _outputs(g, family, len(names) if names else classes, usual if person is None else person)
    return finish(g, inputs, outputs, metadata)


def save_model(folder, family, *arguments, **options):
    onnx.save(make_model(family, *arguments, **options), path := folder / f"{family}.onnx")
    return path
