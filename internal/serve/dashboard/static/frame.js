// What surrounds a view: the header, the alerts, and the notices that stand in for one.

import { address, go, hrefOf, to } from "./address.js";
import { hasToken, Refusal } from "./api.js";
import { h, render } from "./dom.js";
import { capital, clock } from "./format.js";
import { signIn, signInForm, signOut } from "./operate/session.js";
import { sections, viewOf } from "./views/index.js";

// These checks tell of a resource manager's mistakes, or of another one than that on show.
// Scheduling goes on.
const mildChecks = new Set(["Scheduling errors", "Failed nodes", "Resource managers"]);

let lastCurrent;

export function drawFrame(page) {
  const state = stateOf(page);
  const section = viewOf(address().view).section;
  document.body.dataset.state = state;
  document.body.classList.toggle("outdated", page.failure !== null && page.drawn !== null);
  render(document.querySelector("header"),
    h("a", { class: "brand", href: to("") }, h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "Allot"),
    h("nav", { "aria-label": "Views" }, sections.map(([name, title]) =>
      h("a", { href: to(name), "aria-current": name === section ? "page" : undefined }, title))),
    page.status?.partitions.length > 1 && partitionChoice(page.status),
    h("span", { id: "status" }, state, page.at !== null && h("time", { datetime: new Date(page.at).toISOString() }, ` · ${clock(page.at)}`)),
    h("button", { id: "pause", type: "button", onclick: page.togglePause }, page.paused ? "Resume" : "Pause", h("span", { class: "optional" }, " updates")),
    sessionButton(page));
  // On a narrow screen the navigation scrolls.
  const current = document.querySelector("nav [aria-current]");
  if (current !== lastCurrent) current.parentElement.scrollLeft = current.offsetLeft - innerWidth / 2;
  lastCurrent = current;
  render(document.getElementById("alerts"), alertsOf(page).map(([tone, text]) => h("p", { class: tone }, capital(text))));
}

function stateOf({ failure, status, paused }) {
  if (failure?.status === 401) return "Token needed";
  if (failure && !(failure instanceof Refusal)) return "Disconnected";
  if (paused) return "Paused";
  if (status?.stopped) return "Stopped";
  return failure ? "Not updated" : status ? "Live" : "Connecting";
}

function alertsOf({ failure, status, at, paused }) {
  const alerts = [];
  if (status?.stopped) alerts.push(["bad", `Scheduling has stopped: ${status.stopped}.`]);
  if (failure && at !== null) {
    const cause = !(failure instanceof Refusal) ? "The connection to the core is lost." : status?.stopped && failure.status === 503 ? "" : sentence(failure.message);
    alerts.push([failure.status === 404 ? "warn" : "bad", `${cause} These figures are from ${clock(at)}.${paused ? "" : " Trying again…"}`.trim()]);
  }
  for (const { name, text } of status?.failing ?? []) {
    if (text !== status.stopped) alerts.push([mildChecks.has(name) ? "warn" : "bad", `${name}: ${text}`]);
  }
  return alerts;
}

const sentence = (text) => capital(text) + (/[.?]$/.test(text) ? "" : ".");

// Another partition has other queues, nodes and resources, so only the section is kept.
const partitionHref = ({ rm, name }) => hrefOf({ view: viewOf(address().view).section, rm, partition: name });

function partitionChoice({ partitions, partition }) {
  const severalManagers = partitions.some(({ rm }) => rm !== partitions[0].rm);
  return h("select", { id: "partition", "aria-label": "Partition", value: partitionHref(partition), onchange: (event) => go(event.target.value) },
    partitions.map((each) => h("option", { value: partitionHref(each) }, severalManagers ? `${each.name} (${each.rm})` : each.name)));
}

function sessionButton({ status }) {
  if (hasToken()) return h("button", { id: "session", type: "button", onclick: signOut }, "Sign out");
  if (status?.readOnly) return h("span", { id: "session", class: "badge optional", title: sentence(status.readOnly) }, "read only");
  return status && h("button", { id: "session", type: "button", onclick: () => signIn() }, "Sign in");
}

// drawNotice says why there is no view.
export function drawNotice(main, { failure }) {
  const notice = (title, ...body) => render(main, h("div", { key: title, class: "notice" }, h("h1", null, title), body));
  if (!failure) {
    notice("No partition yet",
      h("p", null, "The core is running. Its queues appear here once a resource manager registers."),
      h("p", null, "To see a simulated cluster, start the core with ", h("code", null, "--demo"), "."));
  } else if (failure.status === 401) {
    notice("This core needs its token", signInForm());
  } else if (!(failure instanceof Refusal)) {
    notice("The core does not answer", h("p", null, "The page keeps trying."));
  } else {
    const section = viewOf(address().view).section;
    notice({ 400: "This address has a mistake", 404: "Not found", 409: "Choose a partition" }[failure.status] ?? "The core could not answer",
      h("p", null, sentence(failure.message)),
      failure.choices?.map((each) => h("p", null, h("a", { href: partitionHref(each) }, `${each.name} (${each.rm})`)))
        ?? h("p", null, h("a", { href: to(section) }, `Go to ${sections.find(([name]) => name === section)[1]}`)));
  }
}
