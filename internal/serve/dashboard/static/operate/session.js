// Signing in with the core's token, and out.

import { dropToken, get, keepToken, Refusal } from "../api.js";
import { h } from "../dom.js";
import { refresh } from "../shown.js";
import { ask, closeDialog, form } from "./dialog.js";

const tokenField = h("label", { class: "field" }, "Token",
  h("input", { name: "token", type: "password", pattern: "[ -~]+", title: "A token is ASCII text", autocomplete: "off", required: "" }));
const promise = h("p", { class: "muted" }, "It is kept in this tab only, until you sign out or close it.");

// accept keeps a token only once the core has taken it.
async function accept(token) {
  const status = await get("status", {}, { token }).catch((error) => {
    if (error.status !== 401) throw error;
  });
  // A proxy may want the token where the core has none.
  if (!status || !(status.signedIn || status.readOnly)) throw new Refusal(401, "The core did not accept that token.");
  keepToken(token);
  refresh();
}

// signIn asks for the token in the dialog, and then goes on to `next`.
export function signIn(next = closeDialog) {
  ask({ title: "Sign in", verb: "Sign in", submit: ({ token }) => accept(token.trim()).then(next) },
    h("p", null, "The core's token lets you suspend, resume, reserve and unreserve."), tokenField, promise);
}

// signInForm is for a core that shows nothing without its token.
export const signInForm = () => form(({ token }) => accept(token.trim()), tokenField, promise, h("button", { class: "primary" }, "Sign in"));

export function signOut() {
  dropToken();
  refresh();
}
