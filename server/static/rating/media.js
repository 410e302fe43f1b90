// Images and clips. Each is "idle", "loading", "loaded" or "failed", and reports changes to its trial.

const BYTES_PER_PIXEL = 4;
const SEEK_TOLERANCE_SECONDS = 0.05;

let playingClip = null;

export const pauseClips = () => playingClip?.element.pause();

export function createMedium(element, onChange) {
  return new (element.matches("img") ? Picture : Clip)(element, onChange);
}

class Medium {
  state = "idle";
  byteCount = 0; // kept after a release, so that the preloader knows what fits
  #controller;
  #failureCount = 0;

  constructor(element, onChange) {
    this.element = element;
    this.url = element.dataset.src;
    this.onChange = onChange;
    this.container = element.closest(".medium");
    this.container.querySelector(".media-failed button").addEventListener("click", () => this.load());
  }

  async load() {
    this.release();
    const { signal } = (this.#controller = new AbortController());
    this.setState("loading");
    // A new URL, since the browser may have cached the failure.
    const url = this.#failureCount ? `${this.url}?attempt=${this.#failureCount}` : this.url;
    const state = await this.fetchContent(url, signal).then(() => "loaded", () => "failed");
    if (!signal.aborted) this.setState(state);
  }

  release() {
    this.#controller?.abort();
    this.element.removeAttribute("src");
    this.container.dataset.state = this.state = "idle";
  }

  setState(state) {
    if (state === "failed") this.#failureCount++;
    this.container.dataset.state = this.state = state;
    this.onChange(this);
  }

  // Called when the trial is visible or next.
  prepare() {}
}

class Picture extends Medium {
  async fetchContent(url) {
    const image = this.element;
    await new Promise((resolve, reject) => Object.assign(image, { onload: resolve, onerror: reject, src: url }));
    await image.decode().catch(() => {}); // it can fail for a large image that the browser still displays
    this.byteCount = image.naturalWidth * image.naturalHeight * BYTES_PER_PIXEL;
  }
}

// A clip is downloaded whole, so that it never stalls. It has no native controls, which could seek.
class Clip extends Medium {
  isClip = true;
  hasPlayed = false;
  #blob = null;
  #playedSeconds = 0;

  constructor(element, onChange) {
    super(element, onChange);
    this.button = this.container.querySelector(".play");
    this.button.addEventListener("click", () => (element.paused ? this.play() : element.pause()));
    const handlers = {
      play: () => this.#stopOtherClip(),
      pause: () => {},
      error: () => element.src && this.setState("failed"),
      timeupdate: () => element.seeking || (this.#playedSeconds = Math.max(this.#playedSeconds, element.currentTime)),
      // Media keys and context menus can still seek.
      seeking: () => element.currentTime > this.#playedSeconds + SEEK_TOLERANCE_SECONDS && (element.currentTime = this.#playedSeconds),
      ended: () => element.ended && this.#recordEnd(),
    };
    for (const [type, handler] of Object.entries(handlers)) {
      element.addEventListener(type, () => {
        handler();
        this.#render();
      });
    }
  }

  async fetchContent(url, signal) {
    const response = await fetch(url, { signal });
    if (!response.ok) throw new Error(`${url} returned status ${response.status}.`);
    this.#blob = await response.blob();
    this.byteCount = this.#blob.size;
  }

  // Browsers limit the number of media elements that have a source.
  prepare() {
    if (this.state === "loaded" && !this.element.src) this.element.src = URL.createObjectURL(this.#blob);
  }

  release() {
    const objectUrl = this.element.src;
    super.release();
    this.#blob = null;
    if (!objectUrl) return;
    this.element.load();
    URL.revokeObjectURL(objectUrl);
    this.#render();
  }

  play() {
    if (this.state !== "loaded") return;
    this.prepare();
    this.element.play().catch(() => {}); // if autoplay is blocked, the button remains
  }

  #stopOtherClip() {
    if (playingClip !== this) pauseClips();
    playingClip = this;
  }

  #recordEnd() {
    this.hasPlayed = true;
    this.onChange(this, { hasEnded: true });
  }

  #render() {
    const { currentTime, duration, paused, ended } = this.element;
    const label = this.button.dataset[ended ? "replay" : paused ? "play" : "pause"];
    if (this.button.textContent !== label) this.button.textContent = label;
    this.container.querySelector("progress").value = currentTime / duration || 0;
  }
}
