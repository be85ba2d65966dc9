// Figures over time.

import { h } from "../dom.js";
import { count, day, duration, finePercent } from "../format.js";
import { key } from "./meters.js";
import { muted } from "./widgets.js";

const shortestSpan = 60_000;

// roundUp gives the top of an axis, whose half is a whole number too.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return Math.max(2, [1, 2, 4, 6, 8, 10].find((step) => step * power >= value) * power);
}

function chart(legend, ticks, plot, ends) {
  return h("figure", { class: "chart" },
    h("figcaption", { class: "legend" }, legend),
    h("div", { class: "y-axis", "aria-hidden": true }, ticks.map((tick) => muted(tick))),
    plot,
    h("div", { class: "x-axis", "aria-hidden": true }, ends.map((end) => muted(end))));
}

// lines draws each series, a [field, label] of the samples, and shades the area under the first.
export function lines(samples, series) {
  const latest = samples.at(-1)?.time;
  const span = Math.max(shortestSpan, latest - samples[0]?.time || 0);
  const top = roundUp(Math.max(0, ...series.flatMap(([field]) => samples.map((sample) => sample[field]))));
  const x = (sample) => (100 - (100 * (latest - sample.time)) / span).toFixed(2);
  const line = (field) => "M" + samples.map((sample) => `${x(sample)} ${(100 - (100 * sample[field]) / top).toFixed(2)}`).join("L");
  const [[shaded]] = series;
  return chart(series.map(([field, label]) => key(field, label)), [top, top / 2, 0].map(count),
    h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true },
      h("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" }),
      samples.length > 1 && [
        h("path", { class: `area ${shaded}`, d: `${line(shaded)}V100H${x(samples[0])}Z` }),
        series.toReversed().map(([field]) => h("path", { class: `line ${field}`, d: line(field) })),
      ]),
    [`${duration(span)} ago`, "now"]);
}

// stacks draws a column for each day, split among the series. Each is {name, label, values},
// with a value for each day. `describe` words a value, and `full` is that of a whole column.
export function stacks(days, series, { full, describe }) {
  const totals = days.map((_, i) => series.reduce((sum, { values }) => sum + values[i], 0));
  const highest = Math.max(...totals) / full;
  const top = [0.001, 0.01, 0.02, 0.1, 0.2, 0.5, 1].find((step) => step >= highest) ?? Math.ceil(highest);
  return chart(series.map(({ label }, i) => key(`series-${i}`, label)), [top, top / 2, 0].map(finePercent),
    h("div", { class: "stacks" }, days.map((date, d) => h("div", { key: date }, series.map(({ name, values }, i) => values[d] > 0 &&
      h("i", { class: `series-${i}`, style: { height: `${(100 * values[d]) / full / top}%` }, title: `${name}, ${day(date, "UTC")}: ${describe(values[d])}` }))))),
    [days[0], days[days.length >> 1], days.at(-1)].map((date) => day(date, "UTC")));
}
