import { refresh, state } from "./api.js";
import { $, complain } from "./dom.js";
import "./opening.js";
import "./player.js";
import "./timeline.js";
import "./progress.js";
import "./choices.js";
import "./drawing.js";
import "./history.js";
import "./totals.js";
import "./crossings.js";
import "./why.js";
import "./adapting.js";
import "./downloads.js";

const BUSY_MS = 150;
const IDLE_MS = 600;

$("alert-close").onclick = () => complain("");

async function poll(wasLost) {
  const lost = await refresh().then(() => "", (error) => error.message);
  if (lost || wasLost) complain(lost);
  const busy = state.counts?.final === false || state.chore?.state === "running";
  setTimeout(poll, busy && !lost ? BUSY_MS : IDLE_MS, lost);
}

poll("");
