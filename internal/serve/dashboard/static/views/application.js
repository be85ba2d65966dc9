// One application, from its submission to its end.

import { to } from "../address.js";
import { h } from "../dom.js";
import { count, plural } from "../format.js";
import { suspendButton } from "../operate/actions.js";
import { groupLink, link, nodeLinks, queueLink, userLink } from "../parts/links.js";
import { blockerBadge, reasonOf, sentence, waits } from "../parts/reasons.js";
import { readPage, table } from "../parts/table.js";
import { amounts, at as clockAt, empty, facts, heading, joined, muted, note, panel, when } from "../parts/widgets.js";
import { allocationPanel } from "./allocations.js";
import { stateBadges } from "./applications.js";

const mostRefusals = 10;
const endings = { Completed: "It has completed.", Failed: "It has failed.", Removed: "Its resource manager has removed it." };

export const application = {
  section: "applications",

  load: (at, read) => Promise.all([read("application", { application: at.id }), readPage(read, "allocations", { application: at.id }, at)]),

  draw(at, [app, allocations]) {
    return [
      heading(app.id, {
        above: link(to("applications"), "Applications"),
        beside: stateBadges(app),
        actions: !app.finished && suspendButton("application", app.id, app.suspended),
      }),
      panel("standing", { title: !waits(app.reason) ? "Status" : app.state === "Rejected" ? "Why it was rejected" : "Why it waits", width: 3 }, standing(app)),
      panel("details", { title: "Details", width: 3 }, facts(
        ["Queue", app.queue && queueLink(app.queue)],
        ["User", app.user && userLink(app.user)],
        ["Groups", app.groups && joined(app.groups.map(groupLink))],
        ["Submitted", Date.parse(app.submitted) > 0 && when(app.submitted)],
        ["Started", app.started && when(app.started)],
        ["Ended", app.finished && when(app.finished)],
        ["At its peak", app.peak && amounts(app.peak)])),
      app.gang && gangPanel(app),
      allocationPanel("Where it runs", allocations, "node", "It has nothing on any node."),
      panel("events", { title: "Recent events" }, app.events.length > 0 ? events(app.events) : empty("The core keeps no event of it.")),
    ];
  },
};

function standing(app) {
  const { reason } = app;
  const refusals = Object.entries(reason?.refusals ?? {}).sort((a, b) => b[1] - a[1]);
  const booked = app.bookings.flatMap(({ nodes }) => nodes);
  const calm = endings[app.state] ?? (app.allocations > 0 ? "All that it has asked for is placed." : "It has nothing pending or placed.");
  return [
    h("p", { class: "lead" }, waits(reason) ? reasonOf(reason) : calm),
    facts(
      ["Expected start", app.pendingAsks > 0 && (reason?.expectedStart ? [app.bookings.length === 0 && "no sooner than ", when(reason.expectedStart)] : muted("not known"))],
      ["Booked", app.bookings.length > 0 && [booked.length > 0 ? nodeLinks(booked, 12) : "its quota", " · ", link(to("calendar", { search: app.id }), "calendar")]],
      ["Waits for", app.pendingAsks > 0 && [amounts(app.pending), ` in ${plural(app.pendingAsks, "ask")}`]],
      ["Blockers", app.blocked.length > 1 && joined(app.blocked.map(({ blocker, asks }) => [blockerBadge(blocker), count(asks)]))],
      ["Holds", app.allocations > 0 && [amounts(app.allocated), ` in ${plural(app.allocations, "allocation")}`]],
      ["Refused by", refusals.length > 0 && [
        refusals.slice(0, mostRefusals).map(([message, nodes]) => h("div", null, `${plural(nodes, "node")}: ${message}`)),
        refusals.length > mostRefusals && note(`and ${plural(refusals.length - mostRefusals, "other message")}`),
      ]]),
  ];
}

function gangPanel({ gang, finished }) {
  const figure = (title, field) => ({ title, width: "14%", kind: "number", cell: (group) => count(group[field]) });
  return panel("gang", { title: "Gang", aside: !finished && `${gang.hard ? "hard" : "soft"}, ${plural(gang.placed, "placeholder")} on nodes` },
    gang.taskGroups.length === 0 ? empty("It has declared ", amounts(gang.total), ", and sent no placeholder yet.") : table([
      { title: "Task group", width: "17%", cell: ({ name }) => name },
      { title: "Each member", kind: "wide", cell: ({ resources }) => amounts(resources) },
      figure("Members", "members"), figure("Started", "replaced"), figure("Timed out", "timedOut"),
    ], gang.taskGroups, ({ name }) => name));
}

function events(list) {
  return h("ul", { class: "events" }, list.map(({ time, text, asks, ask }) => h("li", { key: `${time} ${text}` },
    clockAt(time),
    h("span", null, asks > 0 && [muted(asks > 1 ? plural(asks, "ask") : ask, ":"), " "], sentence(text)))));
}
