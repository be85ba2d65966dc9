// The one modal dialog, and the line that says what was done.

import { Refusal } from "../api.js";
import { h, render } from "../dom.js";
import { capital } from "../format.js";

const dialog = document.querySelector("dialog");
let opened = 0;

export const closeDialog = () => dialog.close();

// form calls submit with the values of its fields. If that throws, the form shows why.
export function form(submit, ...body) {
  const onsubmit = async (event) => {
    event.preventDefault();
    const element = event.target;
    if (element.ariaBusy === "true") return;
    const complaint = element.querySelector(".complaint");
    element.ariaBusy = true;
    complaint.textContent = "";
    try {
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      complaint.textContent = error instanceof Refusal || error instanceof RangeError ? capital(error.message) : "The core did not answer.";
    }
    element.ariaBusy = false;
  };
  return h("form", { onsubmit }, body.slice(0, -1), h("p", { class: "complaint", role: "alert" }), body.at(-1));
}

// ask shows a form in the dialog, in place of any other. `back` stands in for cancelling.
export function ask({ title, verb, tone = "primary", back, submit }, ...body) {
  render(dialog, h("div", { key: ++opened }, form(submit,
    h("h2", { id: "dialog-title" }, title),
    body,
    h("div", { class: "buttons" },
      h("button", { type: "button", name: "cancel", onclick: back ?? closeDialog }, back ? "Back" : "Cancel"),
      h("button", { class: tone, name: "confirm" }, verb)))));
  if (!dialog.open) dialog.showModal();
  // A stray Enter must not confirm.
  dialog.querySelector("input, select, button").focus();
}

export function announce(text) {
  render(document.getElementById("done"), h("span", { key: ++opened }, text));
}
