// Users and groups, one row each.

import { to } from "../address.js";
import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { choice, searchBox, tabs, toolbar } from "../parts/controls.js";
import { link, linkTo, queueLink } from "../parts/links.js";
import { meters } from "../parts/meters.js";
import { pager, readPage, table } from "../parts/table.js";
import { amounts, badge, empty, heading, muted, note, ofLimit, panel } from "../parts/widgets.js";
import { namesIn } from "../resources.js";

const orders = [["", "By name"], ["limit", "Nearest a limit"], ["share", "Largest share"], ["pending", "Most pending"]];
const limitsInRow = 2;

export const users = {
  title: "Users",
  section: "users",

  load: (at, read) => readPage(read, "users", { kind: at.kind, sort: at.sort }, at),

  draw: (at, page) => [
    heading("Users and groups"),
    panel("users", {},
      tabs("kind", "Which", [["", "All"], ["user", "Users"], ["group", "Groups"]]),
      toolbar(searchBox("Find a user or group"), choice("sort", "Sort", orders)),
      page.total === 0 ? empty(`No user or group${at.search ? " of that name" : ""} has an active application.`) : table([
        { title: "Name", width: "15%", cell: ({ kind, name }) => [linkTo(kind, name), " ", kind === "group" && badge("group")] },
        { title: "Share", width: "5.4rem", kind: "number", sort: "share", cell: ({ share }) => percent(share) },
        { title: "Running", width: "6.2rem", kind: "number", cell: ({ kind, name, runningApplications }) => link(to("applications", { [kind]: name }), count(runningApplications)) },
        {
          title: "Pending asks", width: "8.6rem", kind: "number", sort: "pending",
          cell: ({ kind, name, pendingAsks }) => (pendingAsks > 0 ? link(to("applications", { [kind]: name, state: "waiting" }), count(pendingAsks)) : muted("0")),
        },
        { title: "In use", kind: "wide", cell: ({ used }) => amounts(used, muted("nothing")) },
        {
          title: "Limits", width: "28%", kind: "wide", sort: "limit",
          cell: ({ limits }) => (limits.length === 0 ? muted("no limit")
            : [limits.slice(0, limitsInRow).map(limit), limits.length > limitsInRow && note(`and ${count(limits.length - limitsInRow)} more`)]),
        },
      ], page.items, ({ kind, name }) => `${kind} ${name}`),
      pager(page)),
  ],
};

// limit shows the use of one queue against what a limit there allows.
export function limit({ queue, used, max, runningApplications, maxApplications }) {
  return h("div", { key: queue, class: "limit" },
    note("in ", queueLink(queue), maxApplications > 0 && [": ", ofLimit(runningApplications, maxApplications), " applications"], !max && maxApplications === 0 && ": a budget only"),
    meters({ used, max }, namesIn(max)));
}
