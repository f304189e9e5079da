// Choosing all the labels that apply to a text.

import { ranked } from "./api.js";
import { button, fill, h } from "./dom.js";
import { nameOf } from "./labels.js";

/** A button for each likely label, pressed if it applies or is among the `right` ones. With `keyed`, each shows its number. */
export function labelChoice(result, right, keyed = false) {
  const chosen = new Set(right ?? result.labels);
  const offered = [...new Set([...ranked(result).map(([label]) => label), ...chosen])];
  const element = h("div", { class: "row first", role: "group", "aria-label": "The labels that apply" });
  const toggle = (i) => {
    if (i >= offered.length) return;
    chosen.delete(offered[i]) || chosen.add(offered[i]);
    element.children[i].ariaPressed = chosen.has(offered[i]);
  };
  const show = () => fill(element, offered.map((label, i) => {
    const name = [keyed && i < 9 && [h("kbd", {}, i + 1), " "], h("bdi", {}, nameOf(result, label))];
    return button(name, () => toggle(i), { "aria-pressed": String(chosen.has(label)) });
  }));
  const add = (label) => {
    if (!label) return;
    if (!offered.includes(label)) offered.push(label);
    chosen.add(label);
    show();
  };
  show();
  return { element, toggle, add, labels: () => [...chosen] };
}
