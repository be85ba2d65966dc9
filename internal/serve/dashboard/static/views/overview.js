// A partition at a glance.

import { to } from "../address.js";
import { h } from "../dom.js";
import { amount, count, percent, plural, rate } from "../format.js";
import { lines } from "../parts/charts.js";
import { link } from "../parts/links.js";
import { bar } from "../parts/meters.js";
import { blockerName, blockerTone } from "../parts/reasons.js";
import { empty, figures, muted, panel } from "../parts/widgets.js";
import { namesIn } from "../resources.js";
import { applicationTable } from "./applications.js";
import { queueLegend, queueTable } from "./queues.js";

// Rates are means over this many one-second samples.
const smoothing = 5;
const queueRows = 12;

export const overview = {
  title: "Overview",
  section: "",

  load: (at, read) => Promise.all([
    read("overview", { brief: true }),
    read("tree", { limit: queueRows, open: at.open?.split(","), close: at.close?.split(",") }),
    read("applications", { pending: true, limit: 5 }),
  ]),

  draw(at, [summary, tree, waiting]) {
    const history = smoothed(summary.history);
    return [
      h("h1", { class: "unseen" }, "Overview"),
      totals(summary, waiting, history.at(-1)),
      panel("throughput", { title: "Throughput", aside: "all partitions", width: 2 }, h("div", { class: "charts" },
        lines(history, [["allocated", "placed per second"], ["released", "released"]]),
        lines(history, [["pendingAsks", "pending asks"]]))),
      panel("utilization", { title: "Utilisation", aside: "nodes, from empty to full", width: 2 }, h("div", { class: "summary" }, utilizations(summary.utilization))),
      panel("blocked", { title: "Why asks wait", width: 2 }, h("div", { class: "summary" }, blockers(summary.blocked))),
      panel("queues", { title: "Queues", aside: [queueLegend, link(to("queues"), `All ${count(tree.counts.all)}`)] }, queueTable(at, tree)),
      panel("applications", { title: "Waiting longest", aside: link(to("applications", { state: "waiting" }), `All ${count(waiting.total)}`) },
        waiting.total > 0 ? applicationTable(waiting.items) : empty("Nothing is waiting.")),
    ];
  },
};

function smoothed(samples) {
  return samples.map((sample, i) => {
    const recent = samples.slice(Math.max(0, i + 1 - smoothing), i + 1);
    const mean = (field) => recent.reduce((sum, each) => sum + each[field], 0) / recent.length;
    return { time: Date.parse(sample.time), allocated: mean("allocated"), released: mean("released"), pendingAsks: sample.pendingAsks };
  });
}

function totals({ partition, counters }, waiting, latest) {
  return figures(
    ["Applications", count(partition.applications - partition.completing), `${count(waiting.total)} waiting`, to("applications")],
    ["Allocations", count(partition.allocations), `${count(counters.preempted)} preempted so far`, to("applications", { state: "running", sort: "allocations" })],
    ["Pending asks", count(partition.pendingAsks), `of ${plural(waiting.total, "application")}`, to("applications", { state: "waiting", sort: "pending" })],
    ["Nodes", count(partition.nodes), partition.nodes ? `${count(partition.drainedNodes)} drained` : "none has joined", to("nodes")],
    ["Placed per second", rate(latest?.allocated ?? 0), `${count(counters.allocated)} so far`]);
}

function utilizations(entries) {
  const byName = Object.fromEntries(entries.map((entry) => [entry.resource, entry]));
  return entries.length > 0 ? namesIn(byName).map((name) => utilization(byName[name])) : empty("No node offers any resource.");
}

function utilization({ resource, used, reserved, capacity, nodes }) {
  const most = Math.max(1, ...nodes);
  const captions = nodes.map((n, tenth) => `${plural(n, "node")} at ${10 * tenth}–${10 * tenth + 10}%`);
  return h("div", { key: resource, class: "resource" },
    h("div", null,
      h("b", null, percent(used / capacity)), " ", resource,
      h("div", { class: "note" }, `${amount(resource, used, capacity)} of ${amount(resource, capacity, used)}`, reserved > 0 && `, ${amount(resource, reserved)} reserved`)),
    h("div", { class: "histogram", role: "img", "aria-label": captions.filter((_, tenth) => nodes[tenth] > 0).join(", ") },
      nodes.map((n, tenth) => h("div", { title: captions[tenth] }, h("i", { style: { height: n > 0 ? `max(2px, ${(100 * n) / most}%)` : "0" } })))));
}

function blockers(blocked) {
  if (blocked.length === 0) return empty("No ask is pending.");
  return h("ul", { class: "ranking" }, blocked.map(({ blocker, asks }) => h("li", { key: blocker },
    link(to("applications", { state: "waiting", blocker }), blockerName(blocker)),
    bar([[blockerTone(blocker) || "used", asks / blocked[0].asks]]),
    muted(count(asks)))));
}
