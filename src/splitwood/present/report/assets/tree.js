// The tree, drawn from left to right so that conditions read along a line. It builds all its own
// elements, and knows nothing of the page: `new TreeView(container, { onSelect }).show(view)`.
//
// A view has `nodes` in level order; the names of one or two `sets` of rows; the `title`, `caption`
// and `rateName` of the rate; the `headings` of a node's `prediction` and `score`; and the classes'
// `labels`, with `colours` if a bar shows them all. A node has its `id`, its `parent`'s position,
// its `branch` and the `input` of that, and a `leaf` number and `risk`, or its `split`, `competitors`
// and `surrogates`. For each of its `sets` it has `rows` and `weight` and, with a target, a `rate`, its
// `value`, `interval` and `lift`, the weights of its `classes`, and whether it `differs`.

const CARD = { width: 216, column: 252, gap: 8, margin: 16, fold: 18 };
const FIRST_VIEW = { depth: 3, leaves: 9, leastZoom: 0.75 };
const PRINTED = { width: 680, height: 820, depth: 2, leastZoom: 0.8 };
const LEGIBLE_ZOOM = 0.75;

const middleOf = (node) => node.y + node.height / 2;

class TreeView {
  /** `onSelect(node, panel)` may add to the panel of details. */
  constructor(container, { onSelect } = {}) {
    this.onSelect = onSelect;
    const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
    this.edges = svg("path");
    const drawing = setAttributes(svg("svg"), { class: "edges", "aria-hidden": true });
    drawing.append(this.edges);
    this.cards = setAttributes(element("div"), { role: "tree", "aria-label": "The tree" });
    this.cards.onkeydown = (event) => this.press(event);
    this.viewport = new Viewport(element("div", "canvas", drawing, this.cards));
    this.legend = setAttributes(element("ul", "legend"), { "aria-label": "Key" });
    this.panel = element("aside", "details");
    setAttributes(this.panel, { "aria-label": "Node details", "aria-live": "polite", tabindex: 0 });
    this.printed = element("div", "printed");
    const explorer = element("div", "explorer", this.viewport.frame, this.panel);
    container.append(element("div", "tree-view", this.toolbar(), this.legend, explorer, this.printed));
    addEventListener("beforeprint", () => this.view && this.prepareToPrint());
    addEventListener("afterprint", () => this.printed.replaceChildren());
  }

  toolbar() {
    const named = (name, made) => setAttributes(made, { "aria-label": name });
    return fill(element("div", "tools"), [
      button("Unfold all", () => this.unfoldAll()),
      button("Top levels", () => this.showTop()),
      named("Zoom out", button("−", () => this.zoomBy(1 / ZOOM_STEP))),
      named("Zoom in", button("+", () => this.zoomBy(ZOOM_STEP))),
      button("Fit", () => this.viewport.fit()),
    ]);
  }

  /** With `keep`, as after an edit, folds, zoom and selection carry over by the nodes' ids. */
  show(view, { keep = false } = {}) {
    const before = keep && this.view ? new Map(this.view.nodes.map((node) => [node.id, node])) : null;
    const chosen = before ? pathTo(this.selected).reverse() : [];
    this.view = view;
    this.current = this.selected = null;
    link(view.nodes);
    this.scale = barScale(view);
    this.risks = riskScale(view);
    fill(this.legend, keyOf(view, this.scale));
    if (!before) return this.showTop();
    const byNumber = new Map(view.nodes.map((node) => [node.id, node]));
    for (const node of view.nodes) {
      const old = before.get(node.id);
      node.isOpen = !node.leaf && (!old || Boolean(old.leaf) || old.isOpen);
    }
    const old = chosen.find((node) => byNumber.has(node.id));
    const node = byNumber.get(old?.id) ?? view.nodes[0];
    for (const step of pathTo(node).slice(0, -1)) step.isOpen = true;
    this.drawAround(node, old?.y ?? 0);
    this.viewport.show(this.family(node));
    this.makeCurrent(node);
    this.select(node);
  }

