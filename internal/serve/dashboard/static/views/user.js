// One user, or one group.

import { to } from "../address.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { link } from "../parts/links.js";
import { meters } from "../parts/meters.js";
import { amounts, badge, empty, facts, heading, panel } from "../parts/widgets.js";
import { namesIn } from "../resources.js";
import { shown } from "../shown.js";
import { applicationList, loadApplications } from "./applications.js";
import { budgetPanel } from "./budgets.js";
import { limit } from "./users.js";

const account = (kind, whenIdle) => ({
  section: "users",

  load: (at, read) => Promise.all([
    read("users", { kind, name: at.id }),
    loadApplications(at, read, { [kind]: at.id }),
    read("usage/budgets", { kind, name: at.id }),
  ]),

  draw: (at, [{ items: [found] }, applications, budgets]) => [
    heading(at.id, { above: link(to("users"), "Users and groups"), beside: badge(kind) }),
    panel("use", { title: "In use, of the partition", width: 3, aside: link(to("usage", { by: kind, search: at.id }), "Over time") }, !found ? empty(whenIdle) : [
      meters({ used: found.used, max: shown.status.capacity }, namesIn(found.used, found.pending)),
      facts(["Running", count(found.runningApplications)], ["Pending", amounts(found.pending, "nothing")]),
    ]),
    panel("limits", { title: "Limits", width: 3 },
      found?.limits.length > 0 ? h("div", { class: "padded" }, found.limits.map(limit)) : empty("No limit applies to any active application.")),
    budgets.total > 0 && budgetPanel(budgets),
    applicationList(at, applications, "Applications"),
  ],
});

export const user = account("user", "This user has no active application.");
export const group = account("group", "No active application counts against a limit of this group.");
