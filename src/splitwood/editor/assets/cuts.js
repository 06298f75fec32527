// The cuts of an ordered input, over its rates, its histogram and the worth of every cut.

const CUT_CHART = { left: 54, top: 22, bottom: 18, gap: 5, gaps: 52, lanes: [0.44, 0.28, 0.28] };

class CutShaper {
  /** It changes `draft.cuts` and `draft.missing`, and then calls `onChange`. */
  constructor(input, draft, { rateTitle, colours }, onChange) {
    Object.assign(this, { input, draft, rateTitle, colours, onChange, handles: new Map(), boxes: new Map() });
    this.picture = shape("svg", { role: "group", "aria-label": `Cuts of ${input.name}` });
    this.picture.onpointerdown = (event) => this.grab(event);
    this.picture.onpointermove = (event) => this.held && this.move(this.held, this.stopAt(event));
    this.picture.onpointerup = this.picture.onpointercancel = () => this.held && this.settle();
    const chart = plot((width, height) => this.draw(width, height));
    chart.append(this.picture);
    this.typed = element("span", "group");
    this.adder = button("Add a cut", () => this.add(this.freeStop()));
    this.parts = [chart, element("div", "line", "Cuts", this.typed, this.adder)];
    if (!draft.cuts) draft.cuts = input.stops.length ? [{ ...nearest(input.stops, (stop) => -stop.worth) }] : [];
    this.listBoxes();
  }

  get size() {
    return this.draft.cuts.length + 1;
  }

  get fields() {
    return { cuts: this.draft.cuts.map((cut) => cut.text.trim()) };
  }

  /** The server has read the typed cuts. */
  previewed({ cuts }) {
    this.draft.cuts.forEach((cut, i) => (cut.x = cuts[i]));
    this.placeHandles();
  }

  draw(width, height) {
    const { edges, ticks, hasGaps } = this.input;
    const { left, top, bottom, gap, gaps, lanes } = CUT_CHART;
    const right = width - (hasGaps ? gaps : 4);
    this.x = scale(edges[0], edges.at(-1), left, right);
    Object.assign(this, { right, floor: height - bottom, gapsAt: width - gaps / 2 + 4 });
    let y = top;
    const [rates, rows, worths] = lanes.map((share) => {
      const lane = { top: y, bottom: y + share * (height - top - bottom - 2 * gap) };
      y = lane.bottom + gap;
      return lane;
    });
    const ground = (lane) => shape("rect", { class: "lane", x: left, y: lane.top, width: right - left, height: lane.bottom - lane.top });
    const name = (lane, text) => label(right - 4, lane.top + 11, text, "end", "name");
    const tick = ([x, text]) => [
      shape("path", { class: "rule", d: `M${this.x(x)} ${top}V${this.floor + 3}` }),
      label(this.x(x), height - 3, text.length > 20 ? `${text.slice(0, 19)}…` : text, "middle"),
    ];
    const longest = Math.max(...ticks.map(([, text]) => Math.min(text.length, 20)));
    const every = Math.ceil((ticks.length * (6.5 * longest + 10)) / (right - left));
    this.layer = shape("g", {});
    this.picture.replaceChildren(
      ...[rates, rows, worths].map(ground),
      ...ticks.filter(([x, text], i) => i % every === 0 && (!hasGaps || this.x(x) + 3 * text.length < right + 6)).flatMap(tick),
      ...this.drawRates(rates),
      ...this.drawRows(rows),
      ...this.drawWorths(worths),
      name(rates, this.rateTitle),
      name(rows, "Rows"),
      name(worths, "Gain of one cut"),
      hasGaps ? label(this.gapsAt, height - 3, "missing", "middle") : "",
      (this.letters = shape("g", {})),
      this.layer,
    );
    this.handles.clear();
    this.placeHandles();
  }

  drawRates(lane) {
    const { rates, steps, gaps, edges } = this.input;
    const known = [...rates, gaps].flat().filter((set) => set.rate);
    const [low, high] = [1, -1].map((sign) => nearest(known, (set) => sign * set.value));
    const y = scale(low.value, high.value, lane.bottom - 4, lane.top + 15);
    const ends = [edges[0], ...steps, edges.at(-1)].map(this.x);
    const line = (s) => {
      const points = rates.flatMap((sets, i) => (sets[s].rate ? [ends[i], ends[i + 1]].map((x) => [x, y(sets[s].value)]) : []));
      return shape("path", { class: `set${s}`, d: through(points) });
    };
    const dot = (set, s) => (set.rate ? shape("circle", { class: `set${s}`, r: 3.5, cx: this.gapsAt - 5 + 10 * s, cy: y(set.value) }, shape("title", {}, set.rate)) : "");
    const marks = [...new Set([low, high])].map((set) => label(CUT_CHART.left - 5, y(set.value) + 4, set.rate, "end"));
    return [...gaps.map((_, s) => line(s)).reverse(), ...gaps.map(dot), ...marks];
  }

