// The views, by their names in the address. A view has a `title`, the `section` of the
// navigation that it is in, `load(at, read, status)` and `draw(at, data)`. `at` is the address.

import { Refusal } from "../api.js";
import { application } from "./application.js";
import { applications } from "./applications.js";
import { calendar } from "./calendar.js";
import { node } from "./node.js";
import { nodes } from "./nodes.js";
import { overview } from "./overview.js";
import { plan } from "./plan.js";
import { queue } from "./queue.js";
import { queues } from "./queues.js";
import { usage } from "./usage.js";
import { group, user } from "./user.js";
import { users } from "./users.js";

const lists = new Map(Object.entries({ "": overview, queues, applications, nodes, users, usage, calendar, plan }));
const items = new Map(Object.entries({ queue, application, node, user, group }));

export const sections = [...lists].map(([name, { title }]) => [name, title]);

const refusing = (section, status, text) => ({ section, load: () => Promise.reject(new Refusal(status, text)) });

export function viewOf(name = "") {
  const item = items.get(name);
  if (item) return { ...item, load: (at, read) => (at.id ? item : refusing("", 400, `it needs the id of the ${name}`)).load(at, read) };
  return name === "overview" ? overview : (lists.get(name) ?? refusing("", 404, `there is no view "${name}"`));
}
