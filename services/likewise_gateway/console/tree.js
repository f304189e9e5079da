import { h } from "./dom.js";

const STEP = 24;

/** A tree for each sentence of a text, or for those within the span `passage`. */
export function sentences(text, nodes, passage) {
  const trees = [];
  let [first, reach] = [0, 0];
  // A sentence ends where no arc crosses.
  const lowest = nodes.map((_, i) => Math.min(...nodes.slice(i).map(({ head }, k) => head ?? i + k)));
  nodes.forEach(({ head }, i) => {
    reach = Math.max(reach, head ?? i);
    if (reach > i || lowest[i + 1] <= i) return;
    trees.push(nodes.slice(first, i + 1).map((node) => ({ ...node, head: node.head === null ? null : node.head - first })));
    first = i + 1;
  });
  const shown = trees.filter((own) => !passage || (own[0].span[0] < passage[1] && passage[0] < own.at(-1).span[1]));
  return shown.map((own) => tree(text, own));
}

/** A dependency tree, as arcs from each governor to its dependents. */
function tree(text, nodes) {
  const characters = [...text];
  let width = 8;
  const words = nodes.map((node) => {
    const word = characters.slice(...node.span).join("");
    const room = Math.max(64, 9.5 * word.length + 18);
    width += room;
    return { ...node, word, x: width - room / 2 };
  });
  // An arc stands one level above the highest that it spans.
  const levels = words.map(() => 0);
  const arcs = words
    .map((word, i) => ({ word, from: Math.min(i, word.head ?? i), to: Math.max(i, word.head ?? i) }))
    .filter(({ word }) => word.head !== null)
    .sort((a, b) => a.to - a.from - (b.to - b.from));
  for (const arc of arcs) {
    arc.level = 1 + Math.max(...levels.slice(arc.from, arc.to));
    levels.fill(arc.level, arc.from, arc.to);
  }
  const base = STEP * Math.max(0, ...levels) + 12;
  const drawn = arcs.map(({ word, level }) => {
    const governor = words[word.head].x;
    const start = governor + (Math.sign(word.x - governor) * 14) / level;
    const top = base - STEP * level;
    return [
      h("path", { d: `M${start} ${base}V${top}H${word.x}V${base}m-3 -6l3 6l3 -6` }),
      h("text", { x: (start + word.x) / 2, y: top + 4, class: "small" }, word.relation),
    ];
  });
  const labels = words.map(({ word, tag, x, head }) => [
    h("text", { x, y: base + 18, "font-weight": head === null ? 700 : 400 }, word),
    h("text", { x, y: base + 33, class: "small" }, tag),
  ]);
  const said = words.map((w) => `${w.word}: ${w.relation}${w.head === null ? "" : ` of ${words[w.head].word}`}`);
  const picture = h("svg", { width, height: base + 40, role: "img", "aria-label": said.join("; ") }, drawn, labels);
  return h("div", { class: "tree", tabindex: 0 }, picture);
}
