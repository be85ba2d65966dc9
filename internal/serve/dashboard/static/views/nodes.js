// The nodes, one by one or grouped by a label.

import { changed, to } from "../address.js";
import { h } from "../dom.js";
import { capital, count, percent, plural } from "../format.js";
import { maintenanceButton, reserveButton } from "../operate/reserve.js";
import { choice, exactFilters, resourceChoice, searchBox, tabs, toolbar } from "../parts/controls.js";
import { applicationLink, link, nodeLink, queueLink, reservationLink } from "../parts/links.js";
import { key, meter, meters } from "../parts/meters.js";
import { pager, readPage, table } from "../parts/table.js";
import { badge, empty, fromNow, heading, muted, none, note, panel } from "../parts/widgets.js";
import { amountOf, columns, namesIn, pressing } from "../resources.js";

const tones = new Map([["cordoned", "bad"], ["drained", "bad"], ["maintenance", "warn"], ["reserved", "owed"], ["held", ""], ["booked", ""]]);
const closing = ["cordoned", "drained", "maintenance"];
const orders = [["", "By name"], ["share", "Fullest first"], ["free", "Emptiest first"], ["allocations", "Most allocations"]];
const groupsPerPage = 24;
const claimsInRow = 2;

export const conditionBadge = (condition) => badge(condition, tones.get(condition));

export function amountsOf({ allocated, occupied, reserved, capacity }) {
  const used = namesIn(allocated, occupied).map((name) => [name, (amountOf(allocated, name) ?? 0) + (amountOf(occupied, name) ?? 0)]);
  return { used: Object.fromEntries(used), reserved, max: capacity };
}

export const nodes = {
  title: "Nodes",
  section: "nodes",

  load(at, read) {
    const filters = { only: at.only, label: at.label, sort: at.sort };
    if (!at.by) return Promise.all([readPage(read, "nodes", { ...filters, counts: true }, at)]);
    return Promise.all([
      read("nodes", { ...filters, counts: true, search: at.search?.trim(), limit: 1 }),
      readPage(read, "node-groups", { ...filters, by: at.by }, at, groupsPerPage),
    ]);
  },

  draw(at, [page, groups]) {
    const { all, conditions, labels } = page.counts;
    const groupings = [...new Set([...labels, at.by ?? []].flat())].map((label) => [label, label]);
    return [
      heading("Nodes", { actions: [maintenanceButton(), reserveButton()] }),
      panel("nodes", {},
        tabs("only", "Which nodes", [["", "All", all], ...[...tones.keys()].map((condition) => [condition, capital(condition), conditions[condition] ?? 0])]),
        toolbar(searchBox("Find a node"), exactFilters("label"), groupings.length > 0 && choice("by", "Group by", [["", "Nothing"], ...groupings]),
          choice("sort", "Sort", orders), !groups && resourceChoice()),
        page.total === 0 ? empty(at.only || at.label || at.search ? "No node matches." : "No node has joined this partition.")
          : groups ? [groupCards(at.by, groups.items), pager(groups, groupsPerPage)] : [nodeTable(page.items), pager(page)]),
    ];
  },
};

function nodeTable(items) {
  const name = (node) => {
    const amounts = amountsOf(node);
    const unclaimed = (node.conditions ?? []).filter((condition) => !node.claims?.some(({ kind }) => kind === condition));
    return [h("div", { class: "name" }, nodeLink(node.id), " ", unclaimed.map(conditionBadge)),
      meters(amounts, pressing({ used: amounts.used, limit: node.capacity }))];
  };
  return table([
    { title: "Node", cell: name },
    ...columns().map((resource) => ({
      title: resource, width: "15%", cell: (node) => (amountOf(node.capacity, resource) ? meter(resource, amountsOf(node)) : none),
    })),
    { title: "Allocations", width: "7.4rem", kind: "number", sort: "allocations", cell: (node) => count(node.allocations) },
    { title: "Kept for", width: "29%", kind: "wide", cell: ({ claims = [] }) => keptFor(claims) },
  ], items, ({ id }) => id);
}

function keptFor(claims) {
  const current = claims.toSorted((a, b) => Boolean(a.upcoming) - Boolean(b.upcoming));
  return [
    current.slice(0, claimsInRow).map((claim) => h("div", null, conditionBadge(claim.kind), " ",
      claim.application ? applicationLink(claim.application) : claim.queue ? queueLink(claim.queue) : reservationLink(claim.reservation),
      claim.upcoming && muted(" ", fromNow(claim.from)))),
    claims.length > claimsInRow && note(`and ${count(claims.length - claimsInRow)} more`),
  ];
}

function groupCards(label, groups) {
  return [
    h("ul", { class: "cards" }, groups.map((group) => h("li", { key: group.value },
      h("div", { class: "card-title" }, link(changed({ by: "", label: `${label}=${group.value}` }), group.value || "Without this label"), muted(plural(group.nodes, "node"))),
      h("div", { class: "tiles" }, group.members.map(tile), group.nodes > group.members.length && muted(`+${count(group.nodes - group.members.length)}`)),
      meters({ used: group.used, reserved: group.reserved, max: group.capacity })))),
    h("div", { class: "legend foot" }, key("used", "a node, filled by its fullest resource"), key("reserved", "reserved"), key("closed", "closed")),
  ];
}

function tile({ id, share, conditions = [] }) {
  const text = [id, percent(share), ...conditions].join(", ");
  const kind = conditions.some((condition) => closing.includes(condition)) ? "closed" : conditions.includes("reserved") ? "reserved" : "used";
  return h("a", { key: id, href: to("node", { id }), class: `tile ${kind}`, title: text, "aria-label": text, style: { "--share": `${100 * Math.min(1, share)}%` } });
}
