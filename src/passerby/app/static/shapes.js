// The scene's lines and areas: on the picture, and in the list beside it.

import { change, state, watch } from "./api.js";
import { $, attempt, fill, html, svg } from "./dom.js";
import { events, views } from "./views.js";

export const NOUNS = { lines: "line", zones: "zone", ignore: "ignore" };

export const shapesOf = (scene) => Object.keys(NOUNS).flatMap((kind) => scene[kind].map((shape, index) => ({ ...shape, kind, index })));

/** The scene with one shape changed, added, or with `null`, removed. */
export const edited = (kind, index, shape) => ({
  ...state.scene,
  [kind]: state.scene[kind].toSpliced(index, 1, ...(shape ? [{ ...state.scene[kind][index], ...shape }] : [])),
});

/** `scene` gives the new scene, from the state as the changes before have left it. */
export const save = (scene) => change("PUT", "scene", scene).finally(() => paintShapes());

export const waysOf = (line) => line.directions ?? ["in", "out"];

/** From the middle of a line towards its "in" side. */
function arrow([[x1, y1], [x2, y2]], unit, way) {
  const [dx, dy] = [x2 - x1, y2 - y1].map((side) => (side * unit) / (Math.hypot(x2 - x1, y2 - y1) || 1));
  const at = (along, inward) => [(x1 + x2) / 2 + along * dx - inward * dy, (y1 + y2) / 2 + along * dy + inward * dx];
  const outline = [at(-2, 0), at(-2, 10), at(-7, 10), at(0, 21), at(7, 10), at(2, 10), at(2, 0)];
  const [x, y] = at(0, 28);
  return [svg("polygon", { class: "arrow", points: outline }), svg("text", { x, y: y + 4 * unit, "text-anchor": Math.abs(dy) < unit / 2 ? "middle" : dy < 0 ? "start" : "end" }, way)];
}

/** A scene's shapes and their names. `unit` is one CSS pixel in the frame's own. */
export const outlines = (scene, unit) =>
  shapesOf(scene).map((shape) => {
    const { kind, name, points } = shape;
    const [x, y] = points.reduce((top, point) => (point[1] < top[1] ? point : top));
    const label = { x, y: Math.max(y - 10 * unit, 14 * unit), "text-anchor": x > scene.size[0] / 2 ? "end" : "start" };
    return svg("g", { class: kind }, svg("polygon", { points }), svg("text", label, name), ...(kind === "lines" ? arrow(points, unit, waysOf(shape)[0]) : []));
  });

export function paintShapes(scene = state.scene) {
  for (const view of scene ? views : []) {
    const { unit } = view;
    const shapes = state.media.kind === "photo" ? [] : shapesOf(scene);
    view.layer("shapes").replaceChildren(...(shapes.length ? outlines(scene, unit) : []));
    view.layer("handles").replaceChildren(
      ...shapes.map(({ kind, index, points }) => Object.assign(svg("polygon", { points }), { grip: { kind, index } })),
      ...shapes.flatMap(({ kind, index, points }) =>
        points.map(([cx, cy], corner) => Object.assign(svg("circle", { class: kind, cx, cy, r: 4 * unit }), { grip: { kind, index, corner } })),
      ),
    );
  }
}

function pointsFrom(text) {
  const numbers = text.trim().split(/[\s,;]+/).map(Number);
  if (numbers.length % 2 || !numbers.every(Number.isFinite)) throw new Error("Give the points as pairs of numbers: x,y x,y");
  return numbers.flatMap((x, place) => (place % 2 ? [] : [[x, numbers[place + 1]]]));
}

/** A row stays for as long as a shape has its place in the list, so typing in it is never disturbed. */
function row(kind, index) {
  const noun = `${kind === "ignore" ? "ignored area" : NOUNS[kind]} ${index + 1}`;
  const edit = (changed) =>
    attempt(({ target: { value } }) => {
      const { length } = state.scene[kind]; // if a shape goes meanwhile, this place is another's
      return save(() => (state.scene[kind].length < length ? state.scene : edited(kind, index, changed(value, state.scene[kind][index]))));
    });
  const named = (side) =>
    edit((text, line) => {
      const directions = waysOf(line).with(side, text.trim() || waysOf({})[side]);
      return { directions: `${directions}` === `${waysOf({})}` ? null : directions };
    });
  const name = html("input", { "aria-label": `Name of ${noun}`, onchange: edit((text) => ({ name: text })) });
  const points = html("input", { class: "points", "aria-label": `Points of ${noun}`, onchange: edit((text) => ({ points: pointsFrom(text) })) });
  const remove = html("button", { class: "quiet", onclick: edit(() => null) }, "×");
  const ways = waysOf({}).map((way, side) => html("input", { placeholder: `name for “${way}”`, "aria-label": `Name for “${way}” at ${noun}`, onchange: named(side) }));
  const reverse = html("button", { class: "quiet", title: "Reverse", "aria-label": `Reverse ${noun}`, onclick: edit((_, line) => ({ points: line.points.toReversed() })) }, "⇄");
  const show = (shape) => {
    fill(name, shape.name);
    fill(points, shape.points.join(" "));
    ways.forEach((field, side) => fill(field, shape.directions?.[side]));
    remove.setAttribute("aria-label", `Remove ${shape.name}`);
  };
  return Object.assign(html("li", { class: kind }, name, points, remove, ...(kind === "lines" ? [...ways, reverse] : []), html("span", { class: "totals" })), { show });
}

const rows = new Map();

function showList() {
  if (!state.scene || state.pending) return;
  const list = $("shapes");
  const wanted = shapesOf(state.scene).map((shape) => {
    const key = `${shape.kind} ${shape.index}`;
    if (!rows.has(key)) rows.set(key, row(shape.kind, shape.index));
    rows.get(key).show(shape);
    return rows.get(key);
  });
  for (const old of [...list.children]) if (!wanted.includes(old)) old.remove();
  wanted.forEach((node, place) => list.children[place] === node || list.insertBefore(node, list.children[place] ?? null));
  fill($("anchor"), state.scene.anchor);
  $("no-shapes").hidden = wanted.length > 0;
}

$("anchor").onchange = attempt(({ target: { value } }) => save(() => ({ ...state.scene, anchor: value })));
watch(showList);
watch(() => paintShapes(), () => [state.scene, state.media, state.choices?.compare]);
events.addEventListener("resized", () => paintShapes());
