// One trial: its stimuli, a control for each prompt, and the checkbox "I don't know this word".
// The interface of a control is described in docs/survey.md.

import CONTROL_TYPES from "../responses/index.js";
import { createMedium } from "./media.js";

const KINDS = Object.keys(CONTROL_TYPES);
const CONTROL_SELECTOR = KINDS.map((kind) => `.${kind}`).join();

// A rating of null is an answer: "I don't know this word".
export const isAnswered = (prompt) => prompt.rating !== undefined;

export class Trial {
  prompts = [];
  isLocked = false;
  #unknownCheckbox;
  #listener;

  // Takes one entry of the iterator `prompts` for each control in `element`.
  // `listener` has recordRatings(trial, Map of prompt to rating), handleFinalChoice and handleMediaChange.
  constructor(element, prompts, listener) {
    this.element = element;
    this.block = element.dataset.block ?? "0";
    this.isPractice = "practice" in element.dataset;
    this.#listener = listener;
    this.#unknownCheckbox = element.querySelector(".unknown input");
    this.#unknownCheckbox?.addEventListener("change", ({ target }) => this.#setUnknown(target.checked));
    this.media = [...element.querySelectorAll("[data-src]")].map((child) => createMedium(child, (...change) => this.#handleMediaChange(...change)));
    for (const child of element.querySelectorAll(CONTROL_SELECTOR)) {
      const prompt = prompts.next().value;
      const Control = CONTROL_TYPES[KINDS.find((kind) => child.classList.contains(kind))];
      const control = new Control(child, (rating, options) => this.#handleAnswer(prompt, rating, options));
      this.prompts.push(Object.assign(prompt, { trial: this, element: child, container: child.closest(".prompt, .row"), control }));
      control.setValue(prompt.rating ?? null);
    }
    this.render();
  }

  get isComplete() {
    return this.prompts.every(isAnswered);
  }

  get isLoaded() {
    return this.media.every((medium) => medium.state === "loaded");
  }

  // The first clip that must still be played. A stored answer shows that all have been.
  get unplayedClip() {
    if (this.prompts.some((prompt) => prompt.revision !== undefined)) return undefined;
    const playedUrls = this.media.filter((medium) => medium.hasPlayed).map((medium) => medium.url);
    return this.media.find((medium) => medium.isClip && !playedUrls.includes(medium.url));
  }

  render() {
    if (this.#unknownCheckbox) this.#unknownCheckbox.checked = this.prompts.some((prompt) => prompt.rating === null);
    if (!this.media.length) return;
    this.isLocked = !this.isLoaded || Boolean(this.unplayedClip);
    this.element.classList.toggle("unplayed", Boolean(this.unplayedClip));
    // A control that contains stimuli must leave their buttons usable.
    const controls = this.prompts.flatMap(({ element }) => (element.querySelector(".medium") ? [...element.querySelectorAll("input")] : element));
    for (const element of [...controls, ...this.element.querySelectorAll(".unknown")]) element.inert = this.isLocked;
  }

  // Focuses the control of `prompt` or, while the controls are locked, whatever unlocks them.
  focus(prompt, options) {
    if (!this.isLocked) return prompt.control.focus(options);
    this.element.tabIndex = -1;
    const retryButton = this.element.querySelector('[data-state="failed"] .media-failed button');
    (retryButton ?? (this.isLoaded ? this.unplayedClip.button : this.element)).focus(options);
  }

  #handleMediaChange(medium, details = {}) {
    const wasLocked = this.isLocked;
    this.render();
    if (medium.state !== "loading") this.#listener.handleMediaChange(this, { wasLocked, ...details });
  }

  // A rating of undefined retracts the answer.
  #handleAnswer(prompt, rating, { isFinal = false } = {}) {
    // Rating one feature withdraws "I don't know" from the others.
    const others = this.prompts.filter((other) => other !== prompt && other.rating === null && prompt.rating === null);
    const ratings = this.#setRatings(others, (other) => other.previousRating);
    if (JSON.stringify(rating) !== JSON.stringify(prompt.rating)) ratings.set(prompt, rating);
    if (ratings.size) this.#listener.recordRatings(this, ratings);
    if (isFinal) this.#listener.handleFinalChoice(prompt);
  }

  // Unchecking restores the previous ratings, if there were any.
  #setUnknown(isUnknown) {
    const prompts = this.prompts.filter((prompt) => !prompt.container.matches(".always-rated"));
    if (isUnknown) for (const prompt of prompts) prompt.previousRating = prompt.rating ?? undefined;
    this.#listener.recordRatings(this, this.#setRatings(prompts, (prompt) => (isUnknown ? null : prompt.previousRating)));
  }

  #setRatings(prompts, getRating) {
    for (const prompt of prompts) prompt.control.setValue(getRating(prompt) ?? null);
    return new Map(prompts.map((prompt) => [prompt, getRating(prompt)]));
  }
}