  /** The bar of missing values is cut short, so that it does not flatten the others. */
  drawRows(lane) {
    const { bars, classes, edges, gaps, hasGaps } = this.input;
    const most = Math.max(...bars);
    const y = scale(0, most, lane.bottom, lane.top + 8);
    const bar = (x, width, weight) => shape("rect", { class: "rows", x, width, y: y(weight), height: lane.bottom - y(weight) });
    const drawn = bars.flatMap((weight, i) => {
      const place = [this.x(edges[i]) + 0.5, Math.max(this.x(edges[i + 1]) - this.x(edges[i]) - 1, 0.5)];
      if (!classes) return bar(...place, weight);
      // Each class is painted over the lower part of the one before.
      return classes[i].flatMap((own, j) => {
        const part = bar(...place, (weight -= classes[i][j - 1] ?? 0));
        part.style.fill = this.colours[j];
        return own ? part : [];
      });
    });
    if (hasGaps) drawn.push(bar(this.gapsAt - 8, 16, gaps[0].weight), label(this.gapsAt, lane.bottom + 12, gaps[0].rows, "middle"));
    return [...drawn, label(CUT_CHART.left - 5, lane.top + 12, Math.round(most).toLocaleString("en"), "end")];
  }

  drawWorths(lane) {
    const { stops } = this.input;
    if (!stops.length) return [];
    const best = nearest(stops, (stop) => -stop.worth);
    const y = scale(Math.min(0, ...stops.map((stop) => stop.worth)), best.worth || 1, lane.bottom, lane.top + 12);
    const points = stops.map((stop) => [this.x(stop.x), y(stop.worth)]);
    const area = through([[points[0][0], lane.bottom], ...points, [points.at(-1)[0], lane.bottom]]);
    return [shape("path", { class: "worth", d: area }), label(CUT_CHART.left - 5, lane.top + 16, best.shown, "end")];
  }

  /** Handles outlive a move, so that they keep the focus. */
  placeHandles() {
    if (!this.layer) return;
    const { stops } = this.input;
    for (const [cut, handle] of this.handles) {
      if (this.draft.cuts.includes(cut)) continue;
      handle.remove();
      this.handles.delete(cut);
    }
    const ends = [-Infinity, ...this.draft.cuts.map((cut) => cut.x), Infinity].map(this.x).sort((a, b) => a - b);
    this.letters.replaceChildren(...ends.slice(1).map((end, b) => label((ends[b] + end) / 2, 15, letterOf(b), "middle", "branch")));
    for (const cut of this.draft.cuts) {
      if (!this.handles.has(cut)) this.handles.set(cut, this.layer.appendChild(this.handle(cut)));
      const handle = this.handles.get(cut);
      const [, box, text] = handle.children;
      text.textContent = cut.text.slice(0, 24);
      const width = 12 + 7 * text.textContent.length;
      const shift = Math.min(0, this.right + 8 - this.x(cut.x) - width / 2);
      setAttributes(box, { x: shift - width / 2, width });
      text.setAttribute("x", shift);
      const range = { "aria-valuemin": stops[0]?.x ?? cut.x, "aria-valuemax": stops.at(-1)?.x ?? cut.x };
      setAttributes(handle, { transform: `translate(${this.x(cut.x)})`, "aria-valuenow": cut.x, "aria-valuetext": cut.text, ...range });
    }
  }

  handle(cut) {
    const parts = [shape("path", { d: `M0 18V${this.floor}` }), shape("rect", { y: 1, height: 18, rx: 4 }), label(0, 14, "", "middle")];
    const made = shape("g", { class: "cut", role: "slider", tabindex: 0, "aria-label": `Cut of ${this.input.name}` }, ...parts);
    const step = (by) => () => {
      const ahead = this.input.stops.filter((stop) => Math.sign(stop.x - cut.x) === Math.sign(by));
      this.move(cut, by > 0 ? ahead.slice(0, by).at(-1) : ahead.slice(by)[0]);
      this.settle();
    };
    const remove = () => this.remove(cut);
    const keys = { ArrowLeft: step(-1), ArrowRight: step(1), PageDown: step(-10), PageUp: step(10), Home: step(-Infinity), End: step(Infinity) };
    made.onkeydown = (event) => onKey(event, { ...keys, Delete: remove, Backspace: remove });
    return made;
  }

