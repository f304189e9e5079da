// A queue of texts to label by keyboard, which is shared out among the reviewers.

import { catalogue, download, get, post, reviewer, sourceOf } from "./api.js";
import { button, every, field, fill, h, oneAtATime, select, status } from "./dom.js";
import { go, hashOf } from "./place.js";
import { abstentions, disagreements } from "./queues.js";
import { keyButton, sheet } from "./sheet.js";

const question = ({ model, text, argument, fields }) => JSON.stringify([model.name, text.toLowerCase().split(/\s+/).filter(Boolean), argument, fields]);

function exports(names) {
  const told = status();
  const file = (name) => button(name ?? "Download", () => oneAtATime(told)("Exporting…", () => download("v1/feedback/export", { model: name }, "corrections.jsonl").catch((error) => {
    throw error.status === 422 && name ? new Error(`${name} has no corrections yet.`) : error;
  })), { class: "small" });
  return [h("div", { class: "row" }, h("small", {}, "Corrections, as a file for ", h("code", {}, "likewise train"), ":"), names.length ? names.map(file) : file()), told];
}

export function review(main, query, { signal, kept }) {
  const { model, shadow } = query;
  const [place, said, left] = [h("div"), status(), h("span", { class: "soft push" })];
  const seen = (kept.seen ??= []); // sources
  const asked = new Set(); // so that skipping a text skips its equals
  const act = oneAtATime(said); // or a second key press would label the next text unseen
  const claim = async (id) => (await post("v1/claims", { reviewer: reviewer.id, id }, {}, true)).granted;
  const isMine = async (one) => !seen.includes(sourceOf(one)) && !asked.has(question(one)) && (await claim(sourceOf(one)));
  const queue = (shadow ? disagreements : abstentions)(query, kept, isMine);
  let keys = {};
  kept.position ??= 0;
  const isAtEnd = () => kept.position >= seen.length;

  async function step(by, next = queue.next) {
    const position = Math.max(0, Math.min(seen.length, kept.position + by));
    const source = seen[position];
    const [result, waiting] = await Promise.all([source ? get("v1/decisions", { source, shadow }).then(({ results }) => results[0]) : next(), queue.left()]);
    if (source && !result) { // it has been erased since
      seen.splice(position, 1);
      return step(by);
    }
    if (result && !source) seen.push(sourceOf(result));
    if (result) asked.add(question(result));
    kept.position = position;
    fill(left, waiting > 0 && `${waiting.toLocaleString()} left`);
    keys = { j: () => act("", () => step(1)), k: () => act("", () => step(-1)) };
    if (!result && queue.check) keys.c = () => act("", async () => (await step(0, queue.check), isAtEnd() && "No routed decision is left to check."));
    if (signal.aborted) return;
    fill(place, result ? sheet(result, { keys, act, step, drawn: queue.drawn(result) }) : end(waiting));
    if (by) scrollTo(0, 0);
    main.parentElement.focus({ preventScroll: true });
  }

  const end = (waiting) => h("div", { class: "card note" },
    h("p", {}, waiting ? "Only those are left that you skipped, or that others have open." : queue.empty),
    seen.length > 0 && keyButton(keys, "k", "Back"), " ", waiting > 0 && button("Start again", () => go("review", query)), " ", keys.c && keyButton(keys, "c", "Check a routed decision"));

  addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=checkbox]), select, textarea");
    if (typing && event.key === "Escape") main.parentElement.focus();
    const action = keys[event.key.toLowerCase()];
    if (!action || typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }, { signal });
  const leaveIfErased = ({ status }) => status === 404 && act("", () => step(0).then(() => "The last text has been erased."));
  every(signal, async () => {
    // Asked twice, since a text may have loaded meanwhile, and showing it again would wipe what is typed.
    if (isAtEnd() && (await queue.waiting?.()) && isAtEnd()) await act("", () => step(0));
    else if (!signal.aborted) await claim(seen[kept.position]).catch(leaveIfErased); // a claim lapses unless it is renewed
  });
  const release = () => claim().catch(() => {});
  signal.addEventListener("abort", release);
  addEventListener("pagehide", release, { signal });

  const names = catalogue.models.map(({ name }) => name);
  const picker = select({ "aria-label": "Model", onchange: ({ target }) => go("review", { model: target.value }) }, [["", "All models"], ...names.map((name) => [name])], model);
  fill(main,
    h("div", { class: "row first" },
      h("h1", {}, shadow ? "Judge a trial" : "Review"), left,
      shadow ? h("a", { href: hashOf("shadow", query) }, "See the result") : names.length > 1 && picker),
    h("div", { class: "said" }, said), place,
    h("div", { class: "row" }, field("Your name, for other reviewers", h("input", { value: reviewer.name, maxlength: 200, oninput: ({ target }) => (reviewer.name = target.value) }))),
    !shadow && exports(names));
  return act("Loading…", () => step(0));
}
