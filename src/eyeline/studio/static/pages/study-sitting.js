// One participant's time at the screen: consent, questions, calibration and trials, all by keyboard.
import { watchCamera } from "../camera.js";
import { follow, screenPx } from "../dots.js";
import { api, field, h, select } from "../kit.js";
import { Stage, Withdrawn } from "./study-stage.js";

const RATINGS = ["Sure they are the same", "Think they are the same", "Think they are different", "Sure they are different"];
const TASKS = {
  verification: ["The same person?", "Look at the cross. Two faces then appear for a few seconds. When they have gone, say whether they were of one person."],
  identification: ["Find them in the line-up", "Look at the cross, and remember each face that appears. Then find those people among six, in other photos, and press their numbers."],
};
const DOT_SHARES = [[0.15, 0.15], [0.85, 0.15], [0.15, 0.85], [0.85, 0.85], [0.5, 0.15], [0.5, 0.85], [0.15, 0.5], [0.85, 0.5]];

/** Gives what to tell the researcher. Without a `code`, the participant is new. */
export async function sit(cover, signal, { study, path, code, tracker }) {
  const stage = new Stage(cover, signal);
  if (!code) {
    if (await stage.ask(study.title, study.consent, { y: "I agree to take part", n: "I do not" }) === "n") return "Consent was declined, and nothing was stored.";
    code = await api("POST", path, { consent: study.consent, answers: await questions(stage, study.questions) });
  }
  const own = `${path}/${code}`;
  try {
    await (tracker === "webcam" ? calibrate(stage, own, signal) : dots(stage, own, code));
    await trials(stage, own);
    await stage.ask("Thank you", `That was the last trial. Your code is ${code}: keep it, in case you want your records erased later.`, { enter: "Finish", w: "Withdraw" });
    return `${code} has finished.`;
  } catch (error) {
    if (!(error instanceof Withdrawn)) throw error;
    await api("DELETE", own);
    return `${code} withdrew, and their records are erased.`;
  }
}

function questions(stage, asked) {
  if (!asked.length) return {};
  const controls = asked.map(({ choices }) => (choices.length ? select(choices, { none: "Prefer not to say" }) : h("input", { maxLength: 2000 })));
  return new Promise((done) => {
    const onsubmit = (event) => {
      event.preventDefault();
      done(Object.fromEntries(asked.map(({ name }, index) => [name, controls[index].value.trim()]).filter(([, answer]) => answer)));
    };
    stage.card("About you", h("form", { className: "stack", onsubmit }, h("p", { className: "note" }, "You may leave any of these out. Tab moves to the next."),
      asked.map(({ text }, index) => field(text, controls[index])), h("div", {}, h("button", { className: "primary" }, "Go on"))));
    controls[0].focus();
  });
}

async function calibrate(stage, own, signal) {
  await stage.ask("Calibration", "Sit as you will for the whole study, and look at each dot until it moves.", { enter: "Begin", w: "Withdraw" });
  // This keeps the camera running from here to the last trial.
  watchCamera({ view: () => "none", signal, onnews: ({ error, is_running }) => error && !is_running && stage.fail(new Error(error)) });
  for (let again = true; again;) {
    const { median_px, median_deg, failure } = await follow(stage.cover, signal, `${own}/calibrate`).catch((error) => ({ failure: error.message }));
    const text = failure ?? (median_px == null ? "Its error could not be measured." : `Median error: ${Math.round(median_px)} px, ${median_deg.toFixed(1)}°.`);
    again = await stage.ask(failure ? "The calibration failed" : "Calibrated", text, { ...!failure && { enter: "Go on" }, r: "Calibrate again", w: "Withdraw" }) === "r";
  }
}

// Their order and lengths are random, so that only this sitting's looks fit them.
async function dots(stage, own, code) {
  await stage.ask(`Participant ${code}`, `Calibrate the other tracker, and start a recording with ${code} in its name.\n\nThen look at each dot as soon as it appears.`, { enter: "Begin", w: "Withdraw" });
  const showings = [], shuffled = DOT_SHARES.map((share) => [Math.random(), share]).sort(([a], [b]) => a - b);
  await stage.show([h("b", { className: "cross" })], 1);
  for (const [, [x, y]] of shuffled) {
    showings.push(await stage.show([h("i", { className: "dot placed", style: `left: ${100 * x}%; top: ${100 * y}%` })], 0.6 + 0.4 * Math.random()));
  }
  await api("POST", `${own}/dots`, { screen_px: screenPx(), showings });
}

async function trials(stage, own) {
  let part;
  for (let trial; (trial = await api("POST", `${own}/next`));) {
    if (part !== (part = `${trial.experiment} ${trial.is_practice}`)) {
      const [title, text] = TASKS[trial.experiment];
      await stage.ask(title, `${text}\n\n${trial.is_practice ? "These trials are for practice." : "These trials count."}`, { enter: "Begin", w: "Withdraw" });
      continue;  // asked for again, so that gaze is recorded from the trial's start only
    }
    const response = await run(stage, trial);
    if (!response) continue;
    const isRight = await api("POST", `${own}/trials/${trial.number}`, response);
    if (trial.is_practice) await stage.show([h("p", { className: "hint", role: "status" }, isRight ? "Right" : "Wrong")], trial.cross_s);
  }
}

/** The response, or nothing if the participant thought of withdrawing, and the trial must start again. */
async function run(stage, { screens, cross_s, keys: [wanted, highest] }) {
  const panels = await Promise.all(screens.map(async ({ kind, faces }) => {
    const pictures = faces.map((src) => h("img", { src, alt: "A face", className: "placed" }));
    await Promise.all(pictures.map((picture) => picture.decode()));
    return h("div", { className: `faces ${kind}` }, pictures.map((picture, index) => h("figure", {}, picture, kind === "lineup" && h("figcaption", {}, index + 1))));
  }));
  const showings = [];
  return stage.unlessDoubted(async (signal) => {
    for (const [index, { seconds }] of screens.entries()) {
      await stage.show([h("b", { className: "cross" })], cross_s, signal);
      if (seconds) showings.push(await stage.show([panels[index]], seconds, signal));
    }
    const isLineup = !screens.at(-1).seconds, keys = [];
    const asking = isLineup
      ? [panels.at(-1), h("p", { className: "foot" }, `Press ${wanted > 1 ? `the ${wanted} numbers. Press one again to undo it.` : "the number."}`)]
      : [h("ol", { className: "ratings" }, RATINGS.map((text, index) => h("li", {}, h("kbd", {}, index + 1), text)))];
    const asked = await stage.show(asking, async () => {
      while (keys.length < wanted) {
        const key = Number(await stage.key([..."123456".slice(0, highest)], signal));
        if (keys.includes(key)) keys.splice(keys.indexOf(key), 1);
        else keys.push(key);
        if (isLineup) panels.at(-1).children[key - 1].classList.toggle("chosen");
      }
    }, signal);
    if (isLineup) showings.push(asked);
    return { keys, response_s: asked.offset_s - asked.onset_s, screen_px: screenPx(), showings };
  });
}
