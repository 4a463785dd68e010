// Saving results.

import { change, request, state, url, watch } from "./api.js";
import { $, attempt, html, say } from "./dom.js";

/** The number of the task that is drawing a video for this page. */
let awaited = null;

function nameIn(response) {
  const header = response.headers.get("Content-Disposition");
  return header.match(/filename="(.*)"/)?.[1] ?? decodeURIComponent(header.split("''")[1]);
}

for (const button of document.querySelectorAll("[data-download]")) {
  // Fetched first, so that a failure shows as a message and is not saved as the file.
  button.onclick = attempt(async () => {
    const response = await request(`downloads/${button.dataset.download}`);
    const href = URL.createObjectURL(await response.blob());
    html("a", { href, download: nameIn(response) }).click();
    setTimeout(URL.revokeObjectURL, 60_000, href);
  });
}

$("video").onclick = attempt(async () => {
  awaited = (await (await change("POST", "video")).json()).number;
});

watch(() => {
  if (!state.media) return;
  const has = {
    ended: state.analysis.state !== "running" && state.times.length > 0,
    shapes: state.scene.lines.length + state.scene.zones.length + state.scene.ignore.length > 0,
    adapted: Boolean(state.adaptation),
    idle: state.chore?.state !== "running",
  };
  for (const button of document.querySelectorAll("[data-needs]")) {
    button.disabled = !button.dataset.needs.split(" ").every((need) => has[need]);
  }
  const whose = state.choices.compare ? `These are the results of “${state.choices.model}”.` : "";
  say($("download-note"), state.analysis.state === "running" ? "Ready when all the frames are done, or you stop." : whose);
  if (state.chore?.number === awaited && state.chore.state === "done") {
    awaited = null;
    html("a", { href: url("video"), download: "" }).click();
  }
});
