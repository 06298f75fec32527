const byId = (id) => document.getElementById(id);

function start(views) {
  const tree = byId("tree") && new TreeView(byId("tree"));
  const listing = new Listing((leaf) => tree.reveal(leaf));
  const trial = byId("trial");
  let shown;
  const show = () => {
    const view = views[trial?.selectedIndex ?? 0];
    if (view === shown) return listing.draw(listing.limit);
    tree?.show((shown = view));
    listing.show((shown = view));
    // A verdict links to the list, so its marked leaves must not wait behind "Show more".
    const last = listing.rows.findLastIndex((entry) => entry.sets.at(-1).differs);
    if (last >= listing.limit) listing.draw((listing.limit = Math.min(last + 1, MOST_PRINTED_ROWS)));
    byId("notes").textContent = view.notes.join(" ");
  };
  trial?.addEventListener("change", show);
  // After Back, a browser restores the picker and the filters once the page is shown, silently.
  addEventListener("pageshow", () => setTimeout(show));
  show();
}

/** Paper cannot be unfolded. */
function unfoldForPrinting() {
  const folded = document.querySelectorAll("details:not([open])");
  for (const part of folded) part.open = true;
  addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)), { once: true });
}

addEventListener("beforeprint", unfoldForPrinting);
start(JSON.parse(byId("model").textContent));
