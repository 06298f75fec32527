// The panel of the selected node, and the list of leaves.

class Panel {
  constructor(tree, apply) {
    this.tree = tree;
    this.splitter = new Splitter(apply);
    this.rowsQuestion = new Latest();
    this.policy = new PolicyTab(apply);
    this.listing = new Listing((leaf) => tree.reveal(leaf), ["rows", "rate"]);
    byId("details").append(tree.panel);
    const act = (id, step) => (byId(id).onclick = () => isOn(byId(id)) && apply({ node: this.node.id, ...step() }));
    act("grow-one", () => ({ action: "grow", levels: 1 }));
    act("grow", () => ({ action: "grow" }));
    act("prune", () => ({ action: "prune" }));
    act("lock", () => (this.lockedAt ? { action: "unlock", node: this.lockedAt } : { action: "lock" }));
    const tabs = (this.tabs = [...byId("tabs").children]);
    tabs.forEach((tab, i) => {
      const turn = (by) => () => this.open(tabs.at((i + by) % tabs.length)).focus();
      tab.onclick = () => this.open(tab);
      tab.onkeydown = (event) => onKey(event, { ArrowLeft: turn(-1), ArrowRight: turn(1) });
    });
    [this.tab] = tabs;
  }

  show(node) {
    const lockedAt = this.tree.lockOn(node);
    Object.assign(this, { node, lockedAt, filled: new Set() });
    byId("node").textContent = `Node ${node.id}${node.leaf ? `, leaf ${node.leaf}` : ""}`;
    byId("rule").textContent = node.above ? ruleOf(node) : "All rows";
    this.tree.panel.append(element("p", "muted", this.tree.view.notes.join(" ")));
    byId("lock").textContent = !lockedAt ? "Lock" : lockedAt === node.id ? "Unlock" : `Unlock ${lockedAt}`;
    for (const id of ["grow-one", "grow"]) turnOn(byId(id), !lockedAt);
    turnOn(byId("prune"), !lockedAt && !node.leaf);
    this.splitter.leave();
    this.rowsQuestion.cancel();
    this.open(this.tab);
  }

  /** A tab is filled when it is first opened for a node. */
  open(chosen) {
    this.tab = chosen;
    for (const tab of this.tabs) {
      setAttributes(tab, { "aria-selected": tab === chosen, tabindex: tab === chosen ? 0 : -1 });
      byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
    }
    if (this.filled.has(chosen)) return chosen;
    this.filled.add(chosen);
    if (chosen.id === "split-tab") this.splitter.show(this.node, this.tree.view, this.lockedAt);
    if (chosen.id === "rows-tab") this.showRows(this.node.id);
    if (chosen.id === "leaves-tab") this.showLeaves();
    if (chosen.id === "policy-tab") this.policy.show(this.node);
    return chosen;
  }

  /** The riskiest come first, until another order is chosen. */
  showLeaves() {
    const { view } = this.tree;
    const risk = view.labels.length && !view.headings[1] ? setHeadings(view, ["rate"])[0].title : view.headings.at(-1);
    if (this.listed !== view) this.listing.show((this.listed = view), this.listing.order ?? [risk, -1]);
  }

  showRows(node) {
    fill(byId("rows"), []);
    this.rowsQuestion.ask("rows", { node }, ({ header, cells, total }) => {
      const size = counted(total, "row", "rows");
      const said = element("p", "muted", cells.length < total ? `${cells.length} of ${size}.` : `${size}.`);
      const table = setAttributes(element("div", "scrolling", smallTable(header, cells)), { tabindex: 0, role: "region", "aria-label": "The node's rows" });
      fill(byId("rows"), [element("div", "line", said, button("Download all as CSV", () => download("rows_file", { node }))), table]);
    });
  }
}
