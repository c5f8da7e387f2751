// The whole screen during a study: what is shown, exactly where and when, and the keys that answer it.
import { screenPx } from "../dots.js";
import { h } from "../kit.js";

export class Withdrawn extends Error {}

const nextFrame = () => new Promise(requestAnimationFrame);

export class Stage {
  #failed = new AbortController();

  constructor(cover, leaving) {
    Object.assign(this, { cover, signal: AbortSignal.any([leaving, this.#failed.signal]) });
    cover.classList.add("study");
  }

  /** End whatever is waited for, with this error. */
  fail(error) { this.#failed.abort(error); }

  card(title, ...body) {
    const card = h("section", { className: "card stack", tabIndex: 0 }, h("h2", {}, title), body);
    this.cover.replaceChildren(card);
    card.focus();
  }

  /** Show a text until one of {key: label} is pressed. W asks whether to withdraw. */
  async ask(title, text, labels) {
    for (;;) {
      this.card(title, h("p", { className: "words" }, text), h("p", { className: "row keys" },
        Object.entries(labels).map(([key, label]) => h("span", {}, h("kbd", {}, key), label))));
      const key = await this.key(Object.keys(labels));
      if (key !== "w") return key;
      await this.#offerWithdrawal();
    }
  }

  /** The result of `work(signal)`, or nothing if W was pressed meanwhile and the participant then stayed. */
  async unlessDoubted(work) {
    const over = new AbortController(), signal = AbortSignal.any([this.signal, over.signal]);
    const result = await Promise.race([work(signal), this.key(["w"], signal).then(() => null)]).finally(() => over.abort());
    if (!result) await this.#offerWithdrawal();
    return result;
  }

  key(allowed, signal = this.signal) {
    return waiting(signal, (done, ended) => addEventListener("keydown", (event) => {
      // By its place, since on some keyboards the digits need Shift.
      const key = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1] ?? event.key.toLowerCase();
      if (event.repeat || event.ctrlKey || event.metaKey || !allowed.includes(key)) return;
      event.preventDefault();
      done(key);
    }, { signal: ended }));
  }

  /** Show elements for some seconds, or until a function has finished. Says when, and where those `.placed` were. */
  async show(elements, until, signal = this.signal) {
    await nextFrame();
    signal.throwIfAborted();
    this.cover.replaceChildren(...elements);
    const onset_s = Date.now() / 1000, [across, down] = screenPx(), { clientWidth, clientHeight } = this.cover;
    const boxes_px = [...this.cover.querySelectorAll(".placed")].map((element) => element.getBoundingClientRect())
      .map(({ left, top, right, bottom }) => [left, top, right, bottom].map((side, index) => side * (index % 2 ? down / clientHeight : across / clientWidth)));
    await (until.call ? until() : waiting(signal, (done) => setTimeout(done, 1000 * until)));
    this.cover.replaceChildren();
    return { onset_s, offset_s: Date.now() / 1000, boxes_px };
  }

  async #offerWithdrawal() {
    if (await this.ask("Withdraw?", "All your answers and gaze will be erased.", { y: "Withdraw", n: "Go on with the study" }) === "y") throw new Withdrawn();
  }
}

/** A promise that `start` keeps, unless the signal aborts first. `start` is also given a signal for its end. */
function waiting(signal, start) {
  const over = new AbortController();
  return new Promise((done, fail) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => fail(signal.reason), { signal: over.signal });
    start(done, over.signal);
  }).finally(() => over.abort());
}
