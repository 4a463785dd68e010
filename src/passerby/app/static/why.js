// The explanation of one box, and marking it as not a person.

import { change, request, state, watch } from "./api.js";
import { $, attempt, html, say } from "./dom.js";
import { hold, player } from "./player.js";
import { events } from "./views.js";

let picked = null;

const signed = (value) => (value === null ? "none" : (value < 0 ? "−" : "+") + Math.abs(value).toFixed(2));
const cells = (...texts) => texts.map((text) => html("td", {}, text));

function clear(text = "Click a box to see why it was taken for a person, or drag one around somebody who was missed.") {
  picked = null;
  say($("why-title"), "Why?");
  say($("why-reason"), text);
  $("why-details").hidden = $("not-a-person").hidden = true;
}

function show(why) {
  const terms = Object.entries({ ...why.families, constant: why.constant });
  const largest = Math.max(...terms.map(([, value]) => Math.abs(value)), Number.MIN_VALUE);
  const bar = (value) => html("i", { class: value < 0 ? "against" : "for", style: { width: `${(100 * Math.abs(value)) / largest}%` } });
  say($("why-title"), `Why? Frame ${picked.position}`);
  say($("why-reason"), `${why.summary} ${why.advice}`);
  say($("why-technical"), why.reason);
  $("why-crop").src = why.crop;
  $("why-overlay").src = why.overlay;
  $("why-stages").replaceChildren(
    ...why.stages.map(({ name, score, total, cut }, row) =>
      html("tr", {}, ...cells(`${row + 1}. ${name}`, ...[score, total, cut].map(signed))),
    ),
  );
  $("why-families").replaceChildren(
    ...terms.map(([name, value]) => html("tr", {}, ...cells(name, signed(value)), html("td", { class: "bar" }, bar(value)))),
  );
  $("why-details").hidden = $("not-a-person").hidden = false;
  $("why").focus({ preventScroll: true });
  $("why").scrollIntoView({ block: "nearest" });
}

events.addEventListener("pick", attempt(async ({ detail }) => {
  hold();
  clear("Taking it apart…");
  const own = (picked = { ...detail, position: player.shown });
  const answer = await request("explain", { method: "POST", body: own }).catch((error) => {
    clear();
    throw error;
  });
  const why = await answer.json();
  if (own === picked) show(why);
}));

$("not-a-person").onclick = attempt(async () => {
  await change("POST", "marks", picked);
  clear("Marked. Adapt the model, and it will no longer be reported while it looks the same.");
  $("adapt").focus();
});

watch(() => clear(), () => [state.analysis?.number, state.choices]);
