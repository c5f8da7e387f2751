// What the list of scenes and the editor share.

import { api, h } from "../kit.js";

export const savedPath = (name) => `/saved/${encodeURIComponent(name)}`;

export function button(text, onClick, attributes = {}) {
  const element = h("button", { type: "button", "data-field": text, ...attributes }, text);
  element.addEventListener("click", () => onClick());
  return element;
}

export const call = (method, path, body) => api(method, `scenes${path}`, body);

/** Whether the user agrees to lose something. */
export function ask(question, yes) {
  const buttons = [button("Cancel", () => dialog.close()), button(yes, () => dialog.close("yes"), { className: "danger" })];
  const dialog = h("dialog", { className: "scene-ask", "aria-label": question }, h("p", {}, question), h("div", { className: "scene-buttons" }, ...buttons));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((answer) => dialog.addEventListener("close", () => (dialog.remove(), answer(dialog.returnValue === "yes"))));
}
