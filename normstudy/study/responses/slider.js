// A slider that has no value until it is answered, which <input type="range"> cannot express.

import { getGesture } from "../input/touch.js";

const IS_RIGHT_TO_LEFT = document.dir === "rtl";

export default class Slider {
  value = null;

  constructor(element, onAnswer) {
    this.element = element;
    this.onAnswer = onAnswer;
    this.minimum = Number(element.getAttribute("aria-valuemin"));
    this.maximum = Number(element.getAttribute("aria-valuemax"));
    this.labels = JSON.parse(element.dataset.labels ?? "{}");
    this.unansweredLabel = element.getAttribute("aria-valuetext");
    element.addEventListener("keydown", (event) => this.#handleKeyDown(event));
    element.addEventListener("pointerdown", (event) => this.#handlePointerDown(event));
  }

  setValue(value) {
    this.value = value;
    this.#renderValue(value);
  }

  focus(options) {
    this.element.focus(options);
  }

  #renderValue(value) {
    const { element } = this;
    element.parentElement.querySelector(".value").textContent = value ?? "";
    if (value === null) {
      element.removeAttribute("aria-valuenow");
      element.setAttribute("aria-valuetext", this.unansweredLabel);
    } else {
      element.setAttribute("aria-valuenow", value);
      if (value in this.labels) element.setAttribute("aria-valuetext", `${value}: ${this.labels[value]}`);
      else element.removeAttribute("aria-valuetext");
      element.style.setProperty("--proportion", (value - this.minimum) / (this.maximum - this.minimum));
    }
  }

  #commitValue(value) {
    this.setValue(value);
    this.onAnswer(value);
  }

  #clampValue(value) {
    return Math.min(this.maximum, Math.max(this.minimum, Math.round(value)));
  }

  #handleKeyDown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const pageStep = Math.ceil((this.maximum - this.minimum) / 10);
    const rightStep = IS_RIGHT_TO_LEFT ? -1 : 1;
    const steps = { ArrowRight: rightStep, ArrowLeft: -rightStep, ArrowUp: 1, ArrowDown: -1, PageUp: pageStep, PageDown: -pageStep };
    const step = steps[event.key];
    const endpoint = { Home: this.minimum, End: this.maximum }[event.key];
    if (step === undefined && endpoint === undefined) return;
    event.preventDefault();
    // The first step selects the midpoint, so that it needs only one key press.
    const steppedValue = this.value === null ? (this.minimum + this.maximum) / 2 : this.value + step;
    this.#commitValue(endpoint ?? this.#clampValue(steppedValue));
  }

  #getValueAt(event) {
    // The track is inset from the element's edges, which enlarges the hit area of its endpoints.
    const box = this.element.getBoundingClientRect();
    const inset = parseFloat(getComputedStyle(this.element).paddingLeft);
    const offset = IS_RIGHT_TO_LEFT ? box.right - event.clientX : event.clientX - box.left;
    const proportion = (offset - inset) / (box.width - 2 * inset);
    return this.#clampValue(this.minimum + proportion * (this.maximum - this.minimum));
  }

  // The value is committed on pointerup, and only if the gesture was a tap or a drag.
  #handlePointerDown(downEvent) {
    if (downEvent.button !== 0) return;
    const listenerController = new AbortController();
    const addListener = (type, handler) =>
      this.element.addEventListener(type, (event) => event.pointerId === downEvent.pointerId && handler(event), {
        signal: listenerController.signal,
      });
    const startScrollY = scrollY;
    const gesture = getGesture(downEvent);
    const isDragging = () => (downEvent.pointerType === "mouse" ? Math.abs(scrollY - startScrollY) < this.element.offsetHeight : gesture?.isDrag);
    const previewValue = (event) => this.#renderValue(isDragging() ? this.#getValueAt(event) : this.value);
    const endGesture = (event) => {
      listenerController.abort();
      if (event.type === "pointerup" && (isDragging() || gesture?.isTap)) this.#commitValue(this.#getValueAt(event));
      else this.#renderValue(this.value);
    };
    this.element.setPointerCapture(downEvent.pointerId);
    previewValue(downEvent);
    addListener("pointermove", previewValue);
    addListener("pointerup", endGesture);
    addListener("pointercancel", endGesture);
  }
}
