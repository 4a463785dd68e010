// The dashboard of `passerby watch`: areas, cameras, outages and the export.

import { LINK, refresh, request, state, watch } from "./api.js";
import { dayChart } from "./day.js";
import { $, attempt, complain, counted, html, say, svg } from "./dom.js";
import "./drawing.js";
import { outlines } from "./shapes.js";
import { views } from "./views.js";

const STATE_MS = 1000;
const PICTURE_MS = 2000;
const HISTORY_MS = 10_000;
const STATES = { counting: "Counting", connecting: "Connecting", down: "Down", blank: "Blank picture", frozen: "Frozen picture", "time-lapse": "Too few frames" };

const tiles = new Map();
let days = null;

const pageOf = (camera) => `/?${new URLSearchParams({ token: LINK.token, ...(camera && { camera }) })}`;

function tile(name) {
  const parts = {
    state: html("span", { class: "state" }),
    picture: html("canvas", { role: "img", "aria-label": `The view of ${name}` }),
    shapes: svg("svg", { preserveAspectRatio: "none", class: "shapes" }),
    notes: html("p", { class: "hint" }),
    counts: html("div", { class: "counts" }),
    edit: html("a", { href: pageOf(name) }, "Edit shapes"),
  };
  parts.frame = html("div", { class: "frame" }, parts.picture, parts.shapes);
  const heading = html("div", { class: "row spread" }, html("h2", {}, name), parts.state);
  return { ...parts, node: html("article", { class: "card" }, heading, parts.frame, parts.notes, parts.counts, parts.edit) };
}

function shapeCounts(camera, kind, shape) {
  const now = shape.occupancy == null ? "" : `, ${shape.occupancy} now`;
  const today = shape.in === null ? "not observed today" : kind === "line" ? `${shape.in} ${shape.directions?.in ?? "in"}, ${shape.out} ${shape.directions?.out ?? "out"} today` : `${counted(shape.in, "visit")} today${now}`;
  const title = html("p", { class: "row spread" }, html("span", {}, shape.name), html("b", {}, today));
  return html("div", {}, title, days ? dayChart(days, { camera, kind, name: shape.name }) : "");
}

function showCamera(camera) {
  const [own, { scene, media }] = [tiles.get(camera.name), state.views[camera.name] ?? {}];
  say(own.state, STATES[camera.state]);
  own.state.classList.toggle("bad", camera.state !== "counting");
  own.frame.classList.toggle("stale", camera.state === "down");
  own.frame.hidden = own.edit.hidden = !media;
  const notes = [
    camera.state === "down" && camera.fault && `${camera.fault[0].toUpperCase()}${camera.fault.slice(1)}.`,
    camera.overloaded && "The computer cannot keep up, and drops frames.",
    !camera.lines.length && !camera.zones.length && "Nothing is counted until you add a line or a zone.",
    ...camera.warnings,
  ];
  say(own.notes, notes.filter(Boolean).join("\n"));
  own.counts.replaceChildren(...["line", "zone"].flatMap((kind) => camera[`${kind}s`].map((shape) => shapeCounts(camera.name, kind, shape))));
  if (!media) return;
  own.frame.style.setProperty("--aspect", (media.size[0] * media.pixel_aspect) / media.size[1]);
  const unit = media.size[0] / (own.frame.clientWidth || media.size[0]);
  own.shapes.setAttribute("viewBox", `0 0 ${media.size.join(" ")}`);
  own.shapes.style.setProperty("--unit", unit);
  own.shapes.replaceChildren(...outlines(scene, unit));
}

function areaTile({ name, occupancy, uncertain }) {
  const doubt = uncertain ? "Uncertain: a camera has not seen all that happened since the last reset." : "";
  const number = html("p", { class: "large" }, uncertain ? `about ${occupancy}` : `${occupancy}`);
  return html("article", { class: "card" }, html("h2", {}, `People in: ${name}`), number, html("p", { class: "hint" }, doubt));
}

function outageRow({ camera, start, end, seconds, cause }) {
  const length = seconds < 120 ? `${seconds} s` : seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
  return html("li", {}, html("b", {}, camera), ` from ${start.slice(0, 16).replace("T", " ")}, ${end ? "for" : "so far"} ${length}: ${cause}.`);
}

async function paint(canvas, camera, side) {
  const picture = await createImageBitmap(await (await request("picture", { query: { camera, side } })).blob());
  Object.assign(canvas, { width: picture.width, height: picture.height }).getContext("2d").drawImage(picture, 0, 0);
}

function showPictures() {
  const wanted = [...tiles].filter(([name]) => state.views[name]?.media).map(([name, own]) => paint(own.picture, name, 640));
  return Promise.all([...wanted, ...views.map((view) => paint(view.canvas, LINK.camera, 1280))]);
}

async function showHistory() {
  const [day, outages] = await Promise.all(["day", "outages"].map(async (path) => (await request(path)).json()));
  days = day;
  $("outages").replaceChildren(...outages.map(outageRow));
  $("no-outages").hidden = outages.length > 0;
}

/** While the page is in view. A failure is shown until the same action works again. */
async function repeat(action, milliseconds, hadFailed = false) {
  const failure = document.hidden ? "" : await action().then(() => "", (error) => error.message);
  if (failure || hadFailed) complain(failure);
  setTimeout(repeat, milliseconds, action, milliseconds, Boolean(failure));
}

watch(() => {
  tiles.clear();
  for (const { name } of state.cameras) tiles.set(name, tile(name));
  $("cameras").replaceChildren(...[...tiles.values()].map((own) => own.node));
}, () => state.cameras.map(({ name }) => name));
watch(() => $("areas").replaceChildren(...state.areas.map(areaTile)), () => state.areas);
watch(() => {
  state.cameras.forEach(showCamera);
  say($("media-name"), `${state.cameras.filter((own) => own.state === "counting").length} of ${counted(state.cameras.length, "camera")} counting`);
  say($("database-fault"), `Counts cannot be stored: ${state.database_fault}. They wait in memory.`);
  $("database-fault").hidden = !state.database_fault;
  $("studio").hidden = !state.media;
  for (const field of [$("export").elements.from, $("export").elements.to]) field.defaultValue = state.today;
});

say($("editing"), `Shapes of ${LINK.camera}`);
$("done").href = pageOf();
$("alert-close").onclick = () => complain("");
$("export").onsubmit = attempt(async (event) => {
  event.preventDefault();
  const query = Object.fromEntries(new FormData(event.target));
  const href = URL.createObjectURL(await (await request("counts.csv", { query })).blob());
  html("a", { href, download: `counts-${query.from}-${query.to}.csv` }).click();
  URL.revokeObjectURL(href);
});

await repeat(refresh, STATE_MS);
repeat(showPictures, PICTURE_MS);
repeat(showHistory, HISTORY_MS);
