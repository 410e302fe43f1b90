// A text field whose answer always equals the number that it shows. Invalid text is no answer.

import { fillPlaceholders, normalizeDigits } from "../rating/text.js";

const ERROR_DELAY_MS = 800; // "1" can be the start of "15"
const NUMBER_PATTERN = /^([-+]?)(\d*)(?:([.,\u066b])(\d*))?$/;

// Returns { value }, or { error } with the name of a message and its placeholders' values, or {} if `text` is empty.
export function parseNumber(text, { minimum, maximum, decimals }) {
  const normalized = normalizeDigits(text).replace(/\p{Cf}/gu, "").replace("\u2212", "-").trim();
  if (!normalized) return {};
  const [, sign, whole, separator, fraction = ""] = NUMBER_PATTERN.exec(normalized) ?? [];
  if (!whole && !fraction) return { error: "invalid" };
  const isInRange = (number) => minimum <= number && number <= maximum;
  const significant = fraction.replace(/0+$/, "");
  const value = Number(`${sign}${whole || 0}.${fraction}0`) + 0; // adding 0 turns -0 into 0
  const isValid = isInRange(value) && significant.length <= decimals;
  // Either separator groups thousands in some countries.
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(`${whole}${separator}${fraction}`)) {
    const grouped = Number(sign + whole + fraction);
    if (isInRange(grouped) || (isValid && decimals < 3)) {
      const decimal = significant.length === 3 ? `${normalized}0` : sign + whole + (significant && separator + significant);
      return { error: "ambiguous", whole: grouped, decimal };
    }
  }
  return isValid ? { value } : { error: isInRange(value) ? "tooPrecise" : "invalid" };
}

export default class NumberField {
  #input;
  #errorElement;
  #errorTimer;
  #errorMessage = "";

  constructor(element, onAnswer) {
    this.#input = element.querySelector("input");
    this.#errorElement = element.querySelector(".control-error");
    const { minimum, maximum, decimals } = element.dataset;
    const limits = { minimum: Number(minimum), maximum: Number(maximum), decimals: Number(decimals) };
    this.#input.addEventListener("input", () => {
      const result = parseNumber(this.#input.value, limits);
      this.#setError(result.error ? fillPlaceholders(element.dataset[result.error], result) : "");
      onAnswer(result.value);
    });
    this.#input.addEventListener("blur", () => this.#showError());
  }

  setValue(value) {
    this.#input.value = value ?? "";
    this.#setError("");
  }

  focus(options) {
    this.#input.focus(options);
  }

  #setError(message) {
    this.#errorMessage = message;
    clearTimeout(this.#errorTimer);
    if (message) this.#errorTimer = setTimeout(() => this.#showError(), ERROR_DELAY_MS);
    else this.#showError();
  }

  #showError() {
    if (this.#errorElement.textContent !== this.#errorMessage) this.#errorElement.textContent = this.#errorMessage;
    this.#input.setAttribute("aria-invalid", Boolean(this.#errorMessage));
  }
}
