// The page: the whole tree's figures, its steps, saving and downloads.

const FORMAT_NAMES = { sql: "SQL", python: "Python scoring code", sas: "SAS DATA step", pmml: "PMML", dot: "Graphviz DOT", svg: "SVG picture" };

class Page {
  constructor() {
    const apply = (step) => this.change("apply", () => ({ step }), step.action === "split");
    this.tree = new EditedTree(byId("tree"), { onSelect: (node) => this.panel.show(node) });
    this.panel = new Panel(this.tree, apply);
    this.sizes = new Sizes((leaves) => apply({ action: "subtree", leaves }));
    byId("undo").onclick = () => this.go((position) => position - 1);
    byId("redo").onclick = () => this.go((position) => position + 1);
    byId("save").onclick = () => this.mindDraft(() => this.save());
    byId("finish").onclick = () => this.mindDraft(() => this.finish());
    addEventListener("keydown", (event) => this.press(event));
    // The second click of a double click would take a second step.
    const isStep = (event) => event.target.closest("#apply, #sizes, #policy button, #panel .heading");
    addEventListener("click", (event) => event.detail > 1 && isStep(event) && event.stopPropagation(), true);
    link.onOutOfDate = async () => this.show(await (await post("state", {})).json());
    inTurn(link.onOutOfDate);
  }

  change(name, fields, toTree = false) {
    inTurn(async () => {
      const own = fields();
      if (!own) return;
      const wasInTree = byId("tree").contains(document.activeElement);
      this.show(await ask(name, own));
      if (toTree || wasInTree) this.tree.selected.card.focus({ preventScroll: true });
    });
  }

  go(from) {
    this.change("go", () => {
      const position = from(this.state.position);
      return position >= 0 && position <= this.state.steps.length && { position };
    });
  }

  /** A split that was shaped and not applied is no part of the tree, so the user must choose. */
  mindDraft(then) {
    inTurn(() => {
      const { splitter } = this.panel;
      if (!splitter.hasDraft) return then();
      this.panel.open(byId("split-tab"));
      const choice = (text, action) => button(text, () => (tell(""), action()));
      const choices = [choice("Save without it", then)];
      if (splitter.isReady) choices.unshift(choice("Apply it and save", () => splitter.apply(then)));
      tell("This split is not applied yet.", ...choices);
      choices[0].focus();
    });
  }

  save() {
    if (!this.state.out) return download("file", { what: "model" });
    inTurn(async () => {
      await ask("save");
      this.state.isSaved = true;
      this.showSaved();
    });
  }

  finish() {
    inTurn(async () => {
      await ask("finish");
      const done = this.state.out ? `The model is saved as ${this.state.out}.` : "The model has gone back to Python.";
      document.body.replaceChildren(element("p", "finished", `${done} You can close this tab.`));
      this.state = null;
    });
  }

  press(event) {
    if (!this.state) return;
    if (event.key === "Escape") return tell("");
    if (!event.ctrlKey && !event.metaKey) return;
    const history = event.target.matches("input[type=text], input[type=search], input[type=number]") ? {} : { z: event.shiftKey ? "redo" : "undo", y: "redo" };
    const id = { ...history, s: "save", enter: "apply" }[event.key.toLowerCase()];
    if (!id) return;
    event.preventDefault();
    if (id === "undo" && this.panel.splitter.hasDraft) {
      this.panel.open(byId("split-tab"));
      return this.panel.splitter.discard();
    }
    if (byId(id).checkVisibility()) byId(id).click();
  }

  show(state) {
    if (!this.state) this.listDownloads(state);
    this.state = state;
    link.revision = state.revision;
    tell("");
    const title = `${state.target}: ${counted(state.leaves, "leaf", "leaves")}`;
    byId("title").textContent = title;
    document.title = `${title} · splitwood editor`;
    byId("finish").textContent = state.out ? "Save and finish" : "Finish";
    turnOn(byId("undo"), state.position > 0);
    turnOn(byId("redo"), state.position < state.steps.length);
    this.showSaved();
    this.showFigures();
    this.showSteps();
    this.tree.update(state.view, state.locked);
    this.sizes.show(state.leaves, state.view.sets);
  }

  showSaved() {
    const { out, isSaved, steps } = this.state;
    const kept = steps.length ? "Edits are kept as you go" : "";
    byId("saved").textContent = isSaved ? `Saved as ${out}` : kept && out ? `${kept}; ${out} is not yet saved` : kept;
  }

  showFigures() {
    const { figures, view, notes } = this.state;
    const header = element("tr", "", element("th", "", "Whole tree"), ...figures.map(({ title }) => element("th", "", title)));
    const row = (name, s) => {
      const cells = figures.map(({ sets }) => element("td", "", element("b", "", sets[s].text), changeOf(sets[s])));
      return element("tr", "", element("th", "", swatch(SET_COLOURS[s]), name), ...cells);
    };
    const caution = element("b", "", "These figures guide your edits, so they are not a test error. ");
    const said = element("p", "notes", caution, ["Changes are since the last step.", ...notes].join(" "));
    fill(byId("figures"), [element("table", "", header, ...view.sets.map(row)), said]);
  }

  /** The list is one stop for the Tab key; the arrows undo and redo. */
  showSteps() {
    const { steps, position } = this.state;
    const hadFocus = byId("steps").contains(document.activeElement);
    const buttons = ["Start", ...steps].map((text, i) => {
      const made = Object.assign(button(text, () => this.go(() => i)), { title: text, tabIndex: i === position ? 0 : -1 });
      made.classList.toggle("undone", i > position);
      made.onkeydown = (event) => onKey(event, { ArrowUp: () => byId("undo").click(), ArrowDown: () => byId("redo").click() });
      return made;
    });
    const list = fill(byId("steps"), buttons.map((made) => element("li", "", made)));
    const current = setAttributes(buttons[position], { "aria-current": "step" });
    list.scrollTop = current.offsetTop - list.offsetTop - list.clientHeight / 2;
    if (hadFocus) current.focus();
  }

  listDownloads({ formats, dialects }) {
    const dialect = setAttributes(fill(element("select"), dialects.map((name) => new Option(name))), { "aria-label": "SQL dialect" });
    const entry = (what, text) =>
      button(text, () => {
        byId("downloads").hidePopover();
        download("file", { what, dialect: what === "sql" ? dialect.value : null });
      });
    const exported = (what) => {
      const made = entry(what, FORMAT_NAMES[what] ?? what);
      return what === "sql" ? element("div", "line", made, dialect) : made;
    };
    const own = [entry("model", "Model file"), entry("report", "Report"), entry("script", "Python script that replays the edits")];
    fill(byId("downloads"), [...own, element("hr"), ...formats.map(exported)]);
  }
}

new Page();
