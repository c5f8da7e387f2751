import { watchCamera } from "../camera.js";
import { api, button, empty, field, h, heading, problem, segments, select } from "../kit.js";

export default async function (page, signal) {
  const [{ cameras, choices }, { profiles }] = await Promise.all([api("GET", "live"), api("GET", "choices")]);
  const trouble = problem(), cameraTrouble = problem();
  const choose = trouble.guard((changes) => api("PATCH", "live", changes));
  let watching = null, latest = {};

  const canvas = h("canvas", { role: "img", ariaLabel: "The camera's picture", hidden: true });
  const status = h("p", { className: "status" });
  const sides = h("div", { className: "sides", hidden: true }, h("span", {}, "Before"), h("span", {}, "After"));
  const off = empty("The camera is off", "It runs only while this page or the virtual camera uses it.");
  const waiting = h("div", { className: "empty busy", hidden: true }, h("b", {}, "Waiting for the camera"));
  const view = segments("View", { gaze: "Gaze", compare: "Before and after" });
  const camera = select(cameras, { value: choices.camera ?? cameras[0], onchange: () => choose({ camera: camera.value }) });
  const profile = select(profiles, { none: "Anyone", value: choices.profile ?? "", onchange: () => choose({ profile: profile.value || null }) });
  const percent = h("output", {}, `${Math.round(100 * choices.strength)}%`);
  const strength = h("input", { type: "range", min: 0, max: 1.5, step: 0.05, value: choices.strength, oninput() {
    percent.value = `${Math.round(100 * strength.value)}%`;
    choose({ strength: Number(strength.value) });
  } });
  const reading = h("input", { type: "checkbox", checked: choices.reading, onchange: () => choose({ reading: reading.checked }) });
  const power = button("Start the camera", () => (watching ? stop() : start()), "primary");
  const virtual = button("Start the virtual camera", () => choose({ virtual: !latest.choices.virtual }));
  const people = h("input", { type: "number", min: 1, max: 200, value: 1 });
  const shutter = button("Shoot when all look", trouble.guard(() =>
    isArmed() ? api("DELETE", "live/activity") : api("POST", "live/shutter", { people: Number(people.value) })));
  const photo = h("div", { className: "stack" });
  const isArmed = () => latest.activity?.kind === "shutter" && !latest.activity.done;

  function start() {
    watching = new AbortController();
    sessionStorage.camera = "on";
    watchCamera({ canvas, view: () => view.value, onnews: show, signal: AbortSignal.any([signal, watching.signal]) });
    show({});
  }

  function stop() {
    watching.abort();
    watching = null;
    sessionStorage.camera = "off";
    choose({ virtual: false });
    show({});
  }

  async function showPhoto() {
    const src = await api("GET", "live/shutter");
    const download = `eyeline-${new Date().toLocaleString("sv").replace(/\D/g, "")}.jpg`;
    if (src) photo.replaceChildren(h("img", { src, alt: "The photo that was taken" }), h("a", { className: "button", href: src, download }, "Save the photo"));
  }

  function show(news) {
    const wasArmed = isArmed(), isLive = Boolean(news.is_running);
    latest = news;
    if (wasArmed && news.activity?.done) trouble.guard(showPhoto)();
    cameraTrouble.show(news.error);
    canvas.hidden = status.hidden = !isLive;
    sides.hidden = !isLive || view.value !== "compare";
    off.hidden = isLive || Boolean(watching && !news.error);
    waiting.hidden = isLive || !off.hidden;
    virtual.disabled = shutter.disabled = !isLive;
    const faces = news.faces ? `${news.looking} of ${news.faces} looking at the lens` : "No face";
    say(status, `${faces} · ${news.rate_hz} frames/s`);
    say(power, watching ? "Stop the camera" : "Start the camera");
    say(virtual, news.choices?.virtual ? "Stop the virtual camera" : "Start the virtual camera");
    say(shutter, isArmed() ? "Waiting for everyone… cancel" : "Shoot when all look");
  }

  page.append(
    heading("Live", "See who looks where, and give a call its eye contact back."), trouble, cameraTrouble,
    h("div", { className: "split" },
      h("div", { className: "stack" }, h("div", { className: "stage" }, canvas, off, waiting, sides, status), h("div", { className: "row" }, power, view)),
      h("div", {},
        h("section", { className: "stack" }, field("Camera", camera), field("Profile", profile)),
        h("section", { className: "stack" }, h("h2", {}, "Eye contact"), field(["Strength ", percent], strength),
          h("label", { className: "row" }, reading, "I am reading a script"), virtual,
          h("p", { className: "note" }, "Then choose it as the camera in your calling app.")),
        h("section", { className: "stack" }, h("h2", {}, "Group photo"), field("People", people), shutter, photo))));
  choices.virtual || sessionStorage.camera === "on" ? start() : show({});
}

function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
