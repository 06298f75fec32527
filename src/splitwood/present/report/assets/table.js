// The list of leaves or rules, to sort and filter. Rows are drawn as they are asked for.

const FIRST_ROWS = 20;
const MOST_PRINTED_ROWS = 500;
const collator = new Intl.Collator("en", { numeric: true });
const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));

function columnsOf(view, names) {
  const clause = (text, j) => element("span", "clause", ...(j ? [element("i", "", "and"), " "] : []), text);
  const rule = (entry) => fill(element("div"), clausesOf(entry).flatMap((text, j) => (j ? [" ", clause(text, j)] : [clause(text)])));
  const [prediction, score] = view.headings;
  const figures = setHeadings(view, names).filter(
    ({ figure, s }) => figure === "rows" || figure === "rate" || s === view.sets.length - 1,
  );
  return [
    { title: view.rules ? "Rule" : "Leaf", text: (entry) => `${entry.leaf}`, key: (entry) => entry.leaf, isText: true },
    { title: "Conditions", text: rule, key: (entry) => (entry.rule ??= ruleOf(entry)), isText: true },
    { title: prediction, text: (entry) => entry.prediction, key: (entry) => (view.labels.length ? entry.prediction : entry.risk), isText: view.labels.length > 0 },
    ...(score ? [{ title: score, text: (entry) => entry.score, key: (entry) => entry.risk }] : []),
    ...figures,
  ];
}

class Listing {
  constructor(onLeaf, figures = ["rows", "rate", "interval", "lift"]) {
    Object.assign(this, { onLeaf, figures });
    byId("show-more").onclick = () => this.draw((this.limit *= 5));
    byId("least-rows").oninput = byId("tested-input").onchange = () => this.draw(this.limit);
    addEventListener("beforeprint", () => this.draw(Math.max(this.limit, MOST_PRINTED_ROWS), true));
    addEventListener("afterprint", () => this.draw(this.limit));
  }

  /** It is sorted by the column of this title, or else by the first. */
  show(view, [sorted, sign] = []) {
    this.rows = view.rules ? [...view.rules] : view.nodes.filter((node) => node.leaf);
    this.columns = columnsOf(view, this.figures.filter((name) => name !== "lift" || view.hasLift));
    // A browser does not repeat a button at the top of each printed page.
    const heading = ({ title, isText }, j) =>
      element("th", isText ? "" : "number", button(title, () => this.sort(j)), element("span", "print", title));
    this.headings = this.columns.map((column, j) => setAttributes(heading(column, j), { scope: "col" }));
    this.body = element("tbody");
    fill(byId("listing"), [element("thead", "", element("tr", "", ...this.headings)), this.body]);
    const inputs = Object.entries(view.inputs).sort(([, a], [, b]) => collator.compare(a, b));
    fill(byId("tested-input"), [new Option("any", ""), ...inputs.map(([j, name]) => new Option(name, j))]);
    this.limit = FIRST_ROWS;
    this.sort(Math.max(this.columns.findIndex(({ title }) => title === sorted), 0), sign);
  }

  /** Figures go highest first, and then lowest. Ties go by size, and blanks last. */
  sort(j, sign) {
    const { key, isText } = this.columns[j];
    sign ??= { ascending: -1, descending: 1 }[this.headings[j].getAttribute("aria-sort")] ?? (isText ? 1 : -1);
    this.order = [this.columns[j].title, sign];
    for (const heading of this.headings) heading.removeAttribute("aria-sort");
    this.headings[j].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const order = (a, b) => (a == null || b == null ? (a == null) - (b == null) : sign * compare(a, b));
    this.rows.sort((a, b) => order(key(a), key(b)) || b.sets[0].weight - a.sets[0].weight || a.leaf - b.leaf);
    this.draw(this.limit);
    byId("listing").parentElement.scrollTop = 0;
  }

  matching() {
    const [least, input] = [Number(byId("least-rows").value), byId("tested-input").value];
    const tests = (entry) => (entry.tested ??= lastTests(entry).map((step) => step.input)).includes(Number(input));
    return this.rows.filter((entry) => entry.sets[0].weight >= least && (!input || tests(entry)));
  }

  line(entry) {
    const cells = this.columns.map(({ title, text, isText }) =>
      setAttributes(element("td", isText ? "" : "number", text(entry)), { "data-title": title }),
    );
    if (entry.below) {
      const link = button(`${entry.leaf}`, () => this.onLeaf(entry));
      cells[0].replaceChildren(setAttributes(link, { "aria-label": `Show leaf ${entry.leaf} in the tree` }));
    }
    return element("tr", entry.sets.at(-1).differs ? "differs" : "", ...cells);
  }

  /** A page is too narrow for conditions beside the figures, so they get a line of their own. */
  printedLines(entry) {
    const conditions = setAttributes(element("td", "", this.columns[1].text(entry)), { colspan: this.columns.length - 2 });
    return [this.line(entry), element("tr", "conditions", element("td"), conditions)];
  }

  draw(limit, isPrinted = false) {
    const rows = this.matching();
    fill(this.body, rows.slice(0, limit).flatMap((entry) => (isPrinted ? this.printedLines(entry) : [this.line(entry)])));
    const [shown, matching, all] = [limit, rows.length, this.rows.length].map((n) => n.toLocaleString("en"));
    const notes = [matching === all ? "" : `${matching} of ${all} match the filter.`];
    if (limit < rows.length) notes.push(`The first ${shown} of ${matching}.`);
    byId("shown").textContent = notes.join(" ").trim();
    byId("show-more").hidden = limit >= rows.length;
  }
}
