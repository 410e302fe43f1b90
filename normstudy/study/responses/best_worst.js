// Two columns of radio buttons. The answer is [start index, end index], once both are chosen and differ.

export default class BestWorst {
  #element;
  #columns;

  constructor(element, onAnswer) {
    this.#element = element;
    this.#columns = [...element.querySelectorAll(".choices")].map((column) => [...column.querySelectorAll("input")]);
    // A click moves an item from the other column. Arrow keys, whose detail is 0, only pass over it.
    element.addEventListener("click", ({ detail, defaultPrevented, target }) => {
      const columnIndex = this.#columns.findIndex((column) => column.includes(target));
      if (!detail || defaultPrevented || columnIndex < 0) return;
      this.#columns[1 - columnIndex][this.#columns[columnIndex].indexOf(target)].checked = false;
      this.#showConflict(false);
    });
    element.addEventListener("change", () => {
      const indices = this.#columns.map((column) => column.findIndex((input) => input.checked));
      const isConflict = indices[0] === indices[1];
      this.#showConflict(isConflict);
      onAnswer(isConflict || indices.includes(-1) ? undefined : indices);
    });
  }

  setValue(indices) {
    this.#columns.forEach((column, end) => column.forEach((input, index) => (input.checked = index === indices?.[end])));
    this.#showConflict(false);
  }

  focus(options) {
    this.#element.focus(options);
  }

  #showConflict(isConflict) {
    this.#element.querySelector(".control-error").textContent = isConflict ? this.#element.dataset.sameItem : "";
  }
}
