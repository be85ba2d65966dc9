// The work of an application or a node.

import { plural } from "../format.js";
import { applicationLink, nodeLink, queueLink, userLink } from "../parts/links.js";
import { pager, table } from "../parts/table.js";
import { amounts, badge, empty, fromNow, muted, none, note, panel } from "../parts/widgets.js";

const marks = (work) => [work.placeholder && badge("placeholder"), work.leaving && badge("leaving", "warn")];

const leadingColumns = {
  node: [
    { title: "Node", width: "17%", cell: ({ node }) => nodeLink(node) },
    { title: "Ask", width: "24%", cell: (work) => [work.ask, " ", marks(work)] },
  ],
  application: [
    { title: "Application", width: "20%", cell: (work) => [work.application ? applicationLink(work.application) : "Another scheduler's", " ", marks(work), note(work.ask)] },
    { title: "Queue", width: "16%", cell: ({ queue }) => (queue ? queueLink(queue) : none) },
    { title: "User", width: "10%", cell: ({ user }) => (user ? userLink(user) : none) },
  ],
};

// allocationPanel leads each row with its "node" or its "application".
export function allocationPanel(title, page, lead, whenEmpty) {
  return panel("allocations", { title, aside: page.total > 0 && plural(page.total, "allocation") },
    page.total === 0 ? empty(whenEmpty) : table([
      ...leadingColumns[lead],
      { title: "Started", width: "8.5rem", cell: ({ started }) => (started ? fromNow(started) : none) },
      { title: "Expected end", width: "12rem", cell: ({ expectedEnd, declared }) => (expectedEnd ? [fromNow(expectedEnd), !declared && muted(" (estimate)")] : none) },
      { title: "Holds", kind: "wide", cell: ({ resources }) => amounts(resources) },
    ], page.items, ({ application, ask }) => `${application} ${ask}`),
    pager(page));
}
