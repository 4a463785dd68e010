// Saving results.

import { change, request, state, url, watch } from "./api.js";
import { $, attempt, html, recall, remember, say } from "./dom.js";

function nameIn(response) {
  const header = response.headers.get("Content-Disposition");
  return header.match(/filename="(.*)"/)?.[1] ?? decodeURIComponent(header.split("''")[1]);
}

for (const button of document.querySelectorAll("[data-download]")) {
  // Fetched first, so that a failure shows as a message and is not saved as the file.
  button.onclick = attempt(async () => {
    const response = await request(`downloads/${button.dataset.download}`, { query: { blur: $("blur").checked } });
    const href = URL.createObjectURL(await response.blob());
    html("a", { href, download: nameIn(response) }).click();
    setTimeout(URL.revokeObjectURL, 60_000, href);
  });
}

for (const button of document.querySelectorAll("[data-prepare]")) {
  button.onclick = attempt(async () => {
    await change("POST", `prepare/${button.dataset.prepare}`, { blur: $("blur").checked, audit: Number($("audit").value) });
    remember("awaited", state.prepared.number);
  });
}

$("blur").checked = recall("blur");
$("blur").onchange = () => remember("blur", $("blur").checked);
$("prepared").href = url("prepared");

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
  $("prepared").hidden = state.prepared?.state !== "done";
  say($("prepared"), `Save ${state.prepared?.name} again`);
  if (!$("prepared").hidden && state.prepared.number === recall("awaited")) {
    remember("awaited", null);
    $("prepared").click();
  }
});
