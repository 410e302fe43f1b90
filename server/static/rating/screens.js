// Divides the page into screens. A screen lists the elements that it shows, and its trials.

import { fillPlaceholders } from "./text.js";

const selectAll = (selector) => [...document.querySelectorAll(selector)];

// Splits `values` into runs of consecutive values with the same key.
function splitRuns(values, getKey) {
  const runs = [];
  for (const value of values) {
    if (runs.length && getKey(runs.at(-1)[0]) === getKey(value)) runs.at(-1).push(value);
    else runs.push([value]);
  }
  return runs;
}

// Returns the screens in order. `instructions` is the first screen of a block's instructions, if they have their own.
export function buildScreens(trials, isSingle) {
  const [card, nextButton, instructionsButton, form] = [".rating-list", "#next-trial", "#show-instructions", "#replies"].map(selectAll);
  const blocks = splitRuns(trials, (trial) => trial.block);
  const blockCount = selectAll(".block-heading[data-block]").length;
  const screens = [];
  for (const [blockIndex, blockTrials] of blocks.entries()) {
    const selectOwn = (selector) => selectAll(`${selector}[data-block="${blockTrials[0].block}"]`);
    // Blocks that another browser has answered are absent.
    const numbers = { number: blockCount - blocks.length + blockIndex + 1, count: blockCount };
    for (const label of selectOwn(".block-number")) label.textContent = fillPlaceholders(label.textContent, numbers);
    const pages = selectOwn(".instructions-page").map((page) => ({ elements: [page], trials: [] }));
    screens.push(...pages);
    const frame = [...card, ...selectOwn(".block-heading"), ...(pages.length ? instructionsButton : selectOwn(".instructions"))];
    for (const run of splitRuns(blockTrials, (trial) => trial.isPractice)) {
      const practiceLabel = run[0].isPractice ? selectAll("#practice-label") : [];
      for (const shownTrials of isSingle ? run.map((trial) => [trial]) : [run]) {
        const elements = [...frame, ...practiceLabel, ...shownTrials.map((trial) => trial.element), ...nextButton];
        screens.push({ elements, trials: shownTrials, instructions: pages[0] });
      }
      if (run[0].isPractice) screens.push({ elements: selectAll("#practice-end"), trials: [] });
    }
  }
  if (isSingle || !screens.at(-1)?.trials.length) screens.push({ elements: [...card, ...selectAll("#finish-heading")], trials: [] });
  const lastScreen = screens.at(-1);
  lastScreen.elements = [...lastScreen.elements.filter((element) => element !== nextButton[0]), ...form];
  return screens;
}
