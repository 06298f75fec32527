// Choosing a node's split: the inputs by worth, a draft on one of them, and what it would give.

const MOST_CANDIDATES = 300; // Beyond these, a search box finds an input.

/** The input is named close by, and a long name would crowd out the rest. */
const withoutName = (branch, name) => (branch.startsWith(`${name} `) ? branch.slice(name.length + 1) : branch);

class Splitter {
  constructor(applyStep) {
    this.applyStep = applyStep;
    this.questions = { candidates: new Latest(), input: new Latest(), preview: new Latest() };
    byId("keep").onchange = () => this.preview();
    byId("apply").onclick = () => this.apply();
  }

  /** In turn, so that a split applied straight after typing has been previewed. */
  apply(onApplied) {
    inTurn(() => {
      if (!this.isReady) return;
      const { revision } = link;
      this.allow(false);
      this.applyStep(this.previewedStep);
      inTurn(() => (link.revision === revision ? this.allow(true) : onApplied?.()));
    });
  }

  /** Whether the split on show is another than the one with which its node opened. */
  get hasDraft() {
    return Boolean(this.opening) && !this.lockedAt && JSON.stringify(this.step) !== this.opening;
  }

  discard() {
    this.drafts.delete(this.node);
    this.show(this.node, this.view, this.lockedAt);
  }

  /** What is shaped is kept by node and input, for as long as the tree stays as it is. */
  show(node, view, lockedAt) {
    const chosen = view !== this.view && node.id === this.node?.id && node.leaf ? this.chosen : node.below[0]?.input;
    if (view !== this.view) this.drafts = new Map();
    if (!this.drafts.has(node)) this.drafts.set(node, { byInput: new Map(), chosen });
    Object.assign(this, { node, view, lockedAt, own: this.drafts.get(node), opening: null });
    this.rateTitle = view.colours.length ? `Share of ${node.prediction}` : view.title;
    byId("shaper").disabled = true;
    byId("candidates").inert = true;
    this.withdraw();
    this.questions.candidates.ask("candidates", { node: node.id }, (found) => {
      this.list(found, found.find(({ input }) => input === this.own.chosen) ?? found[0]);
    });
  }

  /** Whatever was drafted can no longer be applied. */
  withdraw() {
    for (const question of Object.values(this.questions)) question.cancel();
    this.allow(false);
  }

  /** Another node is selected. */
  leave() {
    this.opening = null;
    this.withdraw();
  }

  allow(isReady) {
    this.isReady = isReady;
    turnOn(byId("apply"), isReady);
  }

  list(found, chosen) {
    const row = (candidate) => {
      const { label: name, worth, shown, branches } = candidate;
      const radio = Object.assign(element("input"), { type: "radio", name: "input", checked: candidate === chosen });
      radio.onchange = () => this.choose((chosen = candidate));
      const text = branches?.map((branch) => withoutName(branch, name)).join("  |  ") ?? "None that the method would take";
      const made = element("label", "", radio, element("b", "", name), meter(worth > 0 && worth / found[0].worth), element("span", "", shown ?? ""), element("span", "muted", text));
      radio.setAttribute("aria-label", name);
      return Object.assign(made, { title: `${name}\n${text}` });
    };
    const search = setAttributes(element("input"), { type: "search", "aria-label": "Find an input", placeholder: "Find an input" });
    const titles = [found.length > MOST_CANDIDATES ? search : element("span", "", "Input"), ...["Worth", "", "Its best split"].map((title) => element("span", "", title))];
    const box = fill(byId("candidates"), [element("div", "header", ...titles)]);
    search.oninput = () => {
      const matches = found.filter(({ name, label }) => `${name} ${label}`.toLowerCase().includes(search.value.toLowerCase()));
      while (box.children.length > 1) box.lastChild.remove();
      box.append(...matches.filter((candidate, i) => i < MOST_CANDIDATES || candidate === chosen).map(row));
    };
    search.oninput();
    box.inert = false;
    box.scrollTop = 0;
    if (chosen) return this.choose(chosen);
    fill(byId("shaper"), []);
    this.say("The table has no inputs to split on.");
  }

  choose({ input, name, label }) {
    this.chosen = this.own.chosen = input;
    this.label = label;
    // The splits below were chosen for this node's rows as its own input parts them.
    this.canKeep = input === this.node.below[0]?.input;
    byId("keeping").hidden = !this.canKeep;
    byId("replacing").hidden = this.canKeep || Boolean(this.node.leaf);
    this.withdraw();
    byId("shaper").disabled = true;
    const refused = (reason) => {
      fill(byId("shaper"), []);
      this.say(reason);
    };
    this.questions.input.ask("input", { node: this.node.id, input: name }, (found) => {
      this.input = found;
      this.start(this.own.byInput.get(name) ?? found.current ?? found.best);
      this.opening = this.own.opening ??= JSON.stringify(this.step);
      byId("candidates").querySelector(":checked")?.scrollIntoView({ block: "nearest" });
    }, refused);
  }

