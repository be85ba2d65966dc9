// Tables, and the paging of the lists in them.

import { address, changed } from "../address.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { muted } from "./widgets.js";

export const pageSize = 25;

// table draws a row for each item. A column has a `title` and a `cell(item)`, and may have a
// `width`, a `kind` ("number", or "wide" for a sentence) and the `sort` that its title links to.
// The first names the row. Where there is little room, a row becomes a block of labelled cells.
export function table(columns, items, keyOf) {
  return h("table", null,
    h("thead", null, h("tr", null, columns.map(columnTitle))),
    h("tbody", null, items.map((item) => h("tr", { key: keyOf(item) }, columns.map(({ title, cell, kind }, i) =>
      h(i === 0 ? "th" : "td", { scope: i === 0 ? "row" : undefined, class: kind, "data-title": title }, cell(item)))))));
}

function columnTitle({ title, width, kind, sort }) {
  const sorted = sort !== undefined && sort === address().sort;
  return h("th", { scope: "col", class: kind, style: { width }, "aria-sort": sorted ? "other" : undefined },
    sort === undefined ? title : h("a", { href: changed({ sort: sorted ? "" : sort }) }, title));
}

const lastOffset = (total, size) => Math.max(0, Math.ceil(total / size) - 1) * size;

// readPage reads the page that the address names, or the last one if the list has become shorter than that.
export async function readPage(read, route, parameters, { search, offset }, limit = pageSize) {
  const from = (first) => read(route, { ...parameters, search: search?.trim(), offset: first, limit });
  const page = await from(offset);
  return page.items.length === 0 && page.total > 0 ? from(lastOffset(page.total, limit)) : page;
}

// pageOf pages a list that the core sends whole.
export function pageOf(all, { offset }, size = pageSize) {
  const first = Math.min(Math.max(0, Math.floor(offset) || 0), lastOffset(all.length, size));
  return { total: all.length, offset: first, items: all.slice(first, first + size) };
}

export function pager({ offset, total }, size = pageSize, parameter = "offset") {
  if (total <= size && offset === 0) return null;
  const last = lastOffset(total, size);
  const step = (label, to) =>
    h("a", { class: `button ${label.toLowerCase()}`, href: changed({ offset: address().offset, [parameter]: to }), "aria-disabled": to === offset }, label);
  return h("div", { key: "pager", class: "pager" },
    muted(`${count(offset + 1)}–${count(Math.min(offset + size, total))} of ${count(total)}`),
    step("First", 0), step("Previous", Math.max(0, offset - size)), step("Next", Math.min(last, offset + size)), step("Last", last));
}
