// Moves between screens, and measures response times.

import { guardInput, releaseInput } from "../input/repeat_guard.js";
import { fitHeader, isInView, isTextField } from "../input/viewport.js";
import { pauseClips } from "./media.js";
import { Preloader } from "./preloader.js";
import { buildScreens } from "./screens.js";
import { normalizeDigits } from "./text.js";
import { isAnswered } from "./trial.js";

const FEEDBACK_MS = 150; // a choice that advances stays visible for this long

const nextButton = document.querySelector("#next-trial button");
const isIncomplete = (screen) => screen.trials.some((trial) => !trial.isComplete);

// The digit of a key in any script or, as on a French keyboard, the digit that it has with Shift.
const getDigit = ({ key, code }) => /^\d$/.exec(normalizeDigits(key))?.[0] ?? /^Digit(\d)$/.exec(code)?.[1];

export class Navigation {
  #trials;
  #isSingle;
  #screens;
  #screen = { elements: [...document.querySelectorAll(".instructions, .block-heading")] };
  #interrupted = null; // the screen and scroll position to return to from the instructions
  #preloader;
  #onMissingAnswers;
  #lastAnswerAt = 0;

  constructor(trials, isSingle, onMissingAnswers) {
    this.#trials = trials;
    this.#isSingle = isSingle;
    this.#onMissingAnswers = onMissingAnswers;
    this.#screens = buildScreens(trials, isSingle);
    this.#preloader = new Preloader(trials);
    const actions = { next: () => this.#advance(), back: () => this.#show(this.#screens[this.#index - 1]), instructions: () => this.#showInstructions() };
    for (const button of document.querySelectorAll("[data-action]")) button.addEventListener("click", actions[button.dataset.action]);
    document.addEventListener("keydown", (event) => this.#handleKeyDown(event));
    if (isSingle) history.scrollRestoration = "manual"; // a reload can show another trial
    if (!isSingle && trials.some((trial) => trial.media.length)) this.#observeVisibleTrials();
  }

  get #index() {
    return this.#screens.indexOf(this.#screen);
  }

  // The trial that is alone on the screen, in the layout "single".
  get #soleTrial() {
    return this.#isSingle ? this.#screen.trials[0] : undefined;
  }

