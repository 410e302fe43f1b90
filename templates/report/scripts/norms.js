// The table of norms, with a row for each pair and item, and its queries.

import { payload, unpackBlock, unpackValues } from "./blocks.js";

/** Returns `text` without letter case and accents, for matching. */
function foldText(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}

function listIndices(length) {
  return new Uint32Array(length).map((_, index) => index);
}

class Norms {
  #orders = new Map();
  #foldedItems;
  #foldedTexts;
  #itemRanks;

  constructor(items, texts, pairIndices, itemSteps, answerCounts, columns) {
    Object.assign(this, { items, texts, pairIndices, answerCounts, columns });
    let itemIndex = 0;
    this.itemIndices = new Int32Array(itemSteps).map((step) => (itemIndex += step));
    this.#foldedItems = items.map(foldText);
    this.#foldedTexts = texts.map(foldText);
    const { compare } = new Intl.Collator("en", { numeric: true });
    this.#itemRanks = new Uint32Array(items.length);
    listIndices(items.length)
      .sort((a, b) => compare(items[a], items[b]))
      .forEach((index, rank) => (this.#itemRanks[index] = rank));
  }

  getItem(row) {
    return this.items[this.itemIndices[row]];
  }

  getPair(row) {
    return payload.pairs[this.pairIndices[row]];
  }

  /** Returns every row in the order of `column`, which may be "item". Missing values go last. */
  sortRows(column, isDescending) {
    const key = `${column} ${isDescending}`;
    if (!this.#orders.has(key)) {
      const sign = isDescending ? -1 : 1;
      const ranks = this.itemIndices.map((index) => this.#itemRanks[index]);
      const values = new Float64Array(this.columns[column] ?? ranks).map((value) =>
        Number.isNaN(value) ? Number.MAX_VALUE : sign * value,
      );
      const compare = (a, b) => values[a] - values[b] || ranks[a] - ranks[b] || a - b;
      this.#orders.set(key, listIndices(ranks.length).sort(compare));
    }
    return this.#orders.get(key);
  }

  /** Returns those of `rows` that pass the filters. Items that equal `search` come first. */
  filterRows(rows, { search = "", pairIndex = null, column, minimum = NaN, maximum = NaN }) {
    const query = foldText(search.trim());
    const isMatch = this.#foldedItems.map((item) => item.includes(query));
    const values = Number.isNaN(minimum) && Number.isNaN(maximum) ? null : this.columns[column];
    const exact = [];
    const partial = [];
    for (const row of rows) {
      const index = this.itemIndices[row];
      if (pairIndex !== null && this.pairIndices[row] !== pairIndex) continue;
      if (!isMatch[index] && !this.#foldedTexts[row]?.includes(query)) continue;
      const value = values?.[row];
      if (Number.isNaN(value) || value < minimum || value > maximum) continue;
      (this.#foldedItems[index] === query ? exact : partial).push(row);
    }
    return exact.concat(partial);
  }
}

export async function loadNorms() {
  const { items, texts, pairIndices, itemSteps, answerCounts } = payload;
  const arrays = [items, texts, pairIndices, itemSteps, answerCounts].map(unpackBlock);
  const columns = {};
  for (const [name, blocks] of Object.entries(payload.columns)) {
    columns[name] = await unpackValues(blocks);
  }
  return new Norms(...(await Promise.all(arrays)), columns);
}
