// The scene's lines and areas: on the picture, and in the list beside it.

import { change, state, watch } from "./api.js";
import { $, attempt, html, svg } from "./dom.js";
import { events, views } from "./views.js";

export const NOUNS = { lines: "line", zones: "zone", ignore: "ignore" };

export const shapesOf = (scene) => Object.keys(NOUNS).flatMap((kind) => scene[kind].map((shape, index) => ({ ...shape, kind, index })));

/** The scene with one shape changed, added, or with `null`, removed. */
export const edited = (kind, index, shape) => ({
  ...state.scene,
  [kind]: state.scene[kind].toSpliced(index, 1, ...(shape ? [{ ...state.scene[kind][index], ...shape }] : [])),
});

export const save = (scene) =>
  change("PUT", "scene", scene).catch((error) => {
    showList();
    paintShapes();
    throw error;
  });

/** From the middle of a line towards its "in" side. */
function arrow([[x1, y1], [x2, y2]], unit) {
  const [dx, dy] = [x2 - x1, y2 - y1].map((side) => (side * unit) / (Math.hypot(x2 - x1, y2 - y1) || 1));
  const at = (along, inward) => [(x1 + x2) / 2 + along * dx - inward * dy, (y1 + y2) / 2 + along * dy + inward * dx];
  const outline = [at(-2, 0), at(-2, 10), at(-7, 10), at(0, 21), at(7, 10), at(2, 10), at(2, 0)];
  const [x, y] = at(0, 31);
  return [svg("polygon", { class: "arrow", points: outline }), svg("text", { x, y: y + 4 * unit, "text-anchor": "middle" }, "in")];
}

/** A scene's shapes and their names. `unit` is one CSS pixel in the frame's own. */
export const outlines = (scene, unit) =>
  shapesOf(scene).map(({ kind, name, points }) => {
    const [x, y] = points.reduce((top, point) => (point[1] < top[1] ? point : top));
    const label = { x, y: Math.max(y - 10 * unit, 14 * unit), "text-anchor": x > scene.size[0] / 2 ? "end" : "start" };
    return svg("g", { class: kind }, svg("polygon", { points }), svg("text", label, name), ...(kind === "lines" ? arrow(points, unit) : []));
  });

export function paintShapes(scene = state.scene) {
  for (const view of scene ? views : []) {
    const { unit } = view;
    const shapes = state.media.kind === "photo" ? [] : shapesOf(scene);
    view.layer("shapes").replaceChildren(...(shapes.length ? outlines(scene, unit) : []));
    view.layer("handles").replaceChildren(
      ...shapes.flatMap(({ kind, index, points }) =>
        points.map(([cx, cy], corner) => Object.assign(svg("circle", { class: kind, cx, cy, r: 4 * unit }), { corner: { kind, index, corner } })),
      ),
    );
  }
}

function pointsFrom(text) {
  const numbers = text.trim().split(/[\s,;]+/).map(Number);
  if (numbers.length % 2 || !numbers.every(Number.isFinite)) throw new Error("Give the points as pairs of numbers: x,y x,y");
  return numbers.flatMap((x, place) => (place % 2 ? [] : [[x, numbers[place + 1]]]));
}

function row({ kind, index, name, points }) {
  const edit = (shape) => attempt(async (event) => save(edited(kind, index, shape(event.target.value))));
  const noun = kind === "ignore" ? "ignored area" : NOUNS[kind];
  return html(
    "li",
    { class: kind },
    html("input", { value: name, "aria-label": `Name of ${noun} ${index + 1}`, onchange: edit((text) => ({ name: text })) }),
    html("input", { class: "points", value: points.join(" "), "aria-label": `Points of ${noun} ${index + 1}`, onchange: edit((text) => ({ points: pointsFrom(text) })) }),
    html("button", { class: "quiet", "aria-label": `Remove ${name}`, onclick: edit(() => null) }, "×"),
    html("span", { class: "totals" }),
  );
}

function showList() {
  const controls = () => [...$("shapes").querySelectorAll("input, button")];
  const focused = controls().indexOf(document.activeElement);
  $("shapes").replaceChildren(...shapesOf(state.scene).map(row));
  controls()[focused]?.focus();
  $("no-shapes").hidden = $("shapes").children.length > 0;
  events.dispatchEvent(new Event("listed"));
}

$("anchor").onchange = attempt(() => save({ ...state.scene, anchor: $("anchor").value }));
watch(() => {
  if (!state.scene) return;
  $("anchor").value = state.scene.anchor;
  showList();
}, () => state.scene);
watch(() => paintShapes(), () => [state.scene, state.media, state.choices?.compare]);
events.addEventListener("resized", () => paintShapes());