  start(from) {
    const { input } = this;
    const draft = (this.draft = structuredClone(from ?? { missing: null }));
    this.own.byInput.set(input.name, draft);
    const Shaper = input.levels ? LevelShaper : input.stops ? CutShaper : null;
    this.shaper = Shaper && new Shaper(input, draft, { rateTitle: this.rateTitle, colours: this.view.colours }, () => this.preview());
    this.placer = element("select");
    this.placer.onchange = () => {
      draft.missing = JSON.parse(this.placer.value);
      this.preview();
    };
    const reset = button("Best split", () => {
      this.start(input.best);
      byId("shaper").querySelector(".line:last-child > button").focus();
    });
    const gaps = input.hasGaps ? `Missing values (${input.gaps?.[0].rows}) go ` : "Missing values (none here) go ";
    const last = element("div", "line", element("label", "", gaps, this.placer), input.best ? reset : "");
    const without = element("p", "muted", `${this.label} has no values here, or too many levels to arrange by hand.`);
    fill(byId("shaper"), this.shaper ? [...this.shaper.parts, last] : [without]).disabled = Boolean(this.lockedAt);
    byId("shaper").inert = Boolean(this.lockedAt);
    if (from && from === input.current) this.own.standing = JSON.stringify(this.step);
    this.preview();
  }

  get step() {
    const { missing } = this.draft;
    const fields = this.shaper && { ...this.shaper.fields, missing: missing === "own" ? this.shaper.size : missing };
    return { action: "split", node: this.node.id, input: this.input.name, ...fields };
  }

  listPlaces() {
    const { draft, shaper } = this;
    if (typeof draft.missing === "number") draft.missing = Math.min(draft.missing, shaper.size - 1);
    const places = Array.from({ length: shaper.size }, (_, branch) => [branch, `to branch ${letterOf(branch)}`]);
    if (this.input.hasGaps) places.push(["own", "to a branch of their own"]);
    const options = [...places, [null, "as the method decides"]].map(([value, text]) => new Option(text, JSON.stringify(value)));
    if (options.length !== this.placer.length) fill(this.placer, options);
    this.placer.value = JSON.stringify(draft.missing);
  }

  preview() {
    if (this.shaper) this.listPlaces();
    this.questions.preview.cancel();
    const { step, node, lockedAt } = this;
    const isStanding = JSON.stringify(step) === this.own.standing;
    if (lockedAt || isStanding) {
      this.say(lockedAt ? `Node ${lockedAt} is locked.` : "");
      if (node.below.length) this.showChildren(node.below);
      byId("effect").textContent = node.leaf ? "" : `This is the node's split now.${lockedAt ? " It is locked." : ""}`;
      return this.shaper?.previewed({ cuts: this.input.current?.cuts?.map((cut) => cut.x) ?? this.draft.cuts?.map((cut) => cut.x) });
    }
    const whole = { ...step, keep_subtrees: this.canKeep && byId("keep").checked };
    this.questions.preview.ask("preview", { step: whole }, (found) => {
      this.previewedStep = whole;
      this.shaper?.previewed(found);
      this.showChildren(found.children);
      const figure = ({ title, sets }) => element("span", "", `${title} `, element("b", "", sets.at(-1).text), " ", changeOf(sets.at(-1)));
      const size = `${counted(found.leaves, "leaf", "leaves")}. ${this.view.sets.at(-1)}:`;
      fill(byId("effect"), [element("span", "", size), ...found.figures.map(figure)]);
      this.allow(true);
    }, (reason) => this.say(reason, "fault"));
  }

  say(text, kind = "muted") {
    this.allow(false);
    fill(byId("children"), [element("p", kind, text)]);
    byId("effect").textContent = "";
  }

  showChildren(children) {
    const { sets, rateName } = this.view;
    const header = [this.label, ...sets.flatMap((name) => [`${name} rows`, this.view.colours.length ? "correct" : rateName])];
    const row = (child, branch) => [
      element("span", "", letter(branch), withoutName(child.branch, this.label), this.view.colours.length ? ` → ${child.prediction}` : ""),
      ...child.sets.flatMap((set) => [set.rows, element("b", "", set.rate ?? "")]),
    ];
    fill(byId("children"), [smallTable(header, children.map(row))]);
  }
}
