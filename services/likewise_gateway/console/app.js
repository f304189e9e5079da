import { address, catalogue } from "./api.js";
import { ask } from "./ask.js";
import { corrections } from "./corrections.js";
import { fill } from "./dom.js";
import { decision, live, search } from "./lists.js";
import { review } from "./review.js";

// Each view fills its element. The signal tells it when it has been left.
const views = { ask, live, search, review, corrections, decision };
const main = document.querySelector("main");
let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [path, query] = location.hash.slice(2).split("?");
  const name = Object.hasOwn(views, path) ? path : "ask";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  document.title = `${name[0].toUpperCase()}${name.slice(1)} · Likewise`;
  await catalogue.load();
  if (signal.aborted) return;
  fill(main).focus({ preventScroll: true });
  views[name](main, Object.fromEntries(new URLSearchParams(query)), signal);
}

async function watchConnection() {
  const response = await fetch(address("ready"), { signal: AbortSignal.timeout(4000) }).catch(() => null);
  const state = document.getElementById("state");
  const text = response?.ok ? "Connected" : response ? "Waiting for Kafka" : "Disconnected";
  if (state.textContent !== text) state.textContent = text;
  state.classList.toggle("down", !response?.ok);
  setTimeout(watchConnection, 2000);
}

addEventListener("hashchange", route);
route();
watchConnection();
