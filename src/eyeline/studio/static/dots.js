// The full-screen part of an enrolment, a calibration or a check. The server keeps its time; this draws it.
import { watchCamera } from "./camera.js";
import { api, button, h } from "./kit.js";

export const screenPx = () => [screen.width, screen.height].map((side) => Math.round(side * devicePixelRatio));

/** Run `work(cover, signal)` over the whole screen. Escape ends it with an AbortError. */
export async function fullScreen(leaving, work) {
  const escaped = new AbortController(), signal = AbortSignal.any([leaving, escaped.signal]);
  const cover = h("div", { className: "cover" });
  const dialog = h("dialog", { className: "whole", onclose: () => escaped.abort() }, cover);
  document.body.append(dialog);
  dialog.showModal();
  try {
    await cover.requestFullscreen();
    cover.onfullscreenchange = () => document.fullscreenElement || escaped.abort();
    return await Promise.race([work(cover, signal), new Promise((_, fail) => signal.addEventListener("abort", () => fail(signal.reason)))]);
  } finally {
    escaped.abort();
    dialog.remove();
  }
}

/** Start an activity by a POST to `path`, draw it in `cover`, and give its last state. */
export async function follow(cover, leaving, path) {
  const dot = h("i", { className: "dot", hidden: true }), hint = h("p", { className: "hint", role: "status" }, "Waiting for the camera");
  const progress = h("progress", { value: 0, ariaLabel: "Progress" });
  cover.replaceChildren(dot, hint, progress);
  const ended = new AbortController(), signal = AbortSignal.any([leaving, ended.signal]);
  await api("DELETE", "live/activity");
  let isStarted = false, kind;
  // Another tab may keep the camera running, and the activity would then finish, and save, with nobody looking.
  const cancel = () => isStarted && fetch("api/live/activity", { method: "DELETE", keepalive: true }).catch(() => {});
  leaving.addEventListener("abort", cancel, { signal: ended.signal });
  addEventListener("pagehide", cancel, { signal: ended.signal });
  return new Promise((done, fail) => watchCamera({ view: () => "none", signal, onnews({ activity = {}, error, is_running }) {
    if (activity.error || (error && !is_running)) return fail(new Error(activity.error ?? error));
    if (!isStarted && is_running) isStarted = api("POST", path, { screen_px: screenPx() }).catch(fail);
    if (kind && activity.kind !== kind) return fail(new Error("another tab has taken the camera"));
    kind = activity.kind;
    if (activity.done) return done(activity);
    if (!activity.kind) return;
    if (hint.textContent !== activity.hint) {
      hint.textContent = activity.hint;
      if (activity.kind === "enrol") beep();
    }
    progress.value = activity.progress ?? 0;
    dot.hidden = !activity.dot;
    if (activity.dot) dot.style = `left: ${100 * activity.dot[0]}%; top: ${100 * activity.dot[1]}%; --open: ${Math.max(1 - activity.settled, 0)}`;
  } })).finally(() => ended.abort());
}

/** Show where each checked look landed, until one of the `answers` is chosen. */
export function showCheck(cover, { points, median_px, median_deg }, answers) {
  const at = (className, share) => h("i", { className, style: `left: ${100 * within(share[0])}%; top: ${100 * within(share[1])}%` });
  const line = ({ target, seen }) => {
    const [across, down] = [0, 1].map((axis) => (within(seen[axis]) - target[axis]) * [cover.clientWidth, cover.clientHeight][axis]);
    const element = at("miss", target);
    Object.assign(element.style, { width: `${Math.hypot(across, down)}px`, rotate: `${Math.atan2(down, across)}rad` });
    return element;
  };
  return new Promise((done) => {
    const buttons = answers.map((answer, index) => button(answer, () => done(answer), index ? "" : "primary"));
    cover.replaceChildren(...points.flatMap((point) => [line(point), at("dot", point.target), at("seen", point.seen)]),
      h("section", { className: "verdict stack" },
        h("h2", {}, `Median error: ${Math.round(median_px)} px, ${median_deg.toFixed(1)}°`),
        h("p", { className: "note" }, "White is where you looked, and orange where eyeline placed it."),
        h("div", { className: "row" }, buttons)));
    buttons[0].focus();
  });
}

const within = (share) => Math.min(Math.max(share, 0), 1);

// Someone who looks at the lens cannot read the screen.
function beep() {
  const audio = new AudioContext(), tone = new OscillatorNode(audio, { frequency: 660 });
  tone.connect(new GainNode(audio, { gain: 0.1 })).connect(audio.destination);
  tone.onended = () => audio.close();
  tone.start();
  tone.stop(0.15);
}