  /** Unfolds the heaviest nodes, for as long as the result can be read at a glance. */
  showTop() {
    const [root] = this.view.nodes;
    let leaves = 1;
    for (const node of this.view.nodes) node.isOpen = false;
    const top = this.view.nodes.filter((node) => !node.leaf && node.depth < FIRST_VIEW.depth);
    for (const node of top.sort((a, b) => b.weight - a.weight)) {
      const added = node.below.length - 1;
      node.isOpen = node === root || (node.above.isOpen && leaves + added <= FIRST_VIEW.leaves);
      if (node.isOpen) leaves += added;
    }
    this.draw();
    const { viewport } = this;
    viewport.fit(FIRST_VIEW.leastZoom);
    const spare = viewport.frame.clientHeight - viewport.height * viewport.zoom;
    const centred = viewport.frame.clientHeight / 2 - middleOf(root) * viewport.zoom;
    if (spare < 0) viewport.moveTo(viewport.origin.x, Math.min(0, Math.max(spare, centred)));
    this.makeCurrent(root);
    this.select(root);
  }

  unfoldAll() {
    for (const node of this.view.nodes) node.isOpen = !node.leaf;
    this.drawAround(this.current);
  }

  /** A card is as tall as its condition needs, so that none is cut short. */
  layOut() {
    const floors = []; // By depth, where the next card may start.
    let bottom = CARD.margin;
    for (const node of this.visible) node.height ||= node.card.offsetHeight;
    for (const node of this.visible) {
      node.x = CARD.margin + node.depth * CARD.column;
      if (node.isOpen) continue;
      node.y = bottom;
      bottom += node.height + CARD.gap;
    }
    for (const node of [...this.visible].reverse()) {
      if (node.isOpen) node.y = (middleOf(node.below[0]) + middleOf(node.below.at(-1)) - node.height) / 2;
    }
    for (const node of this.visible) {
      node.y = Math.max(node.y, floors[node.depth] ?? CARD.margin);
      floors[node.depth] = node.y + node.height + CARD.gap;
      bottom = Math.max(bottom, floors[node.depth]);
    }
    const width = 2 * CARD.margin + (floors.length - 1) * CARD.column + CARD.width + CARD.gap;
    this.viewport.resize(width, bottom - CARD.gap + CARD.margin);
  }

  draw() {
    this.visible = unfolded(this.view.nodes[0]);
    fill(this.cards, this.visible.map((node) => (node.card ??= this.card(node))));
    this.layOut();
    for (const node of this.visible) this.place(node);
    const edge = (node) => `M${node.above.x + CARD.width} ${middleOf(node.above)}H${node.x - 12}V${middleOf(node)}H${node.x}`;
    this.edges.setAttribute("d", this.visible.slice(1).map(edge).join(""));
  }

  /** Draws again, and pans so that this node stays where the reader last saw it. */
  drawAround(node, was = node.y) {
    const { origin, zoom } = this.viewport;
    this.draw();
    this.viewport.moveTo(origin.x, origin.y + (was - node.y) * zoom);
  }

  box({ x, y, height }) {
    return { x, y, width: CARD.width + CARD.fold, height };
  }

  /** The box of a node and of the children that it shows. */
  family(node) {
    const box = this.box(node);
    if (!node.isOpen) return box;
    const last = node.below.at(-1);
    const [top, bottom] = [Math.min(box.y, node.below[0].y), Math.max(box.y + box.height, last.y + last.height)];
    return { x: box.x, y: top, width: box.width + CARD.column, height: bottom - top };
  }

  place(node) {
    Object.assign(node.card.style, { left: `${node.x}px`, top: `${node.y}px` });
    if (!node.leaf) {
      node.card.setAttribute("aria-expanded", node.isOpen);
      node.card.lastChild.textContent = node.isOpen ? "−" : "+";
    }
  }

  card(node) {
    const verdict = element("span", "verdict", node.leaf ? `→ ${node.prediction}` : "");
    const card = element("div", "node", element("div", "lead", element("b", "", node.branch), verdict));
    node.sets.forEach((set, s) => card.append(this.figures(node, set, s)));
    if (node.test) card.append(element("div", "set gist", node.test));
    card.style.width = `${CARD.width}px`;
    if (node.leaf) card.style.background = leafColour(node, this.view, this.risks);
    else card.append(setAttributes(element("span", "fold"), { "aria-hidden": true }));
    card.onclick = (event) => {
      if (this.viewport.wasDragged) return;
      if (event.target.className === "fold") return this.toggle(node);
      this.focus(node);
      this.select(node);
    };
    return setAttributes(card, {
      role: "treeitem",
      tabindex: -1,
      title: `Node ${node.id}: ${conditionOf(node)}`,
      "aria-level": node.depth + 1,
      "aria-posinset": node.rank,
      "aria-setsize": node.above?.below.length ?? 1,
    });
  }

