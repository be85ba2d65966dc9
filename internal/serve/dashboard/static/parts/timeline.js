// A time line: one lane for each thing, with now near the left edge.

import { h } from "../dom.js";
import { clock, day, relative } from "../format.js";
import { shown } from "../shown.js";

const [minute, hour, oneDay] = [60_000, 3_600_000, 86_400_000];

// spans are the lengths on offer: [parameter, text, length, distance between ticks].
export const spans = [
  ["2m", "2 min", 2 * minute, minute / 2], ["15m", "15 min", 15 * minute, 3 * minute], ["2h", "2 hours", 2 * hour, hour / 2],
  ["12h", "12 hours", 12 * hour, 3 * hour], ["2d", "2 days", 2 * oneDay, 12 * hour], ["14d", "2 weeks", 14 * oneDay, 3 * oneDay],
  ["90d", "3 months", 90 * oneDay, 21 * oneDay],
];

// The part of the line that lies before now.
const past = 0.08;

// captionPlace puts a caption inside a long stretch, and else on the side that has more room.
function captionPlace(left, right) {
  if (right - left > 45) return { left: `${Math.max(left, 100 * past)}%` };
  return left > 100 - right ? { right: `${100 - left}%` } : { left: `${right}%` };
}

// timeline draws lanes {key, label, kind, from, until, since, text}, whose times may be absent.
// The wait from `since` to `from` is a thin line. Without a span it takes the shortest that shows each start.
export function timeline(lanes, spanName) {
  const { now } = shown;
  const farthest = Math.max(0, ...lanes.map(({ from, until }) => (Date.parse(from) > now ? Date.parse(from) : Date.parse(until) || now) - now));
  const [, , length, step] = spans.find(([name]) => name === spanName) ?? spans.find(([, , each]) => 0.8 * each >= farthest) ?? spans.at(-1);
  const start = now - past * length;
  const place = (time) => Math.min(100, Math.max(0, (100 * (time - start)) / length));
  const stretch = (from, until) => ({ left: `${place(from)}%`, width: `${place(until) - place(from)}%` });

  const zone = new Date(now).getTimezoneOffset() * minute;
  const ticks = [];
  for (let tick = Math.ceil((now + 0.1 * length - zone) / step) * step + zone; place(tick) < 95; tick += step) ticks.push(tick);
  const tickText = (tick) => (step < minute ? clock(tick) : step >= oneDay || clock(tick) === "00:00:00" ? day(tick) : clock(tick).slice(0, 5));
  const rules = [h("i", { class: "rule now", style: { left: `${place(now)}%` } }), ticks.map((tick) => h("i", { class: "rule", style: { left: `${place(tick)}%` } }))];

  return h("ul", { class: "timeline" },
    h("li", { class: "axis", "aria-hidden": true }, h("div"), h("div", { class: "track" },
      h("span", { class: "now", style: { left: `${place(now)}%` } }, "now"),
      ticks.map((tick) => h("span", { style: { left: `${place(tick)}%` } }, tickText(tick))))),
    lanes.map((lane) => {
      const [from, until] = [Date.parse(lane.from) || -Infinity, Date.parse(lane.until) || Infinity];
      return h("li", { key: lane.key, class: lane.chosen ? "chosen" : undefined },
        h("div", null, lane.label),
        h("div", { class: "track" },
          lane.since && h("i", { class: "wait", style: stretch(Date.parse(lane.since), from) }),
          place(from) === 100 ? h("span", { class: "beyond" }, `${relative(from, now)} →`)
            : until > start && [
              h("i", { class: `stretch ${lane.kind}`, style: stretch(from, until) }),
              h("span", { class: "caption", style: captionPlace(place(from), place(until)) }, lane.text),
            ],
          rules));
    }));
}
