// One item's answers: how many raters gave each value, and who they were.

import { payload, unpackBlock, unpackValues } from "./blocks.js";
import { createElement, formatCount, formatNumber } from "./elements.js";

const MAX_LEVELS = 11; // with more distinct answers, they are grouped in ranges
const RANGE_COUNT = 10;
const CHOICES = new Map([[1, "Best"], [0, "Neither"], [-1, "Worst"]]);

async function loadAnswers(norms, row) {
  const pair = norms.getPair(row);
  const [names, raters, values] = await Promise.all([
    unpackBlock(payload.raters),
    unpackBlock(pair.raters),
    unpackValues(pair.answers),
  ]);
  const firstRow = norms.pairIndices.indexOf(norms.pairIndices[row]);
  const start = norms.answerCounts.subarray(firstRow, row).reduce((sum, count) => sum + count, 0);
  const excluded = new Set(pair.excluded);
  const answers = Array.from(raters.subarray(start, start + norms.answerCounts[row]), (rater, offset) => ({
    name: names[rater],
    value: values[start + offset],
    isExcluded: excluded.has(names[rater]),
  }));
  return { answers, levels: [...new Set(values)].sort((a, b) => a - b) };
}

/** Divides the pair's `levels` into bins, each with a label and its highest value. */
function createBins(levels, isBestWorst) {
  if (levels.length <= MAX_LEVELS) {
    return levels.map((top) => ({ top, label: isBestWorst ? CHOICES.get(top) : formatNumber(top) }));
  }
  const [low, high] = [levels[0], levels.at(-1)];
  const getIndex = (value) =>
    Math.min(Math.floor((RANGE_COUNT * (value - low)) / (high - low)), RANGE_COUNT - 1);
  return Array.from(Map.groupBy(levels, getIndex).values(), (range) => ({
    top: range.at(-1),
    label: [...new Set([range[0], range.at(-1)])].map(formatNumber).join(" to "),
  }));
}

function renderNames(answers, hasValues) {
  const names = createElement("dd", { class: "names" });
  for (const { name, value, isExcluded } of answers) {
    const text = hasValues ? `${name}: ${formatNumber(value)}` : name;
    names.append(createElement("span", {}, isExcluded ? createElement("s", {}, text) : text), " ");
  }
  return names;
}

/** Returns an element with the answers behind `row` of `norms`. */
export async function renderAnswers(norms, row) {
  const { answers, levels } = await loadAnswers(norms, row);
  const bins = createBins(levels, norms.getPair(row).isBestWorst);
  answers.sort((a, b) => b.value - a.value);
  const groups = Map.groupBy(answers, ({ value }) => bins.find(({ top }) => value <= top));
  const countKept = (group = []) => group.filter(({ isExcluded }) => !isExcluded).length;
  const largestCount = Math.max(1, ...Array.from(groups.values(), countKept));
  const list = createElement("dl", { tabindex: 0 });
  for (const bin of bins.toReversed()) {
    const count = countKept(groups.get(bin));
    const style = `--proportion: ${count / largestCount}`;
    list.append(
      createElement("dt", {}, bin.label),
      createElement("dd", { class: "bar", style }, formatNumber(count)),
      renderNames(groups.get(bin) ?? [], levels.length > MAX_LEVELS),
    );
  }
  const excludedCount = answers.length - countKept(answers);
  const note = excludedCount ? `, and ${excludedCount} by excluded raters, struck through` : "";
  const summary = `${formatCount(countKept(answers), "answer")} by kept raters${note}.`;
  return createElement("div", {}, createElement("p", {}, summary), list);
}
