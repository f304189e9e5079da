// A command: its sentence with the spans marked, and each one's reason.

import { catalogue } from "./api.js";
import { field, h, lit, suggesting } from "./dom.js";
import { chart, colours, quoted } from "./evidence.js";
import { bare, offering } from "./labels.js";
import { verdict } from "./percents.js";

/** The sentence once for each frame, with each span's name under it. */
function marked(text, frame) {
  const spans = [{ ...frame, span: frame.predicate, role: frame.frame }, ...frame.arguments].toSorted((a, b) => a.span[0] - b.span[0]);
  const ends = [0, ...spans.map(({ span }) => span[1])];
  return h("p", { class: "text command" },
    spans.map(({ span, role, abstained, predicate }, i) => [
      lit(text, [], [ends[i], span[0]]),
      h("span", { class: `part${abstained ? " unsure" : ""}` }, lit(text, [[span, predicate ? "predicate" : "argument"]], span), h("small", {}, h("bdi", {}, role), abstained && "?")),
    ]),
    lit(text, [], [ends.at(-1), Infinity]));
}

function reason(result, { explanation, confidence, abstained }, name, label, span) {
  const own = { ...result, explanation, label, labels: [label] };
  return h("div", { class: "reason" },
    h("h2", {}, h("bdi", {}, name), " ", quoted(result.text, span), " ", h("small", {}, verdict({ confidence, abstained }, "not sure"))),
    h("p", { class: "why" }, explanation.text),
    h("details", {}, h("summary", {}, "Evidence"), chart(own, colours(own).of)));
}

export const markedFrames = ({ text, frames }) => frames.map((frame) => marked(text, frame));

export function frameReasons(result) {
  return [
    (result.abstained || result.asked) && h("p", { class: "why" }, result.explanation.text),
    result.frames.map((frame) => [
      reason(result, frame, frame.frame, frame.frame, frame.predicate),
      frame.arguments.map((one) => reason(result, one, one.role, `${frame.frame}.${one.role}`, one.span)),
    ]),
  ];
}

/** The field for "why not" a frame or a role. A bare role is that of the first frame found that has it. */
export function aboutField({ model, frames }) {
  const roles = catalogue.find(model.name)?.roles ?? {};
  const order = [...new Set([...frames.map(({ frame }) => frame), ...Object.keys(roles)])].filter((frame) => Object.hasOwn(roles, frame));
  const labels = [...order, ...order.flatMap((frame) => roles[frame].map((role) => `${frame}.${role}`))];
  const [input, list] = suggesting({}, labels.map((label) => [label]));
  const read = () => {
    const typed = input.value.trim();
    const about = labels.find((label) => bare(label) === bare(typed)) ?? labels.find((label) => bare(label.split(".").at(-1)) === bare(typed));
    if (about || !typed || !labels.length) return about ?? typed;
    throw new Error(`The model has no frame or role "${typed}". ${offering(typed, [...new Set(labels.map((label) => label.split(".").at(-1)))])}`);
  };
  return { element: field("Why not this frame or role?", [input, list]), read };
}
