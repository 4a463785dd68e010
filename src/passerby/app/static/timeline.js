// The chart of how many people are in view, behind the slider that seeks.

import { state, watch } from "./api.js";
import { $, say } from "./dom.js";

const canvas = $("timeline").querySelector("canvas");

function draw() {
  if (!state.media) return;
  const { inView, analysis } = state;
  const length = Math.max(analysis.state === "running" ? Math.max(analysis.total, analysis.kept) : 0, inView.length, 1);
  const peak = inView.reduce((most, counts) => Math.max(most, ...counts), 0);
  $("seek").max = length - 1;
  say($("timeline-peak"), `people in view, at most ${peak}`);

  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  const context = Object.assign(canvas, { width, height }).getContext("2d");
  const style = getComputedStyle(canvas);
  for (const model of (inView[0] ?? []).keys()) {
    context.fillStyle = style.getPropertyValue(model ? "--for" : "--accent");
    context.globalAlpha = model ? 1 : 0.45;
    for (let x = 0; x < width; x++) {
      const first = Math.floor((x / width) * length);
      const frames = inView.slice(first, Math.max(first + 1, Math.floor(((x + 1) / width) * length)));
      const bar = (Math.max(0, ...frames.map((counts) => counts[model])) / Math.max(peak, 1)) * height * 0.64;
      if (frames.length) context.fillRect(x, height - bar, 1, model ? 2 * devicePixelRatio : bar);
    }
  }
}

new ResizeObserver(draw).observe(canvas);
watch(draw, () => [state.revision, state.times.length, state.analysis?.state]);
