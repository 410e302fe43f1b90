// The table of norms on screen: search, filters, sorting, pages, and each item's answers.

import { renderAnswers } from "./answers.js";
import { payload } from "./blocks.js";
import { createElement, formatDecimal, formatNumber, formatPair, formatPercent } from "./elements.js";

const PAGE_SIZE = 15;
const isBestWorst = payload.pairs.every((pair) => pair.isBestWorst); // then z_mean is the score too
const COLUMNS = [
  { name: "mean", title: isBestWorst ? "Score" : "Mean" },
  { name: "sd", title: "SD" },
  { name: "n", title: "n", format: formatNumber },
  { name: "mean_low", title: "CI low" },
  { name: "mean_high", title: "CI high" },
  { name: "median", title: "Median" },
  { name: "proportion_known", title: "Known", format: formatPercent, factor: 100 },
  { name: "z_mean", title: "Mean z" },
  { name: "fitted", title: "Model" },
  { name: "residual", title: "Residual" },
].filter(({ name }) => name in payload.columns && !(isBestWorst && name === "z_mean"));
const BY_ITEM = { column: "item", isDescending: false };
const BY_MEAN = { column: "mean", isDescending: true };

export class Explorer {
  #root = document.getElementById("explorer");
  #form = this.#root.querySelector("form");
  #body = this.#root.querySelector("tbody");
  #norms;
  #order = null; // until a column is chosen: by mean in one pair, and by item in several
  #rows = [];
  #start = 0;

  constructor(norms) {
    this.#norms = norms;
    this.#root.classList.toggle("paged", norms.itemIndices.length > PAGE_SIZE);
    this.#renderHead();
    for (const { name, title, factor } of COLUMNS) {
      this.#form.column.add(new Option(factor ? `${title}, %` : title, name));
    }
    this.#form.addEventListener("input", () => this.#applyQuery());
    // In a sandbox, a form cannot be submitted, but elsewhere Enter would reload the page.
    this.#form.addEventListener("submit", (event) => event.preventDefault());
    this.#form.querySelector(".clear").addEventListener("click", () => this.showItem(""));
    for (const button of this.#root.querySelectorAll("[data-step]")) {
      button.addEventListener("click", () => {
        this.#start += PAGE_SIZE * button.dataset.step;
        this.#renderPage();
      });
    }
    this.#applyQuery();
  }

  /** Clears the filters, searches for `item` in one pair or all, and opens its answers. */
  showItem(item, pairIndex = "") {
    this.#form.reset();
    this.#form.search.value = item;
    this.#form.pair.value = pairIndex;
    this.#order = null;
    this.#applyQuery();
    if (item) this.#body.querySelector("button")?.click();
  }

  #renderHead() {
    const cells = [{ name: "item", title: "Item" }, ...COLUMNS].map(({ name, title }, index) => {
      const button = createElement("button", { type: "button" }, title);
      button.addEventListener("click", () => {
        const { column, isDescending } = this.#getOrder();
        this.#order = { column: name, isDescending: column === name ? !isDescending : index > 0 };
        this.#applyQuery();
      });
      const attributes = { scope: "col", "data-column": name, class: index ? "" : "text" };
      return createElement("th", attributes, button);
    });
    this.#root.querySelector("thead").append(createElement("tr", {}, ...cells));
  }

  #getOrder() {
    return this.#order ?? (this.#isOnePair() ? BY_MEAN : BY_ITEM);
  }

  #isOnePair() {
    return payload.pairs.length === 1 || this.#form.pair.value !== "";
  }

  #applyQuery() {
    const { search, pair, column, minimum, maximum } = this.#form;
    const factor = COLUMNS[column.selectedIndex].factor ?? 1;
    const order = this.#getOrder();
    const sorted = this.#norms.sortRows(order.column, order.isDescending);
    this.#rows = this.#norms.filterRows(sorted, {
      search: search.value,
      pairIndex: pair.value === "" ? null : Number(pair.value),
      column: column.value,
      minimum: minimum.valueAsNumber / factor,
      maximum: maximum.valueAsNumber / factor,
    });
    const direction = order.isDescending ? "descending" : "ascending";
    for (const cell of this.#root.querySelectorAll("[data-column]")) {
      cell.ariaSort = cell.dataset.column === order.column ? direction : null;
    }
    this.#start = 0;
    this.#renderPage();
  }

  #renderPage() {
    const rows = this.#rows.slice(this.#start, this.#start + PAGE_SIZE);
    const end = this.#start + rows.length;
    this.#body.replaceChildren(...rows.map((row) => this.#renderRow(row)));
    const [first, last, total] = [this.#start + 1, end, this.#rows.length].map(formatNumber);
    const status = rows.length ? `${first} to ${last} of ${total}` : "No item matches.";
    this.#root.querySelector("[role=status]").textContent = status;
    const [previous, next] = this.#root.querySelectorAll("[data-step]");
    previous.disabled = this.#start === 0;
    next.disabled = end === this.#rows.length;
  }

  #renderRow(row) {
    const norms = this.#norms;
    const [item, pair, text] = [norms.getItem(row), norms.getPair(row), norms.texts[row]];
    const header = createElement("th", { scope: "row" }, item);
    const cells = COLUMNS.map(({ name, format = formatDecimal }) =>
      createElement("td", {}, format(norms.columns[name][row])),
    );
    const element = createElement("tr", {}, header, ...cells);
    if (norms.answerCounts[row]) {
      const button = createElement("button", { type: "button", "aria-expanded": false }, item);
      button.addEventListener("click", () => this.#toggleAnswers(button, element, row));
      header.replaceChildren(button);
    }
    if (pair.isDropped) header.append(" ", createElement("span", { class: "badge" }, "dropped"));
    if (text && text !== item) header.append(createElement("small", {}, text));
    if (!this.#isOnePair()) header.append(createElement("small", {}, formatPair(pair)));
    return element;
  }

  async #toggleAnswers(button, element, row) {
    const wasOpen = button.ariaExpanded === "true";
    button.ariaExpanded = String(!wasOpen);
    if (wasOpen) return element.nextElementSibling.remove();
    const cell = createElement("td", { colspan: COLUMNS.length + 1 });
    element.after(createElement("tr", { class: "answers" }, cell));
    cell.append(await renderAnswers(this.#norms, row));
  }
}
