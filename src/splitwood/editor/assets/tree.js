// The report's tree with the numbers of its nodes and leaves, and locks.

const NEW_DEPTHS_SHOWN = 2;
const FAR_ZOOM = 0.55; // Below this, a card shows one line in large type.

class EditedTree extends TreeView {
  constructor(container, options) {
    super(container, options);
    this.viewport.onZoom = (zoom) => this.cards.classList.toggle("far", zoom < FAR_ZOOM);
  }

  toolbar() {
    const finder = setAttributes(element("input"), { type: "search", inputmode: "numeric", placeholder: "Go to leaf", "aria-label": "Go to the leaf of this number" });
    const find = () => {
      const leaf = this.view.nodes.find((node) => node.leaf === Number(finder.value));
      tell(leaf ? "" : `The leaves are numbered from 1 to ${this.view.nodes.filter((node) => node.leaf).length}.`);
      if (leaf) this.reveal(leaf);
    };
    finder.onkeydown = (event) => onKey(event, { Enter: find });
    const tools = super.toolbar();
    tools.append(finder);
    return tools;
  }

  /** The number of the node whose lock holds this one. */
  lockOn(node) {
    return pathTo(node).find((step) => this.locked.includes(step.id))?.id;
  }

  card(node) {
    const card = super.card(node);
    const tag = element("span", "tag", this.locked.includes(node.id) ? `${node.id} locked` : `${node.id}`);
    card.querySelector(".lead b").prepend(tag, " ");
    if (node.leaf) card.querySelector(".verdict").prepend(element("span", "leaf", `Leaf ${node.leaf}`), " ");
    card.classList.toggle("locked", this.locked.length > 0 && Boolean(this.lockOn(node)));
    card.dataset.node = node.id;
    const gist = this.view.labels.length === 2 ? node.score ?? node.sets[0].rate : node.prediction;
    if (node.leaf) card.dataset.gist = `${node.leaf}: ${gist ?? ""}`;
    return card;
  }

  update(view, locked) {
    this.locked = locked;
    this.known = this.view && new Set(this.view.nodes.map((node) => node.id));
    const before = this.view && this.outline;
    this.show(view, { keep: true });
    if (!before) this.viewport.moveTo(0, this.viewport.origin.y); // Room to grow.
    else if (before !== this.outline) this.follow();
  }

  get outline() {
    return this.visible.map((node) => node.id).join();
  }

  /** All of the tree if that can be read, and else the selected node at a size that can. */
  follow() {
    const { viewport, selected } = this;
    if (viewport.zoomToFit(viewport.width, viewport.height) >= LEGIBLE_ZOOM) return viewport.fit();
    viewport.zoomBy(LEGIBLE_ZOOM / viewport.zoom, viewport.anchor(this.box(selected)));
    viewport.show(this.family(selected));
  }

  /** Of a large new subtree, only the top is unfolded. */
  draw() {
    for (const node of this.known ? this.view.nodes : []) {
      node.newDepth = this.known.has(node.id) ? 0 : node.above.newDepth + 1;
      if (node.newDepth >= NEW_DEPTHS_SHOWN) node.isOpen = false;
    }
    this.known = null;
    super.draw();
  }
}
