// One node: what runs there, and for whom it is kept.

import { to } from "../address.js";
import { maintenanceButton, reserveButton } from "../operate/reserve.js";
import { applicationLink, link, queueLink, reservationLink, userLink } from "../parts/links.js";
import { meters } from "../parts/meters.js";
import { readPage, table } from "../parts/table.js";
import { amounts, empty, facts, heading, joined, muted, panel, when } from "../parts/widgets.js";
import { allocationPanel } from "./allocations.js";
import { amountsOf, conditionBadge } from "./nodes.js";

export const node = {
  section: "nodes",

  load: (at, read) => Promise.all([read("node", { node: at.id }), readPage(read, "allocations", { node: at.id }, at)]),

  draw: (at, [detail, allocations]) => [
    heading(detail.id, {
      above: link(to("nodes"), "Nodes"),
      beside: detail.conditions?.map(conditionBadge),
      actions: [maintenanceButton({ nodes: detail.id }), reserveButton({ nodes: detail.id })],
    }),
    panel("use", { title: "In use", width: 3 }, meters(amountsOf(detail)) || empty("It offers no resource."), facts(
      ["Closed", (detail.cordoned || detail.drained) && `Its resource manager has ${detail.cordoned ? "cordoned" : "drained"} it, so it gets no new work.`],
      ["By other schedulers", detail.occupied && amounts(detail.occupied)])),
    panel("labels", { title: "Labels", width: 3 }, detail.attributes
      ? facts(...Object.entries(detail.attributes).map(([name, value]) => [name, link(to("nodes", { label: `${name}=${value}` }), value || "(empty)")]))
      : empty("It has none.")),
    panel("claims", { title: "Kept for" }, detail.claims ? claimTable(detail.claims) : empty("Nobody: it is not held, booked or reserved.")),
    allocationPanel("What runs here", allocations, "application", "Nothing runs here."),
  ],
};

function claimTable(claims) {
  return table([
    { title: "Claim", width: "26%", cell: (claim) => [conditionBadge(claim.kind), " ", claim.application ? applicationLink(claim.application) : reservationLink(claim.reservation)] },
    { title: "For", width: "20%", cell: ({ queue, user }) => (queue ? joined([user && userLink(user), queueLink(queue)], " in ") : muted("nobody")) },
    { title: "When", kind: "wide", cell: ({ from, until }) => [from ? ["from ", when(from)] : "now", until && [" until ", when(until)]] },
    { title: "Room", width: "24%", kind: "wide", cell: ({ resources }) => amounts(resources, "the whole node") },
  ], claims, ({ kind, reservation, application, ask }) => JSON.stringify([kind, reservation, application, ask]));
}
