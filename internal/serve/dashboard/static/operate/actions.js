// Buttons that change the core's state, each after a confirmation.

import { post } from "../api.js";
import { h } from "../dom.js";
import { refresh, shown } from "../shown.js";
import { announce, ask, closeDialog } from "./dialog.js";
import { signIn } from "./session.js";

// action is absent where nothing can be changed, and asks for the token first where it is missing.
// `start` is given the partition that was on show at the click.
export function action(name, text, start) {
  const onclick = () => {
    const { scope } = shown;
    if (shown.status.signedIn) start(scope);
    else signIn(() => start(scope));
  };
  return !shown.status.readOnly && h("button", { type: "button", name, onclick }, text);
}

// change returns what a dialog does once it is confirmed.
export const change = (route, scope, body, done) => async () => {
  await post(route, scope, JSON.stringify(body));
  closeDialog();
  announce(done);
  refresh();
};

// suspendButton is for a `kind` of "queue" or "application", and resumes what is suspended.
export function suspendButton(kind, name, suspended) {
  const whose = kind === "queue" ? "The applications in it and below it" : "It";
  const [route, verb, done, effect] = suspended
    ? ["resume", "Resume", "Resumed", `${whose} may be placed again, unless another suspension applies.`]
    : ["suspend", "Suspend", "Suspended", `${whose} will get nothing new, and lose any holds and bookings. What runs now keeps running.`];
  return action("suspend", verb, (scope) => ask(
    { title: `${verb} ${kind} ${name}?`, verb, tone: suspended ? "primary" : "danger", submit: change(route, scope, { [kind]: name }, `${done} ${name}`) },
    h("p", null, effect)));
}

export function unreserveButton({ id, queue }) {
  return action("unreserve", "Unreserve", (scope) => ask(
    { title: `Unreserve ${id}?`, verb: "Unreserve", tone: "danger", submit: change("unreserve", scope, { id }, `Unreserved ${id}`) },
    h("p", null, queue ? `The room that is set aside for ${queue} goes back to everyone.` : "The maintenance window is called off, and its nodes take work again.")));
}
