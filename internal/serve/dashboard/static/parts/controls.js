// Controls that filter and sort. Each one stands for a parameter of the address.

import { address, changed, go } from "../address.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { columns, offered } from "../resources.js";

export const toolbar = (...controls) => h("div", { class: "toolbar" }, controls);

export function searchBox(label) {
  return h("input", {
    key: "search", type: "search", name: "search", placeholder: label, "aria-label": label, autocomplete: "off", spellcheck: false,
    value: address().search ?? "", oninput: (event) => go(changed({ search: event.target.value }), { typing: true }),
  });
}

// choice offers pairs of a value and its text. The first is the default.
export function choice(name, label, options, value = address()[name] ?? options[0][0]) {
  return h("label", { key: name, class: "choice" }, h("span", null, label),
    h("select", { name, value, onchange: (event) => go(changed({ [name]: event.target.value })) },
      options.map(([each, text]) => h("option", { key: each, value: each }, text))));
}

export function resourceChoice() {
  const others = offered().slice(2);
  return others.length > 1 && choice("resource", "Show", others.map((name) => [name, name]), columns()[2]);
}

// tabs offers [value, text, count] as links. The first is the default, and `cleared` goes with any change.
export function tabs(name, label, options, cleared) {
  const chosen = address()[name] ?? options[0][0];
  return h("ul", { key: name, class: "tabs", "aria-label": label }, options.map(([value, text, n]) =>
    h("li", { key: value }, h("a", { href: changed({ ...cleared, [name]: value }), "aria-current": value === chosen ? "true" : undefined },
      text, n !== undefined && [" ", h("span", { class: "count" }, count(n))]))));
}

// exactFilters shows those of the named parameters that are set, each as a link that lifts it.
export function exactFilters(...names) {
  const at = address();
  return names.filter((name) => at[name]).map((name) =>
    h("a", { key: name, class: "filter", href: changed({ [name]: "" }), title: "Remove this filter" }, `${name}: ${at[name]}`, h("span", { "aria-hidden": true }, " ×")));
}
