// The list of crossings, a page at a time. Each seeks to its moment.

import { request, state, watch } from "./api.js";
import { $, clock, html, say } from "./dom.js";
import { play, seek } from "./player.js";

const PAGE = 12;

/** The first crossing that is listed. With null the list follows the newest. */
let chosen = null;
let asked = 0;

const lastPage = () => Math.max(Math.ceil(state.counts.crossings / PAGE) - 1, 0) * PAGE;
const first = () => Math.min(chosen ?? Infinity, lastPage());

function item({ line, way, time, position, picture }) {
  const onclick = () => {
    play(false);
    seek(position);
    $("views").scrollIntoView({ block: "nearest" });
  };
  return html("li", {}, html("button", { onclick }, html("img", { src: picture, alt: "" }), html("b", {}, clock(time)), `${line}: ${way}`));
}

async function show() {
  if (!state.counts) return;
  const [own, start, total] = [++asked, first(), state.counts.crossings];
  $("crossings").hidden = !total;
  [$("earlier").disabled, $("later").disabled] = [start === 0, start === lastPage()];
  const rows = total ? await request("crossings", { query: { start, stop: start + PAGE } }).then((answer) => answer.json(), () => []) : [];
  if (own !== asked) return;
  say($("crossings-title"), `Crossings ${start + 1} to ${start + rows.length} of ${total}`);
  $("crossings-list").replaceChildren(...rows.map(item));
}

for (const [id, by] of [["earlier", -PAGE], ["later", PAGE]]) {
  $(id).onclick = () => {
    chosen = first() + by >= lastPage() ? null : first() + by;
    show();
  };
}
watch(show, () => [state.revision, state.counts?.crossings]);
