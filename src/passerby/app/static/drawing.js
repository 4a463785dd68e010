// Drawing on the picture, by pointer or keyboard: new shapes, moved ones, and a box to ask about.

import { state, watch } from "./api.js";
import { $, attempt, rectangle, say, svg } from "./dom.js";
import { NOUNS, edited, paintShapes, save } from "./shapes.js";
import { events, viewOf, views } from "./views.js";

const NEAR = 10; // CSS pixels within which two points are one
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = "Or use the arrow keys, and space for a point.";
const buttons = document.querySelectorAll("[data-draw]");

/** The shape being drawn: its kind, its points so far, and the cursor. */
let draft = null;

const hold = () => events.dispatchEvent(new Event("hold"));
const near = (view, a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) < NEAR * view.unit;

function paintDraft() {
  document.body.classList.toggle("drawing", Boolean(draft));
  $("drawing-help").hidden = !draft;
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.draw === draft?.kind);
  for (const view of views) {
    view.layer("draft").replaceChildren();
    if (!draft) continue;
    const arm = 9 * view.unit;
    const cross = `M${draft.cursor}m${-arm} 0h${2 * arm}m${-arm} ${-arm}v${2 * arm}`;
    view.layer("draft").append(svg("polyline", { class: draft.kind, points: [...draft.points, draft.cursor] }), svg("path", { d: cross }));
  }
  if (!draft) return;
  say($("drawing-text"), draft.kind === "lines" ? `Click the two ends. ${KEYS}` : `Click the corners, then the first again. ${KEYS} Enter finishes.`);
  $("drawing-finish").hidden = draft.kind === "lines";
  $("drawing-finish").disabled = draft.points.length < 3;
}

function stop() {
  const button = [...buttons].find((each) => each.dataset.draw === draft?.kind);
  draft = null;
  paintDraft();
  button?.focus({ preventScroll: true });
}

const finish = attempt(() => {
  const { kind, points } = draft;
  stop();
  return save(() => {
    let number = state.scene[kind].length + 1;
    while (state.scene[kind].some((shape) => shape.name === `${NOUNS[kind]} ${number}`)) number++;
    return edited(kind, state.scene[kind].length, { name: `${NOUNS[kind]} ${number}`, points });
  });
});

function place(view, point) {
  const { points, kind } = draft;
  if (points.length >= 3 && (near(view, point, points[0]) || near(view, point, points.at(-1)))) return finish();
  if (!points.length || !near(view, point, points.at(-1))) points.push(point);
  draft.cursor = point;
  return kind === "lines" && points.length === 2 ? finish() : paintDraft();
}

/** Follows the pointer until it is lifted. */
function drag(view, event, onMove, onEnd) {
  const over = new AbortController();
  const on = (type, action) => view.svg.addEventListener(type, action, { signal: over.signal });
  view.svg.setPointerCapture(event.pointerId);
  on("pointermove", (move) => onMove(view.pointOf(move)));
  on("pointerup", (up) => onEnd(view.pointOf(up)));
  on("pointercancel", () => [paintShapes(), paintDraft()]);
  on("lostpointercapture", () => over.abort());
}

/** A corner by its handle, or the whole shape by its outline. */
function move(view, event) {
  const [{ kind, index, corner }, start] = [event.target.grip, view.pointOf(event)];
  const moved = (end) => {
    const { points } = state.scene[kind][index];
    const shifted = points.map((point) => point.map((value, axis) => value + end[axis] - start[axis]));
    return edited(kind, index, { points: corner === undefined ? shifted : points.with(corner, end) });
  };
  drag(view, event, (end) => paintShapes(moved(end)), attempt((end) => `${end}` !== `${start}` && save(() => moved(end))));
}

function askAbout(view, event) {
  const start = view.pointOf(event);
  const boxTo = (end) => [Math.min, Math.max].flatMap((pick) => [pick(start[0], end[0]), pick(start[1], end[1])]);
  const onMove = (end) => {
    if (near(view, start, end)) return;
    hold();
    view.layer("draft").replaceChildren(rectangle(boxTo(end)));
  };
  drag(view, event, onMove, (end) => {
    if (!near(view, start, end)) events.dispatchEvent(new CustomEvent("pick", { detail: { box: boxTo(end), model: view.index } }));
  });
}

$("views").onpointerdown = (event) => {
  const view = viewOf(event);
  if (!view || event.button) return;
  if (draft) {
    const start = view.pointOf(event);
    place(view, start);
    if (draft?.kind === "lines") drag(view, event, () => {}, (end) => draft && place(view, end));
  } else if (event.target.grip) move(view, event);
  else if (event.target === view.svg) askAbout(view, event);
};

$("views").onpointermove = (event) => {
  if (!draft || !viewOf(event)) return;
  draft.cursor = viewOf(event).pointOf(event);
  paintDraft();
};

$("views").onkeydown = (event) => {
  const view = viewOf(event);
  if (!draft || !view) return;
  if (event.key in ARROWS) {
    const step = event.shiftKey ? 1 : view.size[0] / 40;
    draft.cursor = view.within(draft.cursor.map((value, axis) => value + step * ARROWS[event.key][axis]));
    paintDraft();
  } else if (event.key === "Enter" && draft.points.length >= 3) finish();
  else if (event.key === " " || event.key === "Enter") place(view, draft.cursor);
  else return;
  event.preventDefault();
};

for (const button of buttons) {
  button.onclick = () => {
    hold();
    draft = { kind: button.dataset.draw, points: [], cursor: views[0].within(views[0].size.map((side) => side / 2)) };
    paintDraft();
    views[0].svg.focus();
  };
}
$("drawing-finish").onclick = finish;
$("drawing-cancel").onclick = stop;
document.addEventListener("keydown", (event) => event.key === "Escape" && draft && stop());
events.addEventListener("painted", paintDraft);
watch(stop, () => state.media);
