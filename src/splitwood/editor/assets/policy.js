// The policy: a cut-off, grades, and leaves set by hand.

const inPercent = (share) => `${(100 * share).toFixed(1)}%`;

class PolicyTab {
  constructor(apply) {
    this.question = new Latest();
    this.change = (parts) => apply({ action: "policy", ...this.found.policy, ...parts });
    this.stakes = [1, 5];
  }

  show(node) {
    this.question.ask("policy", {}, (found) => {
      this.found = found;
      const parts = [found.cutoffs.length ? this.cutoff() : [], found.grades ? this.grades() : [], this.overrides(node)];
      fill(byId("policy"), [element("div", "scrolling", ...parts.flat())]);
    });
  }

  cutoff() {
    const { cutoffs, policy, rows, rate } = this.found;
    const slider = setAttributes(element("input"), { id: "cutoff", type: "range", min: 0, max: cutoffs.length - 1, "aria-label": "Cut-off" });
    const place = cutoffs.findIndex(({ cutoff }) => cutoff >= (this.tried ?? policy.cutoff ?? 0.5));
    slider.value = place < 0 ? cutoffs.length - 1 : place;
    const reading = setAttributes(element("div"), { id: "cutoff-figures", "aria-live": "polite" });
    const read = () => {
      const { cutoff, accepted, events, declinedRate, amount } = cutoffs[slider.value];
      const [name, value] = amount || ["Average profit", this.stakes[0] * (accepted - events) - this.stakes[1] * events];
      const header = ["Cut-off", "Accepted", `${rate}, accepted`, `${rate}, declined`, name];
      const cells = [`${cutoff}`, inPercent(accepted), accepted > 0 ? inPercent(events / accepted) : "", inPercent(declinedRate), `${+value.toPrecision(4)}`];
      fill(reading, [smallTable(header, [cells])]);
      slider.setAttribute("aria-valuetext", cells[0]);
    };
    const stake = (text, i) => {
      const box = Object.assign(element("input"), { type: "number", step: "any", value: this.stakes[i] });
      box.oninput = () => ((this.stakes[i] = +box.value), read());
      return element("label", "", text, box);
    };
    slider.oninput = () => ((this.tried = cutoffs[slider.value].cutoff), read());
    read();
    const buttons = [button("Set cut-off", () => ((this.tried = null), this.change({ cutoff: cutoffs[slider.value].cutoff })))];
    if (policy.cutoff !== null) buttons.push(button(`Remove the cut-off of ${policy.cutoff}`, () => this.change({ cutoff: null })));
    return [
      element("h3", "", "Cut-off"),
      element("p", "muted", `Rows that score below it are accepted. The figures are of the ${rows} rows, without overrides.`),
      slider,
      reading,
      cutoffs[0].amount ? "" : element("div", "line", stake("An accepted row earns ", 0), stake("or, if an event, loses ", 1)),
      element("div", "line", ...buttons),
    ];
  }

  grades() {
    const { grades, policy } = this.found;
    const box = Object.assign(element("input"), { id: "grades", type: "text", placeholder: "5, or 0.05, 0.2", value: (policy.grades ?? []).join(", ") });
    const set = () => {
      const numbers = box.value.split(/[,;\s]+/).filter(Boolean).map(Number);
      if (numbers.some(Number.isNaN)) return tell("Type a number of grades, or the scores at which they begin.");
      this.change({ grades: /^\s*\d+\s*$/.test(box.value) ? numbers[0] : numbers.length ? numbers : null });
    };
    box.onkeydown = (event) => onKey(event, { Enter: set });
    const line = element("div", "line", element("label", "", "Their number, or their bounds ", box), button("Set grades", set));
    return [element("h3", "", "Grades"), line, grades.cells.length ? smallTable(grades.header, grades.cells) : ""];
  }

  overrides({ leaf }) {
    const { choices, policy } = this.found;
    const all = policy.overrides ?? {};
    const without = (gone) => Object.fromEntries(Object.entries(all).filter(([own]) => own !== gone));
    const lines = Object.entries(all).map(([own, text]) => element("div", "line", `Leaf ${own} is set to ${text}.`, button("Remove", () => this.change({ overrides: without(own) }))));
    const box = choices.length ? fill(element("select"), choices.map((text) => new Option(text, text))) : Object.assign(element("input"), { type: "text" });
    box.id = "override";
    const set = button("Set by hand", () => this.change({ overrides: { ...all, [leaf]: box.value } }));
    const own = leaf ? element("div", "line", element("label", "", `Leaf ${leaf} `, box), set) : element("p", "muted", "Select a leaf to set it by hand.");
    return [element("h3", "", "Overrides"), ...lines, own];
  }
}
