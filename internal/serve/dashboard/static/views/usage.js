// Who has used what over time, the shares that fairness goes by, and budgets.

import { changed } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, finePercent, hours, hourUnit } from "../format.js";
import { announce } from "../operate/dialog.js";
import { stacks } from "../parts/charts.js";
import { choice, searchBox, tabs, toolbar } from "../parts/controls.js";
import { link, linkTo } from "../parts/links.js";
import { bar } from "../parts/meters.js";
import { pager, readPage, table } from "../parts/table.js";
import { empty, heading, joined, muted, note, panel } from "../parts/widgets.js";
import { amountOf, namesIn } from "../resources.js";
import { shown } from "../shown.js";
import { budgetPanel, budgetsPerPage } from "./budgets.js";

const oneDay = 86_400_000;
const periods = [["", "14 days"], ["7", "7 days"], ["30", "30 days"], ["90", "90 days"], ["365", "A year"]];
// The chart has a colour for each row of a page.
const rows = 8;

const dateOf = (time) => new Date(time).toISOString().slice(0, 10);

export const usage = {
  title: "Usage",
  section: "usage",

  async load(at, read, status) {
    const by = at.by ?? "queue";
    const length = Number(periods.find(([value]) => value === at.days)?.[0] || 14);
    const today = Date.parse(status.time);
    const days = Array.from({ length }, (_, i) => dateOf(today - (length - 1 - i) * oneDay));
    const resource = at.resource ?? namesIn(status.capacity)[0] ?? "vcore";
    const parent = by === "queue" && !at.search?.trim() ? (at.parent ?? "root") : undefined;
    const [history, shares, budgets] = await Promise.all([
      readPage(read, "usage/history", { by, parent, from: days[0], until: dateOf(today + oneDay), daily: true, sort: resource }, at, rows),
      by === "group" ? undefined : read("usage/shares", { by, parent, search: at.search?.trim(), limit: rows }),
      readPage(read, "usage/budgets", {}, { offset: at.budgets }, budgetsPerPage),
    ]);
    return { by, days, resource, parent, history, shares, budgets };
  },

  draw(at, data) {
    const { by, resource, parent, history, shares, budgets } = data;
    const resources = namesIn(shown.status.capacity, { [resource]: 0 }, ...history.items.map((row) => row.hours));
    return [
      heading("Usage", { actions: h("button", { type: "button", name: "export", onclick: () => saveCSV(by, data.days) }, "Save as CSV") }),
      panel("history", {},
        tabs("by", "Whose usage", [["", "Queues"], ["user", "Users"], ["group", "Groups"]], { parent: "", search: "" }),
        toolbar(searchBox(`Find a ${by}`), parent && parent !== "root" && ancestry(parent),
          choice("resource", "Of", resources.map((name) => [name, name]), resource), choice("days", "Over", periods)),
        history.total === 0 ? empty(parent ? `No queue below ${parent} has used anything in this time.` : "Nothing was used in this time.") : [chart(data), historyTable(data, resources), pager(history, rows)],
        history.durable === false && h("p", { class: "foot note" }, "The core has no state directory, so this history ends when it stops.")),
      shares && panel("shares", { title: "Fair shares", aside: "of the partition, with older use counting for less" },
        shares.total === 0 ? empty("There are none here.") : shareRanking(by, shares)),
      budgetPanel(budgets, { paged: true }),
    ];
  },
};

// A link could not carry the token, so the page fetches the file itself.
async function saveCSV(by, days) {
  try {
    const file = await get("usage/history", { ...shown.scope, by, from: days[0], until: dateOf(Date.parse(days.at(-1)) + oneDay), daily: true, format: "csv" });
    const anchor = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: `usage-by-${by}.csv` });
    anchor.click();
    URL.revokeObjectURL(anchor.href);
  } catch (error) {
    announce(`The file could not be made: ${error.message}`);
  }
}

function ancestry(path) {
  const parts = path.split(".");
  return h("span", { key: "parent" }, "in ", joined(parts.map((part, i) => link(changed({ parent: parts.slice(0, i + 1).join(".") }), part)), "."));
}

function chart({ by, days, resource, history }) {
  const series = history.items.map(({ name, days: used = [] }) => {
    const byDay = new Map(used.map((each) => [each.day, amountOf(each.hours, resource)]));
    return { name, label: linkTo(by, name), values: days.map((date) => byDay.get(date) ?? 0) };
  });
  // Today is measured against a whole day too, so its column grows as the day goes on.
  const full = 24 * amountOf(shown.status.capacity, resource) || Math.max(1, ...days.map((_, i) => series.reduce((sum, { values }) => sum + values[i], 0)));
  return h("div", { class: "padded" },
    stacks(days, series, { full, describe: (value) => `${hours(resource, value)} ${hourUnit(resource)}` }),
    note(amountOf(shown.status.capacity, resource) ? `Share of the ${resource} that the nodes now offer in a day. Days are in UTC.` : "Share of the busiest day. Days are in UTC."));
}

function historyTable({ by, parent, resource, history }, resources) {
  const used = resources.filter((name) => name === resource || history.items.some((row) => amountOf(row.hours, name) > 0));
  return table([
    {
      title: "Name", width: "28%",
      cell: ({ name, splits }) => [linkTo(by, name), parent && splits && [" ", h("a", { class: "quiet", href: changed({ parent: name }), "aria-label": `Split ${name} among its queues` }, "split")]],
    },
    ...used.map((name) => ({ title: hourUnit(name), kind: "number", cell: (row) => hours(name, amountOf(row.hours, name) ?? 0) })),
  ], history.items, ({ name }) => name);
}

function shareRanking(by, { items, total }) {
  const largest = Math.max(...items.map(({ share }) => share));
  return h("div", { class: "padded" },
    h("ul", { class: "ranking shares" }, items.map(({ name, queue, share, resource }) => h("li", { key: JSON.stringify([name, queue]) },
      h("span", null, linkTo(by, name), by === "user" && queue && muted(" in ", linkTo("queue", queue))),
      bar([["used", share / largest]]),
      h("span", null, finePercent(share), " ", muted(resource))))),
    total > items.length && note(`and ${count(total - items.length)} smaller`));
}
