// One queue.

import { to } from "../address.js";
import { count } from "../format.js";
import { suspendButton } from "../operate/actions.js";
import { reserveButton } from "../operate/reserve.js";
import { link, queueLink } from "../parts/links.js";
import { meters } from "../parts/meters.js";
import { amounts, empty, facts, heading, joined, ofLimit, panel } from "../parts/widgets.js";
import { namesIn } from "../resources.js";
import { applicationList, loadApplications } from "./applications.js";
import { budgetPanel } from "./budgets.js";
import { amountsOf, queueBadges, queueTable } from "./queues.js";

export const queue = {
  section: "queues",

  load: (at, read) => Promise.all([
    read("tree", { queue: at.id, limit: 15, open: at.open?.split(","), close: at.close?.split(",") }),
    loadApplications(at, read, { queue: at.id }),
    read("usage/budgets", { kind: "queue", name: at.id.toLowerCase() }),
    read("suspensions"),
  ]),

  draw(at, [tree, applications, budgets, suspensions]) {
    const { top } = tree;
    const parts = top.path.split(".");
    const above = parts.slice(0, -1).map((part, i) => queueLink(parts.slice(0, i + 1).join("."), part));
    const suspendedAbove = suspensions.filter((each) => top.path.startsWith(`${each.queue}.`));
    return [
      heading(top.path, {
        above: joined([link(to("queues"), "Queues"), ...above], " / "),
        beside: queueBadges(top),
        actions: [reserveButton({ queue: top.path }), suspendButton("queue", top.path, top.suspended)],
      }),
      panel("use", { title: "In use", width: 3, aside: link(to("usage", { parent: top.leaf ? parts.slice(0, -1).join(".") : top.path }), "Over time") },
        meters(amountsOf(top), namesIn(top.allocated, top.max, top.guaranteed, top.pending)) || empty("It holds nothing, and has no limits."),
        facts(
          ["Running", ofLimit(top.runningApplications, top.maxApplications)],
          ["Pending", amounts(top.pending, "nothing")],
          ["Pending asks", count(top.pendingAsks) + (top.blockedAtMax > 0 ? `, of which a max holds back ${count(top.blockedAtMax)}` : "")],
          ["Suspended by", suspendedAbove.length > 0 && joined(suspendedAbove.map((each) => queueLink(each.queue)))])),
      panel("settings", { title: "Settings", width: 3 }, facts(
        ["Order", `${top.policy}, among its ${top.leaf ? "applications" : "queues"}`],
        ["Weight", String(top.weight)],
        ["Guaranteed", amounts(top.guaranteed, "nothing")],
        ["Max", amounts(top.max, "none of its own")],
        ...Object.entries(tree.properties ?? {}))),
      budgets.total > 0 && budgetPanel(budgets),
      top.children > 0 && panel("queues", { title: "Queues", aside: link(to("queues", { queue: top.path }), `All ${count(tree.counts.all)}`) }, queueTable(at, tree)),
      applicationList(at, applications, "Applications"),
    ];
  },
};
