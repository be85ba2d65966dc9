// Bars of use against a limit.

import { h } from "../dom.js";
import { amount } from "../format.js";
import { amountOf, namesIn } from "../resources.js";
import { muted } from "./widgets.js";

export const key = (kind, text) => h("span", { class: `key ${kind}` }, text);

// bar draws parts, each [kind, fraction], end to end.
export function bar(parts, { tone = "", mark } = {}) {
  return h("div", { class: `bar ${tone}`, "aria-hidden": true },
    parts.map(([kind, share]) => h("i", { class: kind, style: { width: `${100 * Math.min(1, share || 0)}%` } })),
    mark !== undefined && h("i", { class: "mark", style: { left: `${100 * mark}%` } }));
}

// meter draws one resource of some amounts: `used` and idle `reserved` room against `max`, with
// a mark at `guaranteed`. Without a max the bar is drawn to `scale`.
export function meter(name, amounts, { labelled = false } = {}) {
  const [used = 0, reserved = 0, max, guaranteed, scale = max] = ["used", "reserved", "max", "guaranteed", "scale"].map((part) => amountOf(amounts[part], name));
  const extent = Math.max(scale ?? 0, used + reserved, guaranteed ?? 0) || 1;
  const within = Math.min(used, guaranteed ?? used);
  const remark = reserved > 0 ? `${amount(name, reserved)} reserved` : guaranteed !== undefined && `${amount(name, guaranteed, used)} guaranteed`;
  return h("div", { key: name, class: "meter" },
    h("div", { class: "readings" },
      h("span", null, amount(name, used, max, guaranteed), max !== undefined && muted(` / ${amount(name, max, used)}`), labelled && muted(` ${name}`)),
      remark && [" ", h("span", { class: "remark" }, remark)]),
    bar([["used", within / extent], ["borrowed", (used - within) / extent], ["reserved", reserved / extent]],
      { tone: used > 0 && used >= max ? "full" : "", mark: guaranteed === undefined ? undefined : guaranteed / extent }));
}

// meters draws the named resources, or all that the amounts have.
export function meters(amounts, names = namesIn(amounts.used, amounts.max, amounts.guaranteed)) {
  return names.length > 0 && h("div", { class: "meters" }, names.map((name) => meter(name, amounts, { labelled: true })));
}
