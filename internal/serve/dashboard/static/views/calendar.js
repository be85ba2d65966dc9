// What is promised, on a time line: bookings, reservations and maintenance.

import { changed } from "../address.js";
import { h } from "../dom.js";
import { duration, moment, plural } from "../format.js";
import { suspendButton, unreserveButton } from "../operate/actions.js";
import { maintenanceButton, reserveButton } from "../operate/reserve.js";
import { choice, searchBox, toolbar } from "../parts/controls.js";
import { applicationLink, link, nodeLinks, queueLink, reservationLink, userLink } from "../parts/links.js";
import { key, meters } from "../parts/meters.js";
import { pageOf, pager, pageSize, readPage, table } from "../parts/table.js";
import { spans, timeline } from "../parts/timeline.js";
import { amounts, badge, empty, facts, fromNow, heading, joined, muted, note, panel, when } from "../parts/widgets.js";
import { namesIn } from "../resources.js";
import { shown } from "../shown.js";

const nodesOf = (reservation) => reservation.nodes ?? [reservation.node];

export const calendar = {
  title: "Calendar",
  section: "calendar",

  load: (at, read) => Promise.all([readPage(read, "bookings", {}, at), read("reservations"), read("suspensions")]),

  draw(at, [bookings, reservations, suspensions]) {
    const text = at.search?.trim().toLowerCase() ?? "";
    const found = reservations.filter((each) => [each.id, each.queue, ...nodesOf(each)].some((name) => name.toLowerCase().includes(text)));
    const windows = pageOf(found.toSorted(byStart), { offset: at.windows });
    const suspended = pageOf(suspensions, { offset: at.suspended });
    return [
      heading("Calendar", { actions: [maintenanceButton(), reserveButton()] }),
      h("div", { class: "span-6 bare" }, toolbar(searchBox("Find by name, queue or node"), choice("span", "Show", [["", "What fits"], ...spans]))),
      at.reservation && reservationPanel(at.reservation, reservations.find(({ id }) => id === at.reservation)),
      panel("windows", { title: "Reservations and maintenance", aside: h("span", { class: "legend" }, key("reserved", "reserved"), key("maintenance", "maintenance")) },
        windows.total > 0 ? timeline(windows.items.map((each) => windowLane(each, at)), at.span) : empty(text ? "None matches." : "Nothing is reserved."),
        pager(windows, pageSize, "windows")),
      suspended.total > 0 && panel("suspensions", { title: "Suspended until resumed" }, suspensionTable(suspended.items), pager(suspended, pageSize, "suspended")),
      panel("bookings", { title: "Bookings", aside: h("span", { class: "legend" }, key("used", "declared run time"), key("borrowed", "estimated")) },
        bookings.total > 0 ? timeline(bookings.items.map(bookingLane), at.span)
          : empty(text ? "None matches." : "Nothing is booked. Work that waits gets a booking when other work would overtake it."),
        pager(bookings)),
    ];
  },
};

const byStart = (a, b) => (a.phase === "ended") - (b.phase === "ended") || (Date.parse(a.from) || 0) - (Date.parse(b.from) || 0);

function bookingLane({ application, ask, queue, user, members, nodes, since, start, expectedEnd, declared }) {
  return {
    key: `${application} ${ask}`, kind: declared ? "used" : "borrowed", since, from: start, until: expectedEnd,
    text: `${moment(start, shown.now)} for ${declared ? "" : "about "}${duration(Date.parse(expectedEnd) - Math.max(shown.now, Date.parse(start)))}`,
    label: [
      h("div", { class: "name" }, applicationLink(application), " ", members > 1 && badge(`gang of ${members}`), " ", muted(Date.parse(start) > shown.now ? fromNow(start) : "due")),
      note(userLink(user), " in ", queueLink(queue), nodes.length > 0 ? [" on ", nodeLinks(nodes, 2)] : ", for quota"),
    ],
  };
}

const phaseBadges = ({ phase, attached }) => [phase !== "open" && badge(phase), phase === "open" && !attached && badge("inactive", "warn")];

function windowLane(reservation, at) {
  const { id, queue, from, until } = reservation;
  return {
    key: id, kind: queue ? "reserved" : "maintenance", from, until, chosen: id === at.reservation,
    text: from && until ? `${moment(from, shown.now)} for ${duration(Date.parse(until) - Date.parse(from))}`
      : from ? `from ${moment(from, shown.now)}` : until ? `until ${moment(until, shown.now)}` : "no end",
    label: [
      h("div", { class: "name" }, link(changed({ reservation: id, offset: at.offset }), id), " ", phaseBadges(reservation)),
      note(queue ? queueLink(queue) : "maintenance", " on ", nodeLinks(nodesOf(reservation), 2)),
    ],
  };
}

function reservationPanel(id, reservation) {
  const close = link(changed({ reservation: "" }), "Close");
  if (!reservation) return panel("reservation", { title: id, aside: close }, empty("There is no such reservation any more."));
  const { queue, resources, used, refined, refines, from, until, missing, attached, declared, inactive, labels } = reservation;
  const nodes = nodesOf(reservation);
  const total = Object.fromEntries(namesIn(resources).map((name) => [name, resources[name] * (nodes.length - (missing?.length ?? 0))]));
  return panel("reservation", { title: id, aside: [!declared && unreserveButton(reservation), close] },
    Boolean(queue) && attached && meters({ used, max: total }),
    facts(
      ["For", queue ? queueLink(queue) : "maintenance"],
      [plural(nodes.length, "node"), nodeLinks(nodes, 50)],
      ["On each", queue && amounts(resources)],
      ["From", from && when(from)], ["Until", until && when(until)],
      ["Still running there", !queue && attached && amounts(used, "nothing")],
      ["Inactive", reservation.phase === "open" && inactive],
      ["Not on", missing && nodeLinks(missing, 50)],
      ["Refines", refines && reservationLink(refines)],
      ["Passed on to refinements", refined && amounts(refined)],
      ["Labels", labels && joined(Object.entries(labels).map(([name, value]) => badge(`${name}=${value}`)), " ")],
      ["Declared", declared && "in the queue file, so only an edit there ends it"]));
}

function suspensionTable(items) {
  const kindOf = ({ queue }) => (queue ? "queue" : "application");
  return table([
    { title: "Name", cell: ({ queue, application }) => (queue ? queueLink(queue) : applicationLink(application)) },
    { title: "Kind", width: "25%", cell: kindOf },
    { title: "", width: "8rem", kind: "number", cell: (each) => suspendButton(kindOf(each), each.queue ?? each.application, true) },
  ], items, (each) => `${kindOf(each)} ${each.queue ?? each.application}`);
}
