// Erasing a person's texts from the models and the audit trail.

import { catalogue } from "./api.js";
import { field, fill, h, plural } from "./dom.js";
import { preview } from "./preview.js";

const WAYS = {
  texts: "Names or texts: every text that contains one",
  keys: "Kafka keys: all their requests",
  requests: "Ids of requests",
  ids: "Ids of rows in the training data",
};

const reaches = ({ landmarks, versions, deleted, feedback, blanked }) => landmarks.length + versions.length + deleted + feedback + blanked > 0;

function effect(report) {
  const { erased, landmarks, spared, versions, requests, deleted, feedback, blanked } = report;
  if (!reaches(report)) return h("p", {}, "Nothing of this person is found in the models or the audit trail.");
  const line = ({ text, id, key }) => h("li", {}, h("bdi", { class: "clip" }, text), h("small", {}, [id, key].filter(Boolean).join(" · ")));
  const listed = (title, items, row = line) => items.length > 0 && [h("h2", {}, title), h("ul", { class: "items" }, items.map(row))];
  const version = (one) => h("li", {}, `${one.model} ${one.version}`,
    h("span", { class: one.obstacle && "error" }, one.obstacle ?? (one.replacement ? `is now ${one.replacement}` : "would be replaced"),
      one.lost_labels.length > 0 && `, without the labels ${one.lost_labels.join(", ")}`));
  return [
    h("p", {}, `${plural(deleted, "result")}, ${plural(feedback, "piece")} of feedback and ${plural(landmarks.length, "example")} ${erased ? "were" : "would be"} erased.`,
      blanked > 0 && ` ${plural(blanked, "other record")} ${erased ? "lost" : "would lose"} a text or a quotation.`),
    !erased && [listed(deleted > requests.length ? `The first ${requests.length} requests` : "Requests", requests), listed("Examples", landmarks)],
    listed("Examples that read alike, but came from elsewhere, and stay", spared),
    listed("Versions that hold an example", versions, version),
    h("h2", {}, "Out of reach"), h("ul", {}, report.unreached.map((one) => h("li", {}, one))),
  ];
}

export function erase(main, query) {
  if (!catalogue.models.some(({ managed }) => managed)) {
    return fill(main, h("h1", {}, "Erase a person"), h("div", { class: "card note" },
      "That needs a store, and ", h("code", {}, "likewise up --teaching"), ". Without them, use ", h("code", {}, "likewise forget"), "."));
  }
  const place = h("div");
  const onsubmit = (event) => {
    event.preventDefault();
    const lines = (typed) => typed.split("\n").map((one) => one.trim()).filter(Boolean);
    preview(place, Object.fromEntries([...new FormData(event.target)].map(([name, typed]) => [name, lines(typed)])), {
      path: "v1/forget",
      effect,
      changes: reaches,
      pin: () => ({ id: `erasure-${Date.now()}-${Math.random()}` }),
      // The answer to a repeat no longer knows what was erased.
      merge: (previewed, answer) => (reaches({ ...answer, versions: [] }) ? answer : { ...previewed, erased: true, versions: answer.versions }),
      consent: () => ["Erase for good", {}],
      done: ({ versions }) => (versions.some(({ obstacle }) => obstacle) ? h("span", { class: "error" }, "Erased, except from the versions that are marked above.") : "Erased."),
    });
  };
  fill(main, h("h1", {}, "Erase a person"), h("section", { class: "card" },
    h("form", { onsubmit, oninput: () => fill(place), autocomplete: "off" },
      h("p", { class: "soft" }, "Give whatever you know, one to a line."),
      h("div", { class: "columns" }, Object.entries(WAYS).map(([name, title]) => field(title, h("textarea", { name, rows: 2 }, name === "requests" && query.source)))),
      h("div", { class: "row" }, h("button", { class: "primary push" }, "Preview"))),
    place));
}
