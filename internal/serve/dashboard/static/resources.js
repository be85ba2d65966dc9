// Which resources to show, and in what order.

import { address } from "./address.js";
import { amount } from "./format.js";
import { shown } from "./shown.js";

// amountOf is undefined for an absent resource, even one named "constructor".
export const amountOf = (amounts, name) => (amounts && Object.hasOwn(amounts, name) ? amounts[name] : undefined);

// Devices, whose names have a vendor's prefix, tend to be scarce; "pods" seldom is.
const ranks = new Map([["vcore", 0], ["memory", 1], ["pods", 4]]);
const rank = (name) => ranks.get(name) ?? (name.includes("/") ? 2 : 3);

// namesIn lists the resources of some amounts, once each.
export const namesIn = (...amounts) =>
  [...new Set(amounts.flatMap((each) => Object.keys(each ?? {})))].sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1));

// inWords leaves no resource out.
export const inWords = (amounts) => namesIn(amounts).map((name) => `${amount(name, amounts[name])} ${name}`);

export const offered = () => namesIn(shown.status.capacity, shown.status.pending);

// columns are the resources that tables have room for: the first two, and one of the reader's choice.
export function columns() {
  const names = offered();
  const others = names.slice(2);
  return [...names.slice(0, 2), ...others.filter((name) => name === address().resource), ...others].slice(0, 3);
}

// pressing lists the resources without a column that a row must show all the same: those
// that are fuller than any with one, and those whose limit stops what waits.
export function pressing({ used, limit, pending }) {
  const inColumns = columns();
  const fullness = (name) => (amountOf(used, name) ?? 0) / (amountOf(limit, name) || Infinity);
  const fullest = Math.max(0, ...inColumns.map(fullness));
  const stops = (name) => amountOf(pending, name) > 0 && (amountOf(used, name) ?? 0) + pending[name] > amountOf(limit, name);
  return namesIn(limit).filter((name) => !inColumns.includes(name) && (fullness(name) > fullest || fullness(name) >= 1 || stops(name)));
}
