// Prepares the printout: a compact table of norms for each category, and the figures.

import { payload } from "./blocks.js";
import { createElement, formatCount, formatDecimal } from "./elements.js";
import { drawFigure } from "./figures.js";

const MAX_LINES = 900; // about ten pages; beyond it, only each pair's extremes are printed
const EXTREME_COUNT = Math.max(10, Math.floor(200 / payload.pairs.length));
const MAX_FEATURES = 9; // in one table

/** Lists the tables to print: up to `MAX_FEATURES` pairs of a category, and each item's rows. */
function listTables(norms) {
  const tables = [];
  const tableByPair = new Map();
  for (const pairs of Map.groupBy(payload.pairs, (pair) => pair.category).values()) {
    const size = Math.ceil(pairs.length / Math.ceil(pairs.length / MAX_FEATURES));
    for (let start = 0; start < pairs.length; start += size) {
      const table = { pairs: pairs.slice(start, start + size), items: new Map() };
      table.columnCount = [4, 2, 2][table.pairs.length - 1] ?? 1;
      for (const pair of table.pairs) tableByPair.set(pair, table);
      tables.push(table);
    }
  }
  for (const row of norms.sortRows("item", false)) {
    const [item, pair] = [norms.getItem(row), norms.getPair(row)];
    const { pairs, items } = tableByPair.get(pair);
    if (!items.has(item)) items.set(item, []);
    items.get(item)[pairs.indexOf(pair)] = row;
  }
  return tables;
}

function findExtremeRows(norms) {
  const rated = norms.sortRows("mean", true).filter((row) => !Number.isNaN(norms.columns.mean[row]));
  const byPair = [...Map.groupBy(rated, (row) => norms.pairIndices[row]).values()];
  return new Set(byPair.flatMap((rows) => [...rows.slice(0, EXTREME_COUNT), ...rows.slice(-EXTREME_COUNT)]));
}

function formatCell({ columns }, row) {
  if (row === undefined) return "";
  const sd = columns.sd?.[row] ?? NaN;
  return formatDecimal(columns.mean[row]) + (Number.isNaN(sd) ? "" : ` (${formatDecimal(sd)})`);
}

function renderTable(norms, { pairs, items, columnCount }, isPrinted) {
  const titles = pairs.map(({ feature, isDropped }) => feature + (isDropped ? " (dropped)" : ""));
  const head = createElement("tr", {}, createElement("th", { class: "text" }, "Item"));
  head.append(...titles.map((title) => createElement("th", {}, title)));
  const body = createElement("tbody");
  for (const [item, rows] of items) {
    if (!rows.some(isPrinted)) continue;
    const cells = pairs.map((_, index) => createElement("td", {}, formatCell(norms, rows[index])));
    body.append(createElement("tr", {}, createElement("th", { scope: "row" }, item), ...cells));
  }
  const table = createElement("table", {}, createElement("thead", {}, head), body);
  const count = body.rows.length < items.size ? `${body.rows.length} of ` : "";
  return [
    createElement("h3", {}, `${pairs[0].category}: ${count}${formatCount(items.size, "item")}`),
    createElement("div", { style: `columns: ${columnCount > 1 ? columnCount : "auto"}` }, table),
  ];
}

function renderNorms(norms) {
  const tables = listTables(norms);
  const lineCount = tables.reduce((sum, { items, columnCount }) => sum + items.size / columnCount, 0);
  let note = norms.columns.sd ? "Each item's mean, with its SD in parentheses." : "Each item's mean.";
  let isPrinted = () => true;
  if (lineCount > MAX_LINES) {
    const extremeRows = findExtremeRows(norms);
    isPrinted = (row) => extremeRows.has(row);
    note += ` Only each pair's ${EXTREME_COUNT} highest and ${EXTREME_COUNT} lowest items are printed; norms.csv has all.`;
  }
  const elements = tables.flatMap((table) => renderTable(norms, table, isPrinted));
  return [createElement("p", { class: "footnote" }, note), ...elements];
}

export function preparePrintout(norms) {
  const container = document.getElementById("printed-norms");
  if (!container.hasChildNodes()) container.append(...renderNorms(norms));
  for (const figure of document.querySelectorAll("figure:not(.long > .inactive *)")) {
    drawFigure(figure, false);
  }
}
