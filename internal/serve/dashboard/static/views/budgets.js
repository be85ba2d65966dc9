// Budgets, and how much of each is spent.

import { h } from "../dom.js";
import { hours, hourUnit, percent } from "../format.js";
import { linkTo, queueLink } from "../parts/links.js";
import { bar } from "../parts/meters.js";
import { pager, table } from "../parts/table.js";
import { badge, empty, fromNow, muted, note, panel } from "../parts/widgets.js";
import { amountOf, namesIn } from "../resources.js";

export const budgetsPerPage = 10;

// The core warns of a budget from this share on.
const nearlySpent = 0.8;
const toneOf = (share) => (share >= 1 ? "bad" : share >= nearlySpent ? "warn" : "");

export function budgetPanel(page, { paged = false } = {}) {
  return panel("budgets", { title: "Budgets" },
    page.total === 0 ? empty("The queue file sets no budget.") : table([
      { title: "Of", width: "24%", cell: ({ kind, name, queue }) => [linkTo(kind, name), kind !== "queue" && note(`${kind}, in `, queueLink(queue))] },
      { title: "Spent", kind: "wide", cell: (budget) => h("div", { class: "meters" }, namesIn(budget.hours).map((name) => spending(budget, name))) },
      { title: "Status", width: "18%", cell: status },
      { title: "Renews", width: "18%", cell: ({ period, renews }) => [fromNow(renews), muted(`, each ${period}`)] },
    ], page.items, ({ kind, name, queue }) => JSON.stringify([kind, name, queue])),
    paged && pager(page, budgetsPerPage, "budgets"));
}

function spending(budget, name) {
  const spent = amountOf(budget.spent, name) ?? 0;
  const share = budget.hours[name] > 0 ? spent / budget.hours[name] : 1;
  return h("div", { class: "meter" },
    h("div", { class: "readings" }, h("span", null, hours(name, spent), muted(` / ${hours(name, budget.hours[name])} ${hourUnit(name)}`))),
    bar([[toneOf(share) || "used", share]]));
}

function status({ share, whenSpent }) {
  if (share < 1) return badge(`${percent(share)} spent`, toneOf(share));
  return badge(whenSpent === "last" ? "spent: runs last" : "spent: waits", "bad");
}
