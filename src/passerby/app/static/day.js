// One shape's day by the hour, against the same day last week.

import { html, svg } from "./dom.js";

const [WIDTH, HEIGHT, FOOT] = [288, 64, 12];

/** For each hour of the clock: its crossings or visits, or null if it was not observed. */
function byHour({ hours, shapes }, { camera, kind, name }) {
  const own = shapes.find((shape) => shape.camera === camera && shape.kind === kind && shape.name === name);
  const totals = Array(24).fill(null);
  hours.forEach((time, row) => {
    if (own?.in[row] != null) totals[Number(time.slice(11, 13))] += own.in[row] + (kind === "line" ? own.out[row] : 0);
  });
  return totals;
}

export function dayChart({ day, week_before: before }, shape) {
  const [now, then] = [byHour(day, shape), byHour(before, shape)];
  const [most, step] = [Math.max(...now, ...then, 1), WIDTH / 24];
  const y = (count) => (HEIGHT - FOOT) * (1 - (0.95 * count) / most);
  const told = (count) => count ?? "not observed";
  const hours = now.map((count, hour) =>
    svg(
      "g",
      {},
      svg("title", {}, `${hour}:00: ${told(count)} today, ${told(then[hour])} last week`),
      count === null ? "" : svg("rect", { x: hour * step + 1, width: step - 2, y: y(count) - 1, height: y(0) - y(count) + 1 }),
      then[hour] === null ? "" : svg("path", { d: `M${hour * step} ${y(then[hour])}h${step}` }),
      hour % 6 ? "" : svg("text", { x: hour * step, y: HEIGHT - 1 }, `${hour}:00`),
    ),
  );
  const total = then.some((count) => count !== null) ? `${then.reduce((sum, count) => sum + count, 0)} in all` : "not observed";
  const legend = `${shape.kind === "line" ? "Crossings" : "Visits"} an hour, up to ${most}. Bars: today. Lines: last week, ${total}.`;
  const chart = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": legend }, ...hours);
  return html("figure", { class: "day" }, chart, html("figcaption", { class: "hint" }, legend));
}
