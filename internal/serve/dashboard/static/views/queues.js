// The queue tree, or the queues that a filter keeps.

import { changed, go, to } from "../address.js";
import { h } from "../dom.js";
import { count, plural } from "../format.js";
import { choice, resourceChoice, searchBox, tabs, toolbar } from "../parts/controls.js";
import { link, queueLink } from "../parts/links.js";
import { key, meter, meters } from "../parts/meters.js";
import { pager, readPage, table } from "../parts/table.js";
import { badge, empty, heading, muted, ofLimit, panel } from "../parts/widgets.js";
import { columns, inWords, pressing } from "../resources.js";

const rows = 50;
const filters = [["", "All"], ["pending", "With pending asks"], ["at-max", "Blocked at max"], ["below-guarantee", "Below guarantee"], ["suspended", "Suspended"]];
const orders = [["", "Tree"], ["share", "Largest share"], ["running", "Most running"], ["pending", "Most pending"], ["at-max", "Most blocked at max"], ["below-guarantee", "Furthest below guarantee"]];

export const queueLegend = h("span", { class: "legend optional" }, key("used", "in use"), key("borrowed", "above guarantee"), key("full", "at max"), key("mark", "guarantee"));

export const queues = {
  title: "Queues",
  section: "queues",

  load: (at, read) => readPage(read, "tree", { queue: at.queue, only: at.only, sort: at.sort, open: at.open?.split(","), close: at.close?.split(",") }, at, rows),

  draw: (at, tree) => [
    heading(at.queue ? ["Queues in ", queueLink(at.queue)] : "Queues", { actions: queueLegend }),
    panel("queues", {},
      tabs("only", "Which queues", filters.map(([value, text]) => [value, text, tree.counts[value || "all"]])),
      toolbar(searchBox("Find a queue"), choice("sort", "Sort", orders), resourceChoice()),
      tree.total > 0 ? queueTable(at, tree, { sortable: true }) : empty("No queue matches."),
      pager(tree, rows)),
  ],
};

export const amountsOf = (queue) => ({ used: queue.allocated, max: queue.max, guaranteed: queue.guaranteed, scale: queue.ceiling });

export function queueBadges(queue) {
  return [
    queue.suspended && badge("suspended", "bad"),
    queue.draining && badge("draining", "warn"),
    queue.blockedAtMax > 0 && h("span", { class: "badge warn", title: `A max holds back ${plural(queue.blockedAtMax, "ask")}` }, "at max"),
    queue.belowGuarantee && h("span", { class: "badge owed", title: `It waits for ${queue.belowGuarantee.join(", ")}` }, "below guarantee"),
    queue.dynamic && badge("dynamic"),
    queue.withhold && badge("withholds"),
  ];
}

export function queueTable(at, tree, { sortable = false } = {}) {
  const flat = sortable && Boolean(at.only || at.search?.trim() || (at.sort && at.sort !== "tree"));
  const sort = (name) => (sortable ? name : undefined);
  return table([
    { title: "Queue", cell: (queue) => name(at, queue, flat ? undefined : queue.depth - tree.top.depth) },
    ...columns().map((resource) => ({ title: resource, width: "19%", cell: (queue) => meter(resource, amountsOf(queue)) })),
    {
      title: "Running", width: "6.2rem", kind: "number", sort: sort("running"),
      cell: (queue) => h("a", { href: to("applications", { queue: queue.path }), title: `The applications in ${queue.path}` }, ofLimit(queue.runningApplications, queue.maxApplications)),
    },
    {
      title: "Pending asks", width: "8.2rem", kind: "number", sort: sort("pending"),
      cell: (queue) => (queue.pendingAsks > 0
        ? h("a", { href: to("applications", { queue: queue.path, state: "waiting" }), title: inWords(queue.pending).join(", ") }, count(queue.pendingAsks))
        : muted("0")),
    },
  ], tree.items, (queue) => queue.path);
}

// name is a queue's last part, at its depth in the tree, or without a depth its whole path.
function name(at, queue, depth) {
  const hidden = new Set([...pressing({ used: queue.allocated, limit: queue.ceiling, pending: queue.pending }), ...queue.belowGuarantee ?? []]);
  for (const resource of columns()) hidden.delete(resource);
  return [
    h("div", { class: depth === undefined ? "name" : "name branch", style: { "--depth": Math.min(depth ?? 0, 10) } },
      depth !== undefined && queue.children > 0 && foldButton(at, queue),
      depth === undefined ? queueLink(queue.path) : link(to("queue", { id: queue.path }), queue.path.slice(queue.path.lastIndexOf(".") + 1)),
      " ", queueBadges(queue)),
    meters(amountsOf(queue), [...hidden]),
  ];
}

function foldButton(at, { path, open, children }) {
  const list = (parameter, add) => [...(at[parameter]?.split(",") ?? []).filter((each) => each !== path), ...(add ? [path] : [])].join(",");
  return h("button", {
    type: "button", class: "fold", "aria-expanded": open, "aria-label": `${plural(children, "queue")} in ${path}`,
    onclick: () => go(changed({ open: list("open", !open), close: list("close", open), offset: at.offset })),
  });
}
