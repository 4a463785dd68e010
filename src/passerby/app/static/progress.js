// How far the analysis and any other long work have come.

import { change, state, watch } from "./api.js";
import { $, attempt, clock, complain, counted, say, showProgress } from "./dom.js";

function summary({ state: stage, done, total, seconds, live, error }) {
  const frames = counted(done, "frame");
  const speed = `${(done / Math.max(seconds, 1e-3)).toFixed(0)} a second`;
  if (stage === "failed") return error;
  if (stage === "cancelled") return `Stopped after ${frames}.`;
  if (stage === "done") return state.media.kind === "photo" ? `Done in ${seconds.toFixed(2)} s.` : `Done: ${frames}, ${speed}.`;
  if (!done) return "Starting. The very first run compiles for this CPU, which takes some seconds.";
  return live || done > total ? `${frames}, ${speed}` : `${done.toLocaleString("en")} of ${counted(total, "frame")}, ${speed}`;
}

const SILENT_SECONDS = 2;

/** What a stream has missed. */
function lapses({ state: stage, live, done, silent, dropped, kept, outages, changed_at: changed }) {
  const latest = outages.slice(-3).map(([start, end]) => `${clock(start)} to ${clock(end)}`);
  return [
    live && stage === "running" && done > 0 && silent > SILENT_SECONDS && `No picture for ${Math.round(silent)} s. It keeps trying, and counts nobody meanwhile.`,
    outages.length > 0 && `${counted(outages.length, "outage")}, in which nobody was counted${outages.length > 3 ? ", most lately" : ""}: ${latest.join(", ")}.`,
    dropped > 0 && `${counted(dropped, "frame")} dropped to keep up, which is ${((100 * dropped) / (dropped + kept)).toFixed(1)} %.`,
    changed !== null && `The settings were changed at ${clock(changed)}. The counts before then stay as they were.`,
  ].filter(Boolean);
}

watch(() => {
  const { analysis, chore } = state;
  if (!analysis) return;
  say($("progress-text"), summary(analysis));
  say($("lapses"), lapses(analysis).join("\n"));
  showProgress($("progress"), analysis.done, analysis.total);
  $("progress").hidden = $("cancel").hidden = analysis.state !== "running";
  $("restart").hidden = analysis.state === "running" || (analysis.state === "done" && state.media.kind !== "stream");
  say($("cancel"), analysis.live ? "Stop" : "Cancel");
  $("chore").hidden = chore?.state !== "running";
  say($("chore-text"), chore?.step ?? "");
  showProgress($("chore-progress"), chore?.done, chore?.total > 1 && chore.total);
});

for (const name of ["analysis", "chore"]) {
  watch(() => state[name]?.state === "failed" && complain(state[name].error), () => [state[name]?.number, state[name]?.state]);
}

$("cancel").onclick = attempt(() => change("POST", "cancel/analysis"));
$("chore-cancel").onclick = attempt(() => change("POST", "cancel/chore"));
$("restart").onclick = attempt(() => change("POST", "restart"));
