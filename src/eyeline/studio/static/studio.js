// Shows the page that the address names. Each is a module in pages/ whose default export fills an element, and stops
// its timers and sockets when the signal aborts. A page that exports `styled` has a stylesheet of the same name.
import { h, problem } from "./kit.js";

const main = document.querySelector("main");
const links = [...document.querySelectorAll("nav a")];
let leaving = new AbortController();

async function show() {
  const link = links.find((each) => each.hash === location.hash.split("/")[0]) ?? links[0];
  const name = link.hash.slice(1);
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  for (const each of links) each.ariaCurrent = each === link ? "page" : null;
  document.title = `${link.textContent} · eyeline studio`;
  const page = h("div", { id: name, ariaBusy: "true" });
  main.replaceChildren(page);
  try {
    const module = await import(`./pages/${name}.js`);
    if (module.styled && !document.getElementById(`${name}-style`)) {
      const sheet = h("link", { id: `${name}-style`, rel: "stylesheet", href: `pages/${name}.css` });
      await new Promise((done) => document.head.append(Object.assign(sheet, { onload: done, onerror: done })));
    }
    if (!signal.aborted) await module.default(page, signal);
  } catch (error) {
    page.replaceChildren(problem().show(error));
  }
  page.ariaBusy = null;
}

addEventListener("hashchange", show);
// A file that misses a drop zone would replace the studio.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
show();
