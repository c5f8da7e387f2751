// The log of `eyeline watch --db`, live and by date. The sections are the report's own, which the server has escaped.
import { api, empty, every, field, h, heading, problem, segments } from "../kit.js";

export const styled = true;

const REFRESH_MS = 3000;
const PERIODS = { today: "Today", week: "7 days", month: "30 days", all: "All", dates: "Dates" };
const DAYS_BACK = { today: 0, week: 6, month: 29 };

function day(back) {
  const date = new Date();
  date.setDate(date.getDate() - back);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 10);
}

export default function dashboard(page, signal) {
  const period = segments("Period", PERIODS, changed);
  const [since, until] = [0, 1].map(() => h("input", { type: "date", onchange() {
    period.querySelector("[value=dates]").checked = true;
    changed();
  } }));
  const live = h("span", { className: "state c3", hidden: true }, "Live");
  const report = h("a", { className: "button", download: "", hidden: true }, "Download the report");
  const trouble = problem(), body = h("div", { className: "log", ariaBusy: "true" });
  page.append(
    heading("Dashboard", "Who passed, what they looked at, and how each camera is doing."),
    h("div", { className: "row bottom tools" }, period, field("From", since), field("To", until),
      h("div", { className: "row grow last" }, live, report)),
    trouble, body);

  let asked = 0, shown;

  function changed() {
    body.ariaBusy = "true";
    return load();
  }

  async function load() {
    // Set each time, so that "Today" goes on meaning that after midnight.
    const isTyping = [since, until].includes(document.activeElement);
    if (period.value !== "dates" && !isTyping) {
      [since.value, until.value] = [period.value === "all" ? "" : day(DAYS_BACK[period.value]), ""];
    }
    const query = new URLSearchParams({ since: since.value, until: until.value }), turn = ++asked;
    const log = await api("GET", `dashboard?${query}`, undefined, signal).catch((error) => ({ error }));
    if (turn !== asked) return;
    trouble.show(log.error);
    // After an error the last numbers stay, unless they are another period's.
    if (!log.error || body.ariaBusy) draw(log);
    body.ariaBusy = null;
    live.hidden = !log.html || Boolean(until.value && until.value < day(0));
    Object.assign(report, { hidden: !log.html, href: `api/dashboard/report?${query}` });
  }

  function draw({ html, log, is_default, error }) {
    if (html && html === shown) return;
    shown = html;
    if (error) return body.replaceChildren();
    if (!html) {
      const command = h("code", {}, `eyeline watch 0 --db${is_default ? "" : ` ${log}`}`);
      return body.replaceChildren(h("section", {}, empty("Nothing has been logged yet", "Run ", command, ", and this page fills by itself.")));
    }
    // New numbers must not take the reader's place away.
    const stops = () => [...body.querySelectorAll("summary, [tabindex]")];
    const focused = stops().indexOf(document.activeElement), scrolled = stops().map((each) => each.scrollLeft);
    const isOpen = Boolean(body.querySelector("details[open]"));
    body.innerHTML = html;
    body.querySelector("details")?.toggleAttribute("open", isOpen);
    stops().forEach((each, index) => { each.scrollLeft = scrolled[index] ?? 0; });
    stops()[focused]?.focus({ preventScroll: true });
  }

  every(REFRESH_MS, signal, () => (document.hidden && asked ? null : load()));
}
