import { api, button, dropZone, empty, every, field, h, heading, problem, segments, select } from "../kit.js";

const KINDS = { track: "Track and report", correct: "Correct eye contact", photos: "Rank photos" };
const STATES = { uploading: "Copying", waiting: "Waiting", running: "Working", done: "Done", failed: "Failed", cancelled: "Cancelled" };
const DOWNLOADS = { "table.csv": "Table", "ranking.csv": "Ranking", "report.html": "Report", "pictures.zip": "All pictures" };
// Uploads go on while another page is shown.
const uploads = new Map();

export default async function (page, signal) {
  const { profiles, scenes, max_upload_megabytes } = await api("GET", "choices");
  const trouble = problem(), connection = problem(), cards = new Map(), list = h("div");
  const nothing = empty("Nothing yet", "Results stay here until the studio stops, so download what you want to keep.");
  const profile = select(profiles, { none: "Anyone" }), scene = select(scenes, { none: "None" });
  const strength = h("input", { type: "range", min: 0, max: 1.5, step: 0.05, value: 1 });
  const fields = { track: field("Scene", scene), correct: Object.assign(field("Strength", strength), { hidden: true }) };
  const kind = segments("What to do", KINDS, (chosen) => Object.entries(fields).forEach(([name, each]) => (each.hidden = name !== chosen)));

  const submit = trouble.guard(async (files) => {
    const large = files.find((file) => file.size > max_upload_megabytes * 1e6);
    if (large) throw new Error(`${large.name}: past the limit of ${max_upload_megabytes.toLocaleString()} MB`);
    if (!files.length) return;
    const order = { kind: kind.value, profile: profile.value || null, scene: scene.value || null, strength: Number(strength.value) };
    const key = await api("POST", "jobs", order), upload = Object.assign(new AbortController(), { done: 0, count: files.length });
    uploads.set(key, upload);
    try {
      for (const file of files) {
        await api("PUT", `jobs/${key}/files?name=${encodeURIComponent(file.name)}`, file, upload.signal);
        upload.done += 1;
      }
      await api("POST", `jobs/${key}/start`);
    } catch (error) {
      await api("DELETE", `jobs/${key}`).catch(() => {});
      throw error;
    } finally {
      uploads.delete(key);
    }
  });

  function card(job) {
    const isBusy = ["uploading", "waiting", "running"].includes(job.state);
    const url = (name) => `api/jobs/${job.key}/results/${encodeURIComponent(name)}`;
    const link = (name, label) => h("a", { className: "button", href: url(name), download: name }, label);
    const remove = trouble.guard(() => (uploads.has(job.key) ? uploads.get(job.key).abort() : api("DELETE", `jobs/${job.key}`)));
    const unplayable = (event) => event.target.replaceWith(empty("No preview", "This browser cannot show this format. Download it instead."));
    const picture = (name) => /\.(mp4|mov|webm|mkv|m4v)$/i.test(name)
      ? h("video", { src: url(name), controls: true, preload: "auto", ariaLabel: name, onerror: unplayable })
      : h("img", { src: url(name), alt: name, onerror: unplayable });
    return h("section", { className: "stack job", "data-state": job.state },
      h("div", { className: "row" }, h("h2", {}, job.title), h("span", { className: `badge ${job.state}`, role: "status" }, STATES[job.state]),
        h("span", { className: "note grow" }, KINDS[job.kind]), button(isBusy ? "Cancel" : "Remove", remove)),
      isBusy && h("progress", { ariaLabel: "Progress" }),
      job.problems.map((text) => problem().show(text)),
      job.pictures.length > 0 && h("div", { className: job.pictures.length > 1 ? "grid small" : "preview" }, job.pictures.map(picture)),
      job.state === "done" && h("div", { className: "row" },
        job.pictures.length === 1 && link(job.pictures[0], job.pictures[0].endsWith(".mp4") ? "Download the video" : "Download the picture"),
        job.downloads.map((name) => link(name, `Download: ${DOWNLOADS[name].toLowerCase()}`)),
        job.downloads.includes("report.html") && h("a", { className: "button primary", href: url("report.html"), target: "_blank" }, "Open the report")));
  }

  async function refresh() {
    const jobs = await api("GET", "jobs");
    for (const [key, { element }] of cards) if (!jobs.some((job) => job.key === key)) cards.delete(key) && element.remove();
    for (const { progress, ...job } of jobs.toReversed()) {
      // A card is made anew only when more than its progress changes, so that a video plays on and the focus stays.
      const look = JSON.stringify(job), old = cards.get(job.key), upload = uploads.get(job.key);
      if (old?.look !== look) {
        const element = card(job), hadFocus = old?.element.contains(document.activeElement);
        old ? old.element.replaceWith(element) : list.prepend(element);
        if (hadFocus) element.querySelector("button").focus();
        cards.set(job.key, { look, element });
      }
      const bar = cards.get(job.key).element.querySelector("progress"), share = upload?.done ? upload.done / upload.count : progress;
      if (bar && share != null) bar.value = share;
    }
    nothing.hidden = jobs.length > 0;
    connection.show();
  }

  page.append(
    heading("Files", "Track, correct or rank recordings and photos. Your own files are never changed."), trouble, connection,
    h("section", { className: "stack" }, h("div", { className: "row bottom" }, kind, field("Profile", profile), Object.values(fields)),
      dropZone("Drop a video or photos here", "or choose them", submit)),
    list, nothing);
  await every(300, signal, () => refresh().catch(connection.show));
}