  figures(node, set, s) {
    const { sets, caption, colours } = this.view;
    const size = sets.length > 1 ? `${sets[s]} ${set.rows}` : `${set.rows} ${set.rows === "1" ? "row" : "rows"}`;
    const name = colours.length ? `${node.prediction}:` : caption;
    const rate = set.rate ? [element("span", "", name), element("b", "", rateOf(set))] : [];
    const gist = element("div", "gist", element("span", "size", size), ...rate);
    return element("div", set.differs ? "set differs" : "set", gist, barOf(set, s, this.view, this.scale));
  }

  toggle(node) {
    if (node.leaf) return;
    node.isOpen = !node.isOpen;
    this.drawAround(node);
    this.focus(node, this.family(node));
  }

  /** The tree is one stop for the Tab key, at its current node. */
  makeCurrent(node) {
    if (this.current) this.current.card.tabIndex = -1;
    this.current = node;
    node.card.tabIndex = 0;
  }

  focus(node, box) {
    if (!node) return;
    this.makeCurrent(node);
    node.card.focus({ preventScroll: true });
    this.viewport.show(box ?? this.box(node));
    node.card.scrollIntoView({ block: "nearest", inline: "nearest" }); // The frame may be partly off the page.
  }

  select(node) {
    this.selected?.card.removeAttribute("aria-selected");
    this.selected = node;
    node.card.setAttribute("aria-selected", true);
    fill(this.panel, detailsOf(node, this.view)).scrollTop = 0;
    this.onSelect?.(node, this.panel);
  }

  reveal(node) {
    for (let step = node.above; step; step = step.above) step.isOpen = true;
    this.draw();
    const { viewport } = this;
    viewport.zoom = Math.max(viewport.zoom, LEGIBLE_ZOOM);
    const x = viewport.frame.clientWidth - EDGE - (node.x + CARD.width + CARD.fold) * viewport.zoom;
    viewport.moveTo(Math.min(x, 0), viewport.frame.clientHeight / 2 - middleOf(node) * viewport.zoom);
    viewport.frame.scrollIntoView({ block: "nearest" });
    this.focus(node);
    this.select(node);
  }

  zoomBy(factor) {
    const box = this.box(this.current);
    const anchor = this.viewport.anchor(box);
    const { origin, zoom } = this.viewport;
    const isOnNode = anchor.x === origin.x + (box.x + box.width / 2) * zoom;
    this.viewport.zoomBy(factor, anchor);
    if (isOnNode) this.viewport.show(box);
  }

  /** The top of the tree, if that is legible on one page; then all of it, over pages. */
  prepareToPrint() {
    this.printed.replaceChildren(...outlineOf(this.view, this.scale));
    const wasOpen = this.view.nodes.map((node) => node.isOpen);
    for (const node of this.view.nodes) node.isOpen = !node.leaf && node.depth < PRINTED.depth;
    this.draw();
    const { width, height, canvas } = this.viewport;
    const zoom = Math.min(1, PRINTED.width / width, PRINTED.height / height);
    const picture = canvas.cloneNode(true);
    Object.assign(picture.style, { transform: "none", zoom });
    if (zoom >= PRINTED.leastZoom) this.printed.prepend(picture);
    this.view.nodes.forEach((node, i) => (node.isOpen = wasOpen[i]));
    this.draw();
  }

  press(event) {
    const node = this.current;
    const position = this.visible.indexOf(node);
    const action = {
      ArrowDown: () => this.focus(this.visible[position + 1]),
      ArrowUp: () => this.focus(this.visible[position - 1]),
      ArrowRight: () => (node.isOpen ? this.focus(node.below[0]) : this.toggle(node)),
      ArrowLeft: () => (node.isOpen ? this.toggle(node) : this.focus(node.above)),
      Home: () => this.focus(this.visible[0]),
      End: () => this.focus(this.visible.at(-1)),
      Enter: () => this.select(node),
      " ": () => this.toggle(node),
      "+": () => this.zoomBy(ZOOM_STEP),
      "=": () => this.zoomBy(ZOOM_STEP),
      "-": () => this.zoomBy(1 / ZOOM_STEP),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
