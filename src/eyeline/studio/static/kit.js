// What the pages are built from. Text only ever goes in as text nodes, so a name cannot become markup.

/** An element. A property with a hyphen is set as an attribute; children that are null or false are left out. */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

/** Call the studio. A Blob is sent as it is and anything else as JSON. A refusal is thrown with its message. */
export async function api(method, path, body, signal) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = { "content-type": isJson ? "application/json" : "application/octet-stream" };
  const response = await fetch(`api/${path}`, { method, headers, signal, body: isJson ? JSON.stringify(body) : body })
    .catch((error) => { throw signal?.aborted ? error : new Error(GONE); });
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

export const GONE = "The studio is not running. Start it again with `eyeline studio`.";

/** A place for an error, hidden while there is none. `guard` wraps a handler, so that what it throws shows here. */
export function problem() {
  const box = h("p", { className: "problem", role: "alert", hidden: true });
  box.show = (error) => {
    const text = error?.name === "AbortError" ? "" : String(error?.message ?? error ?? "");
    if (box.said !== text) Object.assign(box, { said: text, hidden: !text, textContent: sentence(text) });
    return box;
  };
  box.guard = (handler) => async (...values) => {
    try { box.show(); return await handler(...values); } catch (error) { box.show(error); }
  };
  return box;
}

// A message that starts with a file's name keeps its case.
const sentence = (text) => (/^\S*[.:]/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1));

export const heading = (title, lead) => h("header", {}, h("h1", {}, title), h("p", { className: "lead" }, lead));
export const field = (label, ...control) => h("label", { className: "field" }, h("span", {}, label), control);
export const button = (label, onclick, className = "") => h("button", { type: "button", onclick, className }, label);
export const empty = (title, ...text) => h("div", { className: "empty" }, h("b", {}, title), h("p", {}, text));

/** A menu of names. With `none`, its first entry has that label and an empty value. */
export function select(names, { none, ...properties } = {}) {
  const options = names.map((name) => h("option", { value: name }, name));
  return h("select", properties, none && h("option", { value: "" }, none), options);
}

/** Radio buttons in a row, from {value: label}. Its `value` is the chosen one. */
export function segments(legend, labels, onchange) {
  const group = h("fieldset", { className: "segments", ariaLabel: legend },
    Object.entries(labels).map(([value, label], index) =>
      h("label", {}, h("input", { type: "radio", name: legend, value, checked: !index }), label)));
  group.addEventListener("change", () => onchange?.(group.value));
  return Object.defineProperty(group, "value", { get: () => group.querySelector(":checked").value });
}

/** A zone that takes files by a drop, a click or the keyboard. */
export function dropZone(title, note, onfiles, { accept = "", multiple = true } = {}) {
  const input = h("input", { type: "file", accept, multiple, onchange() { onfiles([...input.files]); input.value = ""; } });
  const zone = h("label", { className: "drop" }, input, h("b", {}, title), h("span", {}, note));
  zone.ondragenter = zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => { zone.classList.remove("over"); onfiles([...event.dataTransfer.files]); };
  return zone;
}

/** Run a task now, and again that long after each time that it ends, until the signal aborts. */
export async function every(milliseconds, signal, task) {
  await task();
  if (!signal.aborted) setTimeout(() => signal.aborted || every(milliseconds, signal, task), milliseconds);
}
