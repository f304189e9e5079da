import { address, catalogue, outage } from "./api.js";
import { ask } from "./ask.js";
import { corrections } from "./corrections.js";
import { decision } from "./decision.js";
import { discover } from "./discover.js";
import { fill, h } from "./dom.js";
import { erase } from "./erase.js";
import { live } from "./live.js";
import { overview } from "./overview.js";
import { visit } from "./place.js";
import { review } from "./review.js";
import { search } from "./search.js";
import { shadow } from "./shadow.js";
import { versions } from "./versions.js";

// Each view fills its element, and keeps its state in `kept`. The signal tells it when it has been left.
const views = { ask, overview, live, search, review, discover, corrections, versions, shadow, erase, decision };
const main = document.querySelector("main");
let leaving = new AbortController();

const route = () => visit(async (kept) => {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [path, query] = location.hash.slice(2).split("?");
  const name = Object.hasOwn(views, path) ? path : "ask";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · Likewise`;
  outage.met = false;
  await catalogue.load();
  if (signal.aborted) return false;
  const place = h("div"); // of its own, so that a late answer cannot reach the next view
  fill(main, place).focus({ preventScroll: true });
  await views[name](place, Object.fromEntries(new URLSearchParams(query)), { signal, kept });
  return !outage.met;
});

async function watchConnection() {
  const response = await fetch(address("ready"), { signal: AbortSignal.timeout(4000) }).catch(() => null);
  const state = document.getElementById("state");
  const text = response?.ok ? "Connected" : response ? "Waiting for Kafka" : "Disconnected";
  if (state.textContent !== text) state.textContent = text;
  state.classList.toggle("down", !response?.ok);
  if (response?.ok && outage.met) route(); // the view lacks something, and keeps its place
  setTimeout(watchConnection, 2000);
}

// The second click of a double click would meet whatever the first has put under the pointer.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button, label, summary, a")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);
addEventListener("hashchange", route);
route();
watchConnection();
