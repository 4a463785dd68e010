// Adapting the model to this camera, and the boxes that were marked for it.

import { change, state, watch } from "./api.js";
import { $, attempt, counted, html, say } from "./dom.js";

const INVITATION = "Learns this fixed camera from the footage, without labels. It drops what you marked “not a person”.";

function outcome({ site, notes, held_back: held }) {
  const doubts = held ? [`It held back ${counted(held, "still figure")}. Mark any that is not a person, and adapt again.`] : [];
  return [`Adapted to ${site}.`, ...notes, ...doubts].join("\n");
}

function row({ where, box }, number) {
  const text = `Not a person: ${where}, at ${box.slice(0, 2).map(Math.round).join(", ")}`;
  const onclick = attempt(() => change("DELETE", `marks/${number}`));
  return html("li", {}, text, html("button", { class: "quiet", "aria-label": `Undo: ${text}`, onclick }, "×"));
}

watch(() => $("marks").replaceChildren(...state.marks.map(row)), () => state.marks);
watch(() => {
  say($("adapt-text"), state.adaptation ? outcome(state.adaptation) : INVITATION);
  $("adapt").disabled = state.chore?.state === "running";
  say($("adapt"), $("adapt").disabled ? "Working…" : "Adapt to this camera");
});
$("adapt").onclick = attempt(() => change("POST", "adapt", { teacher: $("teacher").value || null, fine_tune: $("fine-tune").checked }));
watch(() => {
  const chosen = $("teacher").value;
  const options = Object.keys(state.models).map((name) => html("option", { value: name }, name));
  $("teacher").replaceChildren(html("option", { value: "" }, "the model itself"), ...options);
  $("teacher").value = chosen;
}, () => state.models);
