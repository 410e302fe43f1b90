// A row of radio buttons.

export default class Likert {
  #value = null;
  #group;
  #buttons;
  #onAnswer;

  constructor(group, onAnswer) {
    this.#group = group;
    this.#buttons = [...group.querySelectorAll("input")];
    this.#onAnswer = onAnswer;
    group.addEventListener("change", ({ target }) => Number(target.value) !== this.#value && this.#choose(target));
    group.addEventListener("click", (event) => {
      // Arrow keys fire clicks too, with a detail of 0.
      if (event.detail && !event.defaultPrevented && event.target.matches("input")) this.#choose(event.target, { isFinal: true });
    });
  }

  setValue(value) {
    this.#value = value;
    for (const button of this.#buttons) button.checked = Number(button.value) === value;
  }

  // The group takes the focus, since a focus ring on one point would suggest that answer.
  focus(options) {
    this.#group.tabIndex = -1;
    this.#group.focus(options);
  }

  chooseDigit(digit) {
    const button = this.#buttons.find((candidate) => Number(candidate.value) === digit);
    if (button && "numberKeys" in this.#group.dataset) this.#choose(button, { isFinal: true });
  }

  #choose(button, options) {
    this.setValue(Number(button.value));
    this.#onAnswer(this.#value, options);
  }
}
