// Every name is a link to its page.

import { to } from "../address.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { joined } from "./widgets.js";

export const link = (href, ...text) => h("a", { href }, text);

// The path may break at its dots.
export const queueLink = (path, text = path.split(/(?=\.)/).map((part) => [h("wbr"), part])) => link(to("queue", { id: path }), text);
export const applicationLink = (id) => link(to("application", { id }), id);
export const nodeLink = (id) => link(to("node", { id }), id);
export const userLink = (name) => link(to("user", { id: name }), name);
export const groupLink = (name) => link(to("group", { id: name }), name);
export const reservationLink = (id) => link(to("calendar", { reservation: id }), id);

export const linkTo = (kind, name) => ({ queue: queueLink, user: userLink, group: groupLink })[kind](name);

// nodeLinks names the first few, and counts the rest.
export function nodeLinks(ids, most = 4) {
  const named = ids.length > most + 1 ? ids.slice(0, most) : ids;
  return [joined(named.map(nodeLink)), ids.length > named.length && ` and ${count(ids.length - named.length)} more`];
}