  listBoxes() {
    const box = (cut, i) => {
      const typed = setAttributes(element("input"), { type: "text", "aria-label": `Cut ${i + 1}`, spellcheck: false });
      Object.assign(typed, { value: cut.text, size: Math.max(6, cut.text.length + 1) });
      typed.oninput = () => {
        cut.text = typed.value;
        // A number can be shown at once, even if the split is refused.
        const isNumber = this.input.stops.every((stop) => Number(stop.text) === stop.x);
        if (isNumber && cut.text.trim() && Number.isFinite(Number(cut.text))) cut.x = Number(cut.text);
        this.placeHandles();
        this.onChange();
      };
      this.boxes.set(cut, typed);
      const remover = setAttributes(button("×", () => this.remove(cut)), { "aria-label": `Remove cut ${i + 1}` });
      return element("span", "typed", typed, remover);
    };
    this.boxes.clear();
    fill(this.typed, this.draft.cuts.map(box));
    this.adder.disabled = !this.input.stops.length;
  }

  offsetOf(event) {
    return event.clientX - this.picture.getBoundingClientRect().left;
  }

  stopAt(event) {
    const x = this.offsetOf(event) - this.grip;
    return nearest(this.input.stops, (stop) => Math.abs(this.x(stop.x) - x));
  }

  /** A press on a handle takes hold of it; one elsewhere fetches the nearest cut. */
  grab(event) {
    if (event.button || !this.input.stops.length) return;
    event.preventDefault();
    this.grip = 0;
    if (!this.draft.cuts.length) this.add(this.stopAt(event));
    const x = this.offsetOf(event);
    const pressed = this.draft.cuts.find((cut) => this.handles.get(cut).contains(event.target));
    this.held = pressed ?? nearest(this.draft.cuts, (cut) => Math.abs(this.x(cut.x) - x));
    this.handles.get(this.held).focus({ preventScroll: true, focusVisible: false });
    this.picture.setPointerCapture(event.pointerId);
    if (pressed) this.grip = x - this.x(pressed.x);
    else this.move(this.held, this.stopAt(event));
  }

  move(cut, stop) {
    if (!stop || this.draft.cuts.some((other) => other.x === stop.x)) return;
    Object.assign(cut, { x: stop.x, text: stop.text });
    this.boxes.get(cut).value = cut.text;
    this.placeHandles();
    this.onChange();
  }

  settle() {
    this.held = null;
    this.draft.cuts.sort((a, b) => a.x - b.x);
    this.listBoxes();
  }

  /** The stop that has the most rows on its smaller side, up to the cuts around it. */
  freeStop() {
    const { stops, bars, edges } = this.input;
    const below = (x) => bars.reduce((sum, weight, i) => sum + weight * scale(edges[i], edges[i + 1], 0, 1)(x), 0);
    const taken = [-Infinity, ...this.draft.cuts.map((cut) => cut.x), Infinity].map(below);
    const room = new Map(stops.map((stop) => [stop, Math.min(...taken.map((rows) => Math.abs(rows - below(stop.x))))]));
    return nearest(stops, (stop) => -room.get(stop));
  }

  placeOf({ x }) {
    return this.draft.cuts.filter((cut) => cut.x < x).length;
  }

  add({ x, text }) {
    const { draft } = this;
    if (draft.cuts.some((cut) => cut.x === x)) return;
    const cut = { x, text };
    if (typeof draft.missing === "number" && draft.missing > this.placeOf(cut)) draft.missing++;
    draft.cuts.push(cut);
    this.changed();
    this.boxes.get(cut).focus();
    this.boxes.get(cut).select();
  }

  remove(cut) {
    const { draft } = this;
    if (typeof draft.missing === "number" && draft.missing > this.placeOf(cut)) draft.missing--;
    draft.cuts.splice(draft.cuts.indexOf(cut), 1);
    if (!draft.cuts.length && this.input.hasGaps) draft.missing = "own";
    this.changed();
    this.adder.focus();
  }

  changed() {
    this.settle();
    this.placeHandles();
    this.onChange();
  }
}
