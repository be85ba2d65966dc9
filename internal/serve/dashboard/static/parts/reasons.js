// Why work waits.

import { h } from "../dom.js";
import { applicationLink, groupLink, nodeLink, queueLink, reservationLink, userLink } from "./links.js";
import { at, badge } from "./widgets.js";

// Waiting does not lift the first kind of blocker, and the second is a cluster's normal state.
const lasting = new Set(["larger-than-any-node", "no-nodes", "rejected"]);
const passing = new Set(["in-line", "placeholder", "preempting", "node-room", "backoff", "booked"]);

export const blockerName = (blocker) => blocker.replaceAll("-", " ");
export const blockerTone = (blocker) => (lasting.has(blocker) ? "bad" : passing.has(blocker) ? "" : "warn");
export const blockerBadge = (blocker) => badge(blockerName(blocker), blockerTone(blocker));

export const waits = (reason) => reason !== undefined && reason.blocker !== "none";

const linksByNoun = new Map([
  ["application", applicationLink], ["node", nodeLink], ["user", userLink], ["group", groupLink],
  ["queue", queueLink], ["reservation", reservationLink], ["window", reservationLink],
]);

// sentence links the names that the core puts between backquotes, by the noun before each.
export function sentence(text) {
  const parts = text.split(/`([^`]+)`/);
  return parts.map((part, i) => {
    if (i % 2 === 0) return part.split(/(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:Z|[+-]\d\d:\d\d))/).map((piece, j) => (j % 2 ? at(piece) : piece));
    const noun = parts[i - 1].match(/(task group|\w+) $/)?.[1];
    const linked = linksByNoun.get(noun) ?? (/^root(\.|$)/.test(part) ? queueLink : undefined);
    return linked ? linked(part) : h("b", null, part);
  });
}

export const reasonOf = ({ blocker, text }) => [blockerBadge(blocker), " ", sentence(text)];
