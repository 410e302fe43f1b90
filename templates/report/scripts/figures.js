// Draws each figure when it comes into view.
/* global vegaEmbed */

import { payload, unpackBlock } from "./blocks.js";
import { createElement } from "./elements.js";

const narrowScreen = matchMedia("screen and (max-width: 640px)");
const [specs, runtime] = await Promise.all([payload.figures, payload.runtime].map(unpackBlock));
const OPTIONS = { mode: "vega-lite", renderer: "svg", actions: false, defaultStyle: false };
const drawnSpecs = new WeakMap();

/** Draws `figure` unless it is drawn already. It awaits only promises, so it suits `beforeprint`. */
export async function drawFigure(figure, isNarrow = narrowScreen.matches) {
  const spec = specs[figure.dataset.figure].at(isNarrow ? -1 : 0);
  if (drawnSpecs.get(figure) === spec) return;
  drawnSpecs.set(figure, spec);
  if (!window.vegaEmbed) document.head.append(createElement("script", {}, runtime));
  const container = createElement("div", { "aria-hidden": true }); // its parent describes it
  figure.querySelector(".chart").replaceChildren(container);
  const { view } = await vegaEmbed(container, spec, OPTIONS);
  view.addEventListener("click", (_, mark) => {
    const { link, item } = mark?.datum ?? {};
    figure.dispatchEvent(new CustomEvent("choose", { bubbles: true, detail: { link, item } }));
  });
  const width = container.querySelector("svg").getAttribute("width");
  container.style.setProperty("--width", `${width}px`);
  if (container.scrollWidth > container.clientWidth) figure.querySelector(".chart").tabIndex = 0;
}

/** Draws the figures that are in view or near it, now and after scrolling or resizing. */
export function observeFigures() {
  const drawVisible = (entries) => {
    for (const { isIntersecting, target } of entries) if (isIntersecting) drawFigure(target);
  };
  const observer = new IntersectionObserver(drawVisible, { rootMargin: "300px" });
  const restart = () => {
    observer.disconnect();
    for (const figure of document.querySelectorAll("figure")) observer.observe(figure);
  };
  narrowScreen.addEventListener("change", restart);
  addEventListener("afterprint", restart);
  restart();
}
