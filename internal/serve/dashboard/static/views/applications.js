// Applications, and why they wait. The pages of queues and users have this list too.

import { changed } from "../address.js";
import { h } from "../dom.js";
import { count, duration, plural } from "../format.js";
import { choice, exactFilters, searchBox, tabs, toolbar } from "../parts/controls.js";
import { applicationLink, link, queueLink, userLink } from "../parts/links.js";
import { blockerName, blockerTone, reasonOf, waits } from "../parts/reasons.js";
import { pager, readPage, table } from "../parts/table.js";
import { amounts, badge, empty, heading, joined, muted, none, panel } from "../parts/widgets.js";
import { shown } from "../shown.js";

// A Completing application has no work left, so it counts as finished.
const active = ["New", "Accepted", "Running", "Resuming", "Failing"];
const stages = new Map([
  ["", { text: "Active", states: active }],
  ["waiting", { text: "Waiting", states: active, pending: true }],
  ["running", { text: "Running", states: ["Running"] }],
  ["finished", { text: "Finished", states: ["Completing", "Completed", "Failed"] }],
  ["rejected", { text: "Rejected", states: ["Rejected"] }],
]);
const orders = [["", "Oldest first"], ["newest", "Newest first"], ["id", "By ID"], ["pending", "Most pending"], ["allocations", "Most allocations"]];

export const applications = {
  title: "Applications",
  section: "applications",
  load: (at, read) => loadApplications(at, read),
  draw: (at, page) => [heading("Applications"), applicationList(at, page)],
};

// loadApplications applies the address's filters, and those of the page that the list is on.
export function loadApplications(at, read, fixed) {
  const { states = [at.state], pending } = stages.get(at.state ?? "") ?? {};
  const { queue, user, group, blocker, sort } = at;
  return readPage(read, "applications", { queue, user, group, blocker, sort, state: states.join(), pending, counts: true, ...fixed }, at);
}

export function applicationList(at, page, title) {
  const countOf = ({ states, pending }) => (pending ? page.counts.waiting : states.reduce((sum, state) => sum + (page.counts.states[state] ?? 0), 0));
  const options = [...stages].map(([value, stage]) => [value, stage.text, countOf(stage)]);
  return panel("applications", { title },
    tabs("state", "Which applications", options, { blocker: "" }),
    toolbar(searchBox("Find by ID, queue or user"), exactFilters("queue", "user", "group"), exactOffer(at, page), choice("sort", "Sort", orders)),
    blockerFilters(at, page.counts.blocked),
    page.total > 0 ? applicationTable(page.items, { sortable: true }) : nothingHere(at, options),
    pager(page));
}

// exactOffer turns a search for part of a name into a filter by the whole name.
function exactOffer(at, page) {
  const text = at.search?.trim();
  const user = page.items.find((application) => application.user.toLowerCase() === text?.toLowerCase())?.user ?? text;
  return Boolean(text) && !at.user && at.view !== "user" && h("a", { key: "exact", class: "exact", href: changed({ user, search: "" }) }, `Only user ${user}`);
}

// The counts are in the order of their names, so that none moves from under the pointer when they change.
function blockerFilters(at, blocked) {
  const all = at.blocker && !blocked.some(({ blocker }) => blocker === at.blocker) ? [...blocked, { blocker: at.blocker, asks: 0 }] : blocked;
  return h("ul", { key: "blockers", class: "chips", "aria-label": "Pending asks by blocker" },
    all.length === 0 && h("li", null, muted("No ask is pending.")),
    all.toSorted((a, b) => (a.blocker < b.blocker ? -1 : 1)).map(({ blocker, asks }) => h("li", { key: blocker },
      h("a", {
        class: `badge ${blockerTone(blocker)}`, title: plural(asks, "ask"), "aria-current": blocker === at.blocker ? "true" : undefined,
        href: changed(blocker === at.blocker ? { blocker: "" } : { blocker, state: "waiting" }),
      }, blockerName(blocker), " ", h("b", null, count(asks))))));
}

function nothingHere(at, options) {
  const elsewhere = options.filter(([value, , n]) => n > 0 && (value !== (at.state ?? "") || at.blocker));
  if (elsewhere.length === 0) return empty(at.search?.trim() ? `Nothing matches “${at.search.trim()}” in any state.` : "There are no applications.");
  return empty("None here, but ", joined(elsewhere.map(([state, text, n]) => link(changed({ state, blocker: "" }), `${count(n)} ${text.toLowerCase()}`))), ".");
}

const stateTones = { Running: "good", Failing: "bad", Failed: "bad", Rejected: "bad" };

export const stateBadges = ({ state, suspended }) => [badge(state.toLowerCase(), stateTones[state]), suspended && badge("suspended", "bad")];

export function applicationTable(items, { sortable = false } = {}) {
  const sort = (name) => (sortable ? name : undefined);
  return table([
    { title: "Application", width: "14%", sort: sort("id"), cell: ({ id }) => applicationLink(id) },
    { title: "Queue", width: "16%", cell: ({ queue }) => (queue ? queueLink(queue) : none) },
    { title: "User", width: "9%", cell: ({ user }) => (user ? userLink(user) : none) },
    { title: "Age", width: "5.8rem", kind: "number", sort: sort("newest"), cell: ({ submitted }) => duration(shown.now - Date.parse(submitted)) },
    { title: "Placed", width: "5rem", kind: "number", sort: sort("allocations"), cell: ({ allocations }) => count(allocations) },
    { title: "Pending", width: "6.2rem", kind: "number", sort: sort("pending"), cell: ({ pendingAsks }) => count(pendingAsks) },
    {
      title: "Status", kind: "wide",
      cell: (application) => (waits(application.reason) ? reasonOf(application.reason) : [stateBadges(application), " ", muted(amounts(application.allocated, ""))]),
    },
  ], items, ({ id }) => id);
}
