// The models and their settings.

import { change, state, upload, watch } from "./api.js";
import { $, attempt, fill, html, say } from "./dom.js";

const fields = $("choices").elements;
const WORDS = ["model", "compare", "motion"];
const showThreshold = () => say($("threshold-value"), fields.threshold.valueAsNumber.toFixed(2));

function listModels() {
  const options = () => Object.entries(state.models).map(([name, title]) => html("option", { value: name, title }, name));
  fields.model.replaceChildren(...options());
  fields.compare.replaceChildren(html("option", { value: "" }, "nothing"), ...options());
}

function show() {
  if (state.pending) return;
  for (const [name, value] of Object.entries(state.choices)) fill(fields[name], value);
  fields.source_fps.disabled = state.media?.kind === "stream";
  $("unadapted").hidden = !state.unadapted;
  say($("notice"), state.notice);
  showThreshold();
}

$("choices").onsubmit = (event) => event.preventDefault();
$("choices").onchange = attempt(({ target: { name, value } }) =>
  name && change("PATCH", "choices", { [name]: value === "" ? null : WORDS.includes(name) ? value : Number(value) }),
);
fields.threshold.oninput = showThreshold;

$("open-model").onclick = () => $("model-file").click();
$("model-file").onchange = attempt(() => {
  const [file] = $("model-file").files;
  $("model-file").value = "";
  return file && upload("model", file, () => {}, new AbortController().signal, { person_class: $("person-class").value });
});
watch(listModels, () => state.models);
watch(show);