  // Shows the first unanswered trial, after the pages that introduce it if it has no answer yet.
  resume() {
    let index = this.#screens.findIndex(isIncomplete);
    if (index < 0) index = this.#screens.length - 1;
    const hasAnswer = this.#screens[index].trials.some((trial) => trial.prompts.some(isAnswered));
    while (!hasAnswer && this.#screens[index - 1]?.trials.length === 0) index--;
    this.#show(this.#screens[index], { isFirst: true });
  }

  // The milliseconds since the onset of `trial` or, in a list, since the previous answer.
  measureResponseTime(trial) {
    const now = performance.now();
    const start = this.#isSingle ? (trial.onset ?? now) : this.#lastAnswerAt;
    this.#lastAnswerAt = now;
    return now - start;
  }

  // Next stands out once the screen is answered. It is absent where a choice advances by itself.
  renderNextButton() {
    const prompts = this.#soleTrial?.prompts ?? [];
    const isWaiting = isIncomplete(this.#screen);
    nextButton?.classList.toggle("quiet", isWaiting);
    nextButton?.classList.toggle("unneeded", isWaiting && prompts.length === 1 && "chooseDigit" in prompts[0].control);
  }

  // Returns whether all of `trials` are answered. If not, marks what is missing and shows the first.
  requireAnswers(trials) {
    const missing = trials.flatMap((trial) => trial.prompts).filter((prompt) => !isAnswered(prompt));
    if (!missing.length) return true;
    const [{ trial, container }] = missing;
    if (!this.#screen.trials.includes(trial)) this.#show(this.#screens.find(isIncomplete));
    for (const prompt of missing) prompt.container.classList.add("missing");
    this.#onMissingAnswers();
    trial.focus(missing[0], { preventScroll: true });
    container.scrollIntoView({ block: "center" });
    return false;
  }

  // A click or a number key advances from a trial with one prompt, and otherwise moves to the next prompt.
  handleFinalChoice(prompt) {
    const screen = this.#screen;
    if (prompt.trial !== this.#soleTrial) return;
    const { prompts } = prompt.trial;
    if (prompts.length > 1) return this.#focusPromptAfter(prompt, prompts);
    guardInput();
    nextButton.classList.add("unneeded");
    setTimeout(() => {
      releaseInput();
      if (this.#screen === screen) this.#advance();
    }, FEEDBACK_MS);
  }

  handleMediaChange(trial, { wasLocked, hasEnded }) {
    this.#preloader.update();
    if (trial !== this.#soleTrial) return;
    if (trial.onset === undefined || wasLocked !== trial.isLocked) this.#presentTrial(trial);
    else if (hasEnded) trial.unplayedClip?.play();
  }

  #advance() {
    if (!this.requireAnswers(this.#screen.trials)) return;
    const later = this.#screens.slice(this.#index + 1);
    const interrupted = this.#interrupted;
    if (interrupted && later[0].trials.length) {
      this.#interrupted = null;
      this.#show(interrupted.screen);
      scrollTo(0, interrupted.scrollY);
    } else {
      // Another tab may have answered the following trials.
      this.#show(later.find((screen) => !screen.trials.length || isIncomplete(screen)) ?? later.at(-1));
    }
  }

  #showInstructions() {
    this.#interrupted = { screen: this.#screen, scrollY };
    this.#show(this.#screen.instructions);
  }

  #show(screen, { isFirst = false } = {}) {
    const shown = new Set(screen.elements);
    for (const element of this.#screen.elements) if (!shown.has(element)) element.hidden = true;
    for (const element of shown) element.hidden = false;
    this.#screen = screen;
    pauseClips();
    fitHeader();
    this.renderNextButton();
    const upcomingTrial = this.#screens.slice(this.#index).find((other) => other.trials.length)?.trials[0];
    const trialIndex = this.#trials.indexOf(this.#interrupted?.screen.trials[0] ?? upcomingTrial);
    if (upcomingTrial) this.#preloader.setRange(trialIndex, trialIndex);
    if (!isFirst) {
      this.#lastAnswerAt = performance.now();
      scrollTo(0, 0);
      guardInput();
      requestAnimationFrame(releaseInput);
    }
    if (this.#soleTrial) this.#presentTrial(this.#soleTrial);
    else if (!isFirst) this.#focusStart();
  }

  #focusStart() {
    const targets = document.querySelectorAll(".instructions, h1[tabindex]");
    [...targets].find((target) => !target.closest("[hidden]"))?.focus({ preventScroll: true });
  }

  // The onset is the first frame in which the trial is painted with all of its media.
  #presentTrial(trial) {
    trial.element.classList.toggle("pending", !trial.isLoaded);
    trial.focus(trial.prompts.find((prompt) => !isAnswered(prompt)) ?? trial.prompts[0], { preventScroll: true });
    if (trial.onset !== undefined || !trial.isLoaded) return;
    trial.onset = performance.now();
    requestAnimationFrame(() => {
      trial.onset = performance.now();
      if (trial === this.#soleTrial) trial.unplayedClip?.play();
    });
  }

  #focusPromptAfter(prompt, prompts) {
    const next = prompts[prompts.indexOf(prompt) + 1];
    if (next) next.trial.focus(next, { preventScroll: true });
    else document.querySelector("#next-trial:not([hidden]) button, #replies :is([name], button)").focus({ preventScroll: true });
  }

  #handleKeyDown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.repeat || event.isComposing) return;
    const prompts = this.#screen.trials.flatMap((trial) => trial.prompts);
    const focused = prompts.find((prompt) => prompt.element.contains(event.target));
    const trial = this.#soleTrial;
    if (event.key === "Enter" && !event.target.closest("button, a")) {
      if (!(trial || (focused && isTextField(event.target)))) return;
      event.preventDefault();
      const movesOn = focused && isAnswered(focused) && focused !== prompts.at(-1) && !trial?.isComplete;
      if (trial && !movesOn) this.#advance();
      else if (isAnswered(focused)) this.#focusPromptAfter(focused, prompts);
    } else if (trial && !trial.isLocked && !isTextField(event.target) && getDigit(event)) {
      const prompt = focused ?? prompts.find((other) => !isAnswered(other));
      if (!prompt?.control.chooseDigit) return;
      event.preventDefault(); // the focus may move to a text field
      if (isInView(prompt.element)) prompt.control.chooseDigit(Number(getDigit(event)));
      else prompt.container.scrollIntoView({ block: "nearest" });
    }
  }

  #observeVisibleTrials() {
    const indexByElement = new Map(this.#trials.map((trial, index) => [trial.element, index]));
    const visibleIndices = new Set();
    const observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) visibleIndices[isIntersecting ? "add" : "delete"](indexByElement.get(target));
      if (visibleIndices.size) this.#preloader.setRange(Math.min(...visibleIndices), Math.max(...visibleIndices));
    });
    for (const element of indexByElement.keys()) observer.observe(element);
  }
}
