// Starts the report's scripts, which analysis/report/page/render.py joins into one.

import { Explorer } from "./explorer.js";
import { observeFigures } from "./figures.js";
import { openLink, setUpNavigation } from "./navigation.js";
import { loadNorms } from "./norms.js";
import { preparePrintout } from "./printing.js";

const norms = await loadNorms();
const explorer = new Explorer(norms);

/** Follows a link or a figure's mark. An item is looked up in the pair that `source` is part of. */
function followChoice(source, { link, item }) {
  if (item !== undefined) explorer.showItem(item, source.closest("[data-pair]")?.dataset.pair);
  if (link || item) openLink(link ?? "#norms");
}

document.addEventListener("choose", ({ target, detail }) => followChoice(target, detail));
document.addEventListener("click", (event) => {
  const anchor = event.target.closest("a[href^='#']");
  if (!anchor) return;
  event.preventDefault();
  followChoice(anchor, { link: anchor.hash, item: anchor.dataset.item });
});
addEventListener("beforeprint", () => preparePrintout(norms));
setUpNavigation();
observeFigures();
