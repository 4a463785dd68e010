// The models and their settings.

import { change, state, watch } from "./api.js";
import { $, attempt, html, say } from "./dom.js";

const fields = $("choices").elements;
const showThreshold = () => say($("threshold-value"), fields.threshold.valueAsNumber.toFixed(2));

function show() {
  const options = () => Object.entries(state.models).map(([name, title]) => html("option", { value: name, title }, name));
  fields.model.replaceChildren(...options());
  fields.compare.replaceChildren(html("option", { value: "" }, "nothing"), ...options());
  for (const [name, value] of Object.entries(state.choices)) fields[name].value = value ?? "";
  showThreshold();
}

const send = attempt(async (event) => {
  event.preventDefault();
  if (!event.target.name) return;
  const { name, value, type } = event.target;
  const typed = value === "" ? null : type.startsWith("select") ? value : Number(value);
  await change("PUT", "choices", { ...state.choices, [name]: typed }).catch((error) => {
    show();
    throw error;
  });
});

$("choices").onchange = $("choices").onsubmit = send;
fields.threshold.oninput = showThreshold;
watch(show, () => [state.models, state.choices]);
watch(() => ($("unadapted").hidden = !state.unadapted));
