// What a queue file would do, before it is applied.

import { post } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { form } from "../operate/dialog.js";
import { applicationLink, linkTo, queueLink, userLink } from "../parts/links.js";
import { sentence } from "../parts/reasons.js";
import { table } from "../parts/table.js";
import { amounts, badge, empty, heading, muted, note, panel } from "../parts/widgets.js";
import { refresh, shown } from "../shown.js";

const mostRows = 100;
const tones = { added: "good", drained: "warn", removed: "bad" };

// A file is too long for an address. It and its plan last until the page is loaded again.
let text = "";
let made = null;

async function submit({ file }) {
  made = null;
  try {
    made = { file, plan: await post("plan", { rm: shown.scope.rm }, file) };
  } finally {
    refresh();
  }
}

export const plan = {
  title: "Plan",
  section: "plan",

  load: async () => null,

  draw: () => [
    heading("Plan a queue file"),
    h("div", { id: "file", class: "span-6 sheet" }, form(submit,
      h("label", { class: "field" }, "Paste a queue file to see what it would change, start, stop and preempt. Nothing is applied.",
        h("textarea", { name: "file", rows: 14, required: "", spellcheck: false, wrap: "off", placeholder: "partitions:\n  - name: default\n    queues:\n      - name: root", value: text, oninput: (event) => (text = event.target.value) })),
      h("button", { class: "primary", name: "plan" }, "Show the plan"))),
    made?.plan.rm === shown.scope.rm && h("div", { id: "plan", class: made.file === text ? "span-6 sheet" : "span-6 sheet edited" }, outcome(made.plan)),
  ],
};

function outcome({ warnings, partitions }) {
  return [
    warnings.map((warning) => h("p", { class: "lead" }, badge("warning", "warn"), " ", warning)),
    partitions.length === 0 ? empty("This file would change nothing.") : partitions.map(partitionPlan),
  ];
}

function partitionPlan({ name, action, settings, queues, overLimit, starts, stops, preemptible }) {
  return [
    h("div", { class: "head" }, h("h2", null, `Partition ${name} `, badge(action, tones[action]))),
    settings.length > 0 && h("div", { class: "padded" }, settings.map(setting)),
    part("Queues", queues, [
      { title: "Queue", width: "32%", cell: (queue) => [queue.action === "added" ? queue.path : queueLink(queue.path), " ", badge(queue.action, tones[queue.action])] },
      { title: "Settings", kind: "wide", cell: (queue) => queue.settings.map(setting) },
    ]),
    part("Over a limit", overLimit, [
      { title: "Who", width: "32%", cell: (excess) => linkTo(excess.kind, excess.name) },
      { title: "By how much", kind: "wide", cell: (excess) => sentence(excess.text) },
    ]),
    part("Would start", starts, effects), part("Would be held back", stops, effects), part("Could be preempted", preemptible, effects),
  ];
}

const setting = (each) => h("div", null, muted(`${each.name}: `), each.old || muted("unset"), " → ", h("b", null, each.new || muted("unset")));

const effects = [
  { title: "Application", width: "32%", cell: ({ application, user, queue }) => [applicationLink(application), note(userLink(user), " in ", queueLink(queue))] },
  { title: "Asks", width: "5rem", kind: "number", cell: (effect) => count(effect.count) },
  { title: "What", kind: "wide", cell: (effect) => [amounts(effect.resources), effect.text && note(sentence(effect.text))] },
];

function part(title, items, columns) {
  return items.length > 0 && [
    h("h3", null, title, " ", muted(count(items.length))),
    table(columns, items.slice(0, mostRows), () => undefined),
    items.length > mostRows && h("p", { class: "foot note" }, `and ${count(items.length - mostRows)} more, which allot plan lists`),
  ];
}
