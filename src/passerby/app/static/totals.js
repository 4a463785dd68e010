// The counts beside each shape, and the warnings about them.

import { state, watch } from "./api.js";
import { $, counted, say } from "./dom.js";
import { shapesOf } from "./shapes.js";

function totalsText(kind, totals) {
  if ((totals.in ?? totals.visits ?? null) === null) return "not counted";
  if (kind === "lines") return `${totals.in} ${totals.directions?.in ?? "in"}, ${totals.out} ${totals.directions?.out ?? "out"}`;
  const dwell = totals.mean_dwell === null ? "" : `, ${totals.mean_dwell.toFixed(1)} s each`;
  return `${counted(totals.visits, "visit")}${dwell}, at most ${totals.peak_occupancy} at once`;
}

function showTotals() {
  if (!state.counts || state.pending || state.media.kind === "photo") return;
  const { totals, final, error } = state.counts;
  const names = totals.length > 1 ? [`${state.choices.model}: `, `${state.choices.compare}: `] : [""];
  shapesOf(state.scene).forEach(({ kind, index }, place) => {
    const lines = kind === "ignore" ? [] : totals.map((own, model) => names[model] + totalsText(kind, own[kind][index]));
    say($("shapes").children[place].lastChild, lines.join("\n"));
  });
  const warnings = totals.flatMap((own, model) => (own.warnings ?? []).map((text) => names[model] + text));
  say($("warnings"), warnings.join("\n"));
  const whole = final && state.analysis.state === "done";
  const counting = state.scene.lines.length + state.scene.zones.length > 0;
  say($("counts-note"), error || (!counting ? "" : whole ? "Over all the frames." : `Over the first ${counted(state.times.length, "frame")}.`));
}

watch(showTotals);
