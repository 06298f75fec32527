// Walks over a tree's nodes, and their figures. All are loops: a tree may be thousands deep.

/** Nodes come in level order, so a parent always precedes its children. */
function link(nodes) {
  for (const node of nodes) {
    node.above = nodes[node.parent];
    node.below = [];
    node.depth = node.above ? node.above.depth + 1 : 0;
    node.rank = node.above ? node.above.below.push(node) : 1;
    node.weight = node.sets[0].weight;
    node.card = node.height = null;
  }
}

/** The nodes that no fold hides, in reading order. */
function unfolded(root, isOpen = (node) => node.isOpen) {
  const found = [];
  for (const pending = [root]; pending.length; ) {
    const node = pending.pop();
    found.push(node);
    if (isOpen(node)) for (const child of [...node.below].reverse()) pending.push(child);
  }
  return found;
}

function pathTo(node) {
  const path = [];
  for (let step = node; step; step = step.above) path.push(step);
  return path.reverse();
}

/** For each input on the path from the root, the deepest node that tests it. */
const lastTests = (node) => [...new Map(pathTo(node).slice(1).map((step) => [step.input, step])).values()];

const conditionOf = (node) => node.merged ?? node.branch;

function clausesOf(node) {
  if (node.clauses) return node.clauses; // A ruleset's rule.
  const texts = lastTests(node).map(conditionOf);
  const bracketed = (text) => (texts.length > 1 && text.endsWith(" or missing") ? `(${text})` : text);
  return texts.length ? texts.map(bracketed) : ["all rows"];
}

const ruleOf = (node) => clausesOf(node).join(" and ");

const rateOf = (set) => (set.rate ?? "") + (set.differs ? " ≠" : "");

/** For each set of rows, those of these figures that it has: a title, a text and a sort key. */
function setHeadings(view, names) {
  const entries = view.nodes ?? view.rules;
  return view.sets.flatMap((name, s) => {
    const alone = view.sets.length === 1;
    const all = {
      rows: [alone ? "Rows" : `${name} rows`, (set) => set.rows, (set) => set.weight],
      rate: [alone ? view.title : `${name} ${view.rateName}`, rateOf, (set) => set.value],
      interval: ["95% interval", (set) => set.interval ?? "", (set) => set.value],
      lift: ["Lift", (set) => set.lift?.toFixed(2) ?? "", (set) => set.lift],
    };
    const hasTarget = entries.some((entry) => entry.sets[s].rate);
    return names
      .filter((figure) => figure === "rows" || hasTarget)
      .map((figure) => {
        const [title, text, key] = all[figure];
        return { figure, s, title, text: (entry) => text(entry.sets[s]), key: (entry) => key(entry.sets[s]) };
      });
  });
}

/** The rates at the two ends of a bar, with the text of the highest. */
function barScale(view) {
  const scale = { low: 0, high: 0, text: "0" };
  for (const { sets } of view.nodes) {
    const [{ value, rate }] = sets;
    if (value < scale.low) scale.low = value;
    if (value > scale.high) Object.assign(scale, { high: value, text: rate });
  }
  return scale;
}

const SET_COLOURS = ["#0b5c94", "#c77700"];

const RISK_COLOURS = ["#fffaf0", "#f29a76"]; // Of the lowest leaf and the highest. Text is legible on both.

/** The leaves of the lowest and the highest prediction. */
function riskScale(view) {
  const leaves = view.nodes.filter((node) => node.leaf).sort((a, b) => a.risk - b.risk);
  return [leaves[0], leaves.at(-1)];
}

/** By its risk or, if there are many classes, by the one that it predicts. */
function leafColour(node, view, [low, high]) {
  const own = view.colours[view.labels.indexOf(node.prediction)];
  if (view.colours.length) return `color-mix(in srgb, ${own ?? "#fff"} 25%, #fff)`;
  const share = (node.risk - low.risk) / (high.risk - low.risk || 1);
  return `color-mix(in srgb, ${RISK_COLOURS[1]} ${100 * share}%, ${RISK_COLOURS[0]})`;
}

function barOf(set, s, view, { low, high }) {
  const parts = view.colours.length
    ? (set.classes ?? []).map(([j, weight]) => [view.colours[j], weight / set.weight])
    : [[SET_COLOURS[s], Math.min(1, Math.max(0, ((set.value ?? low) - low) / (high - low || 1)))]];
  const pieces = parts.map(([background, share]) => {
    const piece = element("span");
    Object.assign(piece.style, { background, width: `${100 * share}%` });
    return piece;
  });
  return fill(element("div", "bar"), pieces);
}

function keyOf(view, scale) {
  if (view.colours.length) return view.labels.map((label, j) => element("li", "", swatch(view.colours[j]), label));
  const sets = view.sets.map((name, s) => element("li", "", swatch(SET_COLOURS[s]), `${name} rows`));
  const shades = element("li", "", swatch(`linear-gradient(to right, ${RISK_COLOURS})`), "Darker leaves score higher.");
  return [...sets, element("li", "", `${view.title}: a full bar is ${scale.text}.`), shades];
}
