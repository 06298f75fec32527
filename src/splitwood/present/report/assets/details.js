// What is said of one node.

function percent(share) {
  const isSmall = share > 0 && share < 0.00995;
  return `${isSmall ? (100 * share).toPrecision(2) : (100 * share).toFixed(1)}%`;
}

function smallTable(header, rows) {
  const line = (tag, cells) =>
    element("tr", "", ...cells.map((cell, j) => element(tag, j ? "number" : "", cell)));
  return fill(element("table"), [line("th", header), ...rows.map((row) => line("td", row))]);
}

function rulePart(node) {
  const clause = (step) => conditionOf(step) + (step.mayBeMissing ? " (or, at times, missing)" : "");
  const clauses = node.above ? lastTests(node).map(clause) : ["All rows"];
  return [element("h4", "", "Rule"), fill(element("ul"), clauses.map((c) => element("li", "", c)))];
}

function predictionPart(node, view) {
  const figures = [node.prediction, node.score];
  return view.headings.map((title, j) => element("p", "", `${title}: `, element("b", "", figures[j])));
}

function rowsPart(node, view) {
  const row = (title, text) => [title, ...node.sets.map(text)];
  const rows = [
    row("Rows", (set) => set.rows),
    row(view.title, rateOf),
    row("95% interval", (set) => set.interval ?? ""),
    ...(view.hasLift ? [row("Lift", (set) => set.lift?.toFixed(2) ?? "")] : []),
  ];
  const weights = node.sets.map((set) => new Map(set.classes));
  const present = [...new Set(weights.flatMap((own) => [...own.keys()]))];
  const place = (j) => (view.isOrdered ? j : -(weights[0].get(j) ?? 0));
  for (const j of present.sort((a, b) => place(a) - place(b))) {
    const label = element("span", "", ...(view.colours.length ? [swatch(view.colours[j])] : []), view.labels[j]);
    const size = (weight, set) => `${weight.toLocaleString("en", { maximumFractionDigits: 1 })} (${percent(weight / set.weight)})`;
    rows.push(row(label, (set, s) => (set.classes ? size(weights[s].get(j) ?? 0, set) : "")));
  }
  const facts = node.facts ? [element("p", "", `In training: ${node.facts}.`)] : [];
  return [element("h4", "", "Its rows, as observed"), smallTable(["", ...view.sets], rows), ...facts];
}

function splitsPart(title, measure, rows) {
  const entry = ([branches, value]) => element("p", "split", branches, element("small", "", `${measure} ${value}`));
  return rows.length ? [element("h4", "", title), ...rows.map(entry)] : [];
}

function detailsOf(node, view) {
  const title = element("h3", "", `Node ${node.id}${node.leaf ? ` (leaf ${node.leaf})` : ""}`);
  const parts = [title, ...predictionPart(node, view), ...rulePart(node), ...rowsPart(node, view)];
  if (node.leaf) return parts;
  parts.push(...splitsPart("Split", "Worth", node.split));
  if (node.test) parts.push(element("p", "", node.test));
  if (node.fuzzy) parts.push(element("p", "", `Fuzzy from ${node.fuzzy}.`));
  return [...parts, ...splitsPart("Competitors", "Worth", node.competitors), ...splitsPart("Surrogates", "Agreement", node.surrogates)];
}
