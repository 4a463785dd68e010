// Undo and redo of the shapes, and the question about those of other footage.

import { change, state, watch } from "./api.js";
import { $, attempt, say } from "./dom.js";

const edit = attempt((action) => change("POST", `scene/${action}`));

for (const action of ["undo", "redo", "bring_along", "leave_behind"]) $(action).onclick = () => edit(action);

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=range], [type=checkbox])");
  if (!state.media || isTyping || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  edit(event.shiftKey ? "redo" : "undo");
});

watch(() => {
  const { undo, redo, left_behind: size } = state.history;
  [$("undo").disabled, $("redo").disabled, $("left-behind").hidden] = [!undo, !redo, !size];
  say($("left-behind-text"), `Your shapes were drawn on frames of ${size?.join(" × ")}, and are kept for those. Use them here too?`);
});
