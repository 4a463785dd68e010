// Playing, pausing and seeking among the frames that have been processed.

import { request, state, watch } from "./api.js";
import { $, clock, recall, remember, say } from "./dom.js";
import { events, views } from "./views.js";

const AHEAD = 3;
const RETRY_MS = 300;
const LIVE_LAG = 0.6; // seconds behind a stream's newest frame, from which playing jumps to it
const ICONS = { Pause: "M3.5 3h3v10h-3zM9.5 3h3v10h-3z", Play: "M4.5 2.5v11L13.5 8z" };

/** `position` is the frame that is wanted, and `shown` the one on the screen. */
export const player = { position: 0, shown: null, playing: false };

let time = 0;
let following = false;
let lastTick = 0;
let loading = false;
let stale = true;
let painted = { searched: false, tracked: false };
const fetched = new Map();

async function fetchFrame(position) {
  const tracked = position < state.times.length;
  const [picture, looks] = await Promise.all([
    request(`frames/${position}/picture`).then(async (answer) => createImageBitmap(await answer.blob())),
    request(`frames/${position}/looks`).then((answer) => answer.json()),
  ]);
  for (const look of looks.filter((look) => look.foreground && $("show-foreground").checked)) {
    look.mask = Object.assign(new Image(), { src: look.foreground });
    await look.mask.decode();
  }
  return { picture, looks, tracked };
}

function frameAt(position) {
  // A frame can vanish when the analysis starts again. The next refresh asks anew.
  if (!fetched.has(position)) fetched.set(position, fetchFrame(position).catch(() => null));
  return fetched.get(position);
}

async function show() {
  const [{ position }, { revision }] = [player, state];
  [loading, stale] = [true, false];
  const coming = frameAt(position);
  for (let next = position + 1; player.playing && next <= position + AHEAD && next < state.times.length; next++) frameAt(next);
  const frame = await coming;
  for (const kept of fetched.keys()) if (kept < position || kept > position + AHEAD) fetched.delete(kept);
  loading = false;
  if (!frame) {
    fetched.delete(position);
    loading = true;
    setTimeout(() => ([loading, stale] = [false, true]), RETRY_MS);
  }
  if (!frame || revision !== state.revision) return;
  if (player.shown !== null && position !== player.position && !player.playing) return;
  views.forEach((view) => view.paint(frame.picture, frame.looks[view.index], !player.playing));
  painted = { searched: frame.looks.length > 0, tracked: frame.tracked };
  if (!frame.tracked) fetched.delete(position);
  remember("place", { reel: state.media.reel, position, playing: player.playing, following });
  player.shown = $("views").dataset.position = position;
  events.dispatchEvent(new Event("painted"));
  showClock();
}

function showClock() {
  const now = state.times[player.shown] ?? 0;
  say($("clock"), `${clock(now)} / ${clock(state.times.at(-1) ?? 0)}`);
  $("seek").setAttribute("aria-valuetext", `frame ${player.shown}, at ${clock(now)}`);
}

function advance(seconds) {
  const { times } = state;
  const last = times.length - 1;
  if (player.position > last) return state.counts.final && play(false);
  time = Math.min(Math.max(time, times[player.position]) + seconds, times[last]);
  if (following && state.analysis.live && times[last] - time > LIVE_LAG) time = times[last];
  while (player.position < last && times[player.position + 1] <= time) player.position++;
  if (player.position === last && state.counts.final) play(false);
}

function tick(now) {
  if (player.playing) advance(Math.min(now - lastTick, 250) / 1000);
  if (state.counts?.final && state.times.length && state.analysis.state === "done") player.position = Math.min(player.position, state.times.length - 1);
  lastTick = now;
  if ($("seek").valueAsNumber !== player.position) $("seek").value = player.position;
  const hasNews = (!painted.tracked && player.position < state.times.length) || (!painted.searched && player.position < state.analysis?.done);
  if (!loading && player.position < state.analysis?.kept && (stale || hasNews || player.position !== player.shown)) show();
  $("live").hidden = !(state.analysis?.live && state.analysis.state === "running") || (following && player.playing);
  requestAnimationFrame(tick);
}

export function play(playing) {
  if (playing && state.counts.final && player.position >= state.times.length - 1) seek(0);
  [player.playing, stale] = [playing, stale || playing !== player.playing];
  const action = playing ? "Pause" : "Play";
  $("play").setAttribute("aria-label", action);
  $("play").querySelector("path").setAttribute("d", ICONS[action]);
}

export function seek(position) {
  player.position = Math.max(Math.min(position, Math.max(state.times.length, state.analysis.kept) - 1), 0);
  time = state.times[player.position] ?? 0;
  following = player.position >= state.times.length - 1;
}

/** Stops on the very frame that is on the screen. */
export function hold() {
  play(false);
  if (player.shown !== null) seek(player.shown);
}

function step(by) {
  if (player.playing) hold();
  seek(player.position + by);
}

function forget() {
  fetched.clear();
  stale = true;
}

const toggle = () => (player.playing ? hold() : play(true));
$("play").onclick = toggle;
$("live").onclick = () => {
  seek(Infinity);
  play(true);
};
$("back").onclick = () => step(-1);
$("forward").onclick = () => step(1);
$("seek").oninput = () => seek($("seek").valueAsNumber);
$("show-foreground").onchange = $("show-scanned").onchange = forget;
events.addEventListener("hold", hold);
events.addEventListener("resized", () => (stale = true));

document.addEventListener("keydown", (event) => {
  const taken = event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey;
  if (taken || !state.media || (event.target.matches("input, select") && !(event.key === " " && event.target.type === "range"))) return;
  if (event.key === "ArrowLeft" || event.key === "ArrowRight") step((event.key === "ArrowLeft" ? -1 : 1) * (event.shiftKey ? 10 : 1));
  else if (event.key === " " && !event.target.matches("button, summary")) toggle();
  else return;
  event.preventDefault();
});

watch(forget, () => [state.revision, state.times.length > 0]);
watch(() => {
  if (!state.media) return;
  const place = recall("place")?.reel === state.media.reel ? recall("place") : { position: 0, playing: true, following: true };
  [player.position, player.shown, time, following] = [place.position, null, 0, place.following];
  play(place.playing && state.media.kind !== "photo" && (place.position === 0 || !state.counts.final || place.position < state.times.length - 1));
}, () => state.media);
watch(() => state.media && showClock());
requestAnimationFrame(tick);
