// How far the analysis and any other long work have come.

import { change, state, watch } from "./api.js";
import { $, attempt, complain, counted, say, showProgress } from "./dom.js";

function summary({ state: stage, done, total, seconds, live, error }) {
  const frames = counted(done, "frame");
  const speed = `${(done / Math.max(seconds, 1e-3)).toFixed(0)} a second`;
  if (stage === "failed") return error;
  if (stage === "cancelled") return `Stopped after ${frames}.`;
  if (stage === "done") return state.media.kind === "photo" ? `Done in ${seconds.toFixed(2)} s.` : `Done: ${frames}, ${speed}.`;
  if (!done) return "Starting. The very first run compiles for this CPU, which takes some seconds.";
  return live || done > total ? `${frames}, ${speed}` : `${done.toLocaleString("en")} of ${counted(total, "frame")}, ${speed}`;
}

watch(() => {
  const { analysis, chore } = state;
  if (!analysis) return;
  say($("progress-text"), summary(analysis));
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
