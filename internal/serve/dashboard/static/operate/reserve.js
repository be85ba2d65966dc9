// The form for a reservation or a maintenance window.

import { h } from "../dom.js";
import { byteUnits, inBytes, plural } from "../format.js";
import { amounts, facts, when } from "../parts/widgets.js";
import { namesIn } from "../resources.js";
import { shown } from "../shown.js";
import { action, change } from "./actions.js";
import { ask } from "./dialog.js";

const multiples = new Map([
  ...byteUnits.map((unit, power) => [unit, 1024 ** power]),
  ...["k", "M", "G", "T", "P"].map((unit, power) => [unit, 1000 ** (power + 1)]),
]);

const example = (name) => (name === "vcore" ? "4 or 500m" : inBytes(name) ? "16Gi" : "2");

// quantity reads an amount as a queue file has it, or with decimals.
function quantity(name, text) {
  const [, number, unit] = text.trim().match(/^(\d+(?:\.\d+)?)\s*([A-Za-z]*)$/) ?? [];
  const exact = name !== "vcore" ? number * multiples.get(unit) : unit === "m" ? Number(number) : number * multiples.get(unit) * 1000;
  const value = Math.round(exact);
  if (!Number.isSafeInteger(value) || value < 1 || (!inBytes(name) && Math.abs(value - exact) > 1e-6)) {
    throw new RangeError(`“${text}” is not an amount of ${name}. Write it like ${example(name)}.`);
  }
  return value;
}

// requestOf turns the form's values into the body of the route.
function requestOf(values, names) {
  const time = (text) => (text ? new Date(text).toISOString() : undefined);
  const request = { id: values.id.trim(), nodes: values.nodes.split(/[\s,]+/).filter(Boolean), from: time(values.from), until: time(values.until) };
  if (!("queue" in values)) return request;
  const given = names.filter((name) => values[`amount ${name}`].trim());
  if (given.length === 0) throw new RangeError("Give an amount of at least one resource.");
  return { ...request, queue: values.queue.trim(), resources: Object.fromEntries(given.map((name) => [name, quantity(name, values[`amount ${name}`])])) };
}

function fillIn(scope, forQueue, values) {
  const names = namesIn(shown.status.capacity);
  const field = (name, label, more) => h("label", { class: "field" }, label, h("input", { name, value: values[name] ?? "", autocomplete: "off", ...more }));
  const submit = (filled) => confirm(scope, requestOf(filled, names), () => fillIn(scope, forQueue, filled));
  ask({ title: forQueue ? "Reserve room for a queue" : "Plan maintenance", verb: "Review", submit },
    field("id", "Name", { required: "" }),
    field("nodes", "Nodes", { required: "", placeholder: "node-1, node-2" }),
    forQueue && [
      field("queue", "Queue", { required: "", placeholder: "root.team" }),
      h("fieldset", null, h("legend", null, "On each node"), names.map((name) => field(`amount ${name}`, name, { placeholder: example(name) }))),
    ],
    h("fieldset", null, h("legend", null, "In your local time. Leave empty for now, and for good"),
      field("from", "From", { type: "datetime-local" }), field("until", "Until", { type: "datetime-local" })));
}

function confirm(scope, request, back) {
  const { id, nodes, queue, resources, from, until } = request;
  ask({
    title: queue ? `Reserve ${id}?` : `Close ${plural(nodes.length, "node")} for ${id}?`,
    verb: queue ? "Reserve" : "Close nodes", tone: queue ? "primary" : "danger", back, submit: change("reserve", scope, request, `Reserved ${id}`),
  },
  h("p", null, queue ? "No other queue may use this room." : "Nothing new starts there, and work that would not end in time is kept away. Nothing is evicted."),
  facts(["Queue", queue], ["Nodes", nodes.join(", ")], ["On each", resources && amounts(resources)],
    ["From", from ? when(from) : "now"], ["Until", until ? when(until) : "it is unreserved"]));
}

// These take the values that the form starts with.
export const reserveButton = (values = {}) => action("reserve", "Reserve…", (scope) => fillIn(scope, true, values));
export const maintenanceButton = (values = {}) => action("maintenance", "Plan maintenance…", (scope) => fillIn(scope, false, values));
