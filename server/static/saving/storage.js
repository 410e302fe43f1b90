// A namespace in localStorage for one task.

export class TaskStorage {
  // Used where localStorage is blocked, as in a frame without third-party cookies, or is full.
  #fallback = new Map();
  #prefix;

  constructor(taskPath) {
    this.#prefix = `${taskPath} `;
  }

  get(key) {
    if (this.#fallback.has(key)) return this.#fallback.get(key);
    return tryStorage((storage) => JSON.parse(storage.getItem(this.#prefix + key))) ?? null;
  }

  set(key, value) {
    this.#fallback.set(key, value);
    tryStorage((storage) => {
      storage.setItem(this.#prefix + key, JSON.stringify(value));
      this.#fallback.delete(key);
    });
  }

  remove(key) {
    this.#fallback.delete(key);
    tryStorage((storage) => storage.removeItem(this.#prefix + key));
  }

  clear() {
    this.#fallback.clear();
    tryStorage((storage) => {
      for (const key of Object.keys(storage)) if (key.startsWith(this.#prefix)) storage.removeItem(key);
    });
  }
}

function tryStorage(operation) {
  try {
    return operation(localStorage);
  } catch {
    return undefined;
  }
}
