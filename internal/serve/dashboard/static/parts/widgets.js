// The small parts that views are made of.

import { h } from "../dom.js";
import { count, moment, relative } from "../format.js";
import { inWords } from "../resources.js";
import { shown } from "../shown.js";

export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
export const empty = (...text) => h("p", { class: "empty" }, text);
export const muted = (...text) => h("span", { class: "muted" }, text);
export const note = (...text) => h("div", { class: "note" }, text);
export const none = muted("–");
export const joined = (parts, separator = ", ") => parts.filter(Boolean).map((part, i) => [i > 0 && separator, part]);

// amounts lets a line break only between two resources.
export function amounts(values, otherwise = none) {
  const words = inWords(values);
  return words.length > 0 ? joined(words.map((text) => h("span", { class: "unbroken" }, text))) : otherwise;
}

// ofLimit shows a count, and its limit unless that is 0.
export const ofLimit = (n, most) => h("span", { class: most > 0 && n >= most ? "at-limit" : "" }, count(n), most > 0 && muted(` / ${count(most)}`));

export const at = (time) => h("time", { datetime: time, title: time }, moment(time, shown.now));
export const fromNow = (time) => h("time", { datetime: time, title: moment(time, shown.now) }, relative(time, shown.now));
export const when = (time) => [at(time), " ", muted(`(${relative(time, shown.now)})`)];

// heading opens a view. `above` leads to it, and `beside` is for its state.
export function heading(title, { above, beside, actions } = {}) {
  return h("div", { class: "heading" },
    h("div", null, above && h("div", { class: "crumbs" }, above), h("div", { class: "title" }, h("h1", null, title), beside)),
    h("div", { class: "actions" }, actions));
}

// panel is `width` sixths of a wide page.
export function panel(id, { title, aside, width = 6 }, ...body) {
  return h("section", { key: id, id, class: `span-${width}`, tabindex: -1, "aria-label": title },
    title && h("div", { class: "head" }, h("h2", null, title), aside && h("div", { class: "aside" }, aside)),
    body);
}

// facts lists pairs of a term and its value, and skips the pairs that have none.
export function facts(...pairs) {
  return h("dl", { class: "facts" }, pairs.filter((pair) => pair?.[1]).map(([term, value]) => h("div", { key: term }, h("dt", null, term), h("dd", null, value))));
}

// figures is a row of headline numbers, each [term, figure, remark, href].
export function figures(...items) {
  return h("div", { id: "totals" }, items.map(([term, figure, remark, href]) =>
    h(href ? "a" : "div", { href }, h("span", { class: "term" }, term), h("b", null, figure), muted(remark))));
}
