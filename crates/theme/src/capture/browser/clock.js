// Takes time and chance away from the page. Its timers run only when they are told to, so a five-second animation
// costs no five seconds, and every capture of a page sees the same thing.

const DAY = 86_400_000;
/** An interval this long turns a carousel or a countdown, and is never part of drawing the page. */
const SLOW_INTERVAL = 1000;
/** A wait this long after a run of short ones is a typewriter resting on a whole word. */
const PAUSE = { delay: 800, afterTicks: 5 };

/** @typedef {{run: () => void, due: number, delay: number, repeats: boolean, isParked: boolean}} Timer */

export class Clock {
  /** Milliseconds since the page began to load. */
  now = 0;
  /** @type {Map<number, Timer>} */
  #timers = new Map();
  /** @type {Map<number, FrameRequestCallback>} */
  #frames = new Map();
  #lastId = 0;
  #lastFrame = 0;
  #ticks = 0;

  /** @param {PageWindow} page */
  constructor(page) {
    /** @type {(repeats: boolean) => (handler: Function | string, delay?: number, ...values: unknown[]) => number} */
    const setTimer =
      (repeats) =>
      (handler, delay, ...values) => {
        const run = () => (typeof handler === "function" ? handler.apply(page, values) : page.eval(handler));
        return this.#add(run, Math.max(Number(delay) || 0, repeats ? 4 : 1), repeats);
      };
    const clear = (/** @type {number} */ id) => void this.#timers.delete(id);
    const idleness = { didTimeout: false, timeRemaining: () => 50 };
    Object.assign(page, {
      setTimeout: setTimer(false),
      setInterval: setTimer(true),
      requestIdleCallback: (/** @type {IdleRequestCallback} */ run) => this.#add(() => run(idleness), 1, false),
      clearTimeout: clear,
      clearInterval: clear,
      cancelIdleCallback: clear,
      requestAnimationFrame: (/** @type {FrameRequestCallback} */ run) => {
        this.#frames.set(++this.#lastId, run);
        return this.#lastId;
      },
      cancelAnimationFrame: (/** @type {number} */ id) => void this.#frames.delete(id),
    });
    page.performance.now = () => this.now;
    Object.defineProperty(page.Event.prototype, "timeStamp", { get: () => this.now });
    this.#replaceDate(page);
    seedChance(page);
  }

  /**
   * Runs the next timer or frame that is due by `end`, and tells whether there was one.
   * @param {number} end
   * @param {number} frameTime The time between frames.
   * @param {number} patience Timers with a longer delay don't run.
   */
  step(end, frameTime, patience) {
    const frameDue = this.#frames.size ? Math.max(this.#lastFrame + frameTime, this.now) : Infinity;
    /** @type {[number, Timer] | undefined} */
    let first;
    for (const [id, timer] of this.#timers) {
      if (!timer.isParked && timer.delay <= patience && timer.due < (first?.[1].due ?? frameDue)) first = [id, timer];
    }
    const due = first?.[1].due ?? frameDue;
    if (due > end) return false;
    this.now = Math.max(this.now, due);
    if (first) this.#fire(...first);
    else this.#drawFrame();
    return true;
  }

  /** Stops every timer that is set, so that none changes the page behind a later click. */
  park() {
    for (const timer of this.#timers.values()) timer.isParked = true;
    this.#ticks = 0;
  }

  /** @param {{intervals: boolean}} which Whether slow intervals run too. */
  wake({ intervals }) {
    for (const timer of this.#timers.values()) timer.isParked = !intervals && isSlowInterval(timer);
    this.#ticks = -Infinity;
  }

  /** @type {(run: () => void, delay: number, repeats: boolean) => number} */
  #add(run, delay, repeats) {
    const isParked = isSlowInterval({ delay, repeats }) || (delay >= PAUSE.delay && this.#ticks >= PAUSE.afterTicks);
    this.#timers.set(++this.#lastId, { run, due: this.now + delay, delay, repeats, isParked });
    return this.#lastId;
  }

  /** @type {(id: number, timer: Timer) => void} */
  #fire(id, timer) {
    if (timer.repeats) timer.due = this.now + timer.delay;
    else this.#timers.delete(id);
    if (timer.delay >= 20) this.#ticks++;
    attempt(timer.run);
  }

  #drawFrame() {
    this.#lastFrame = this.now;
    for (const [id, run] of [...this.#frames]) {
      if (this.#frames.delete(id)) attempt(() => run(this.now));
    }
  }

  /**
   * It is noon today: a footer shows the right year, and the time of day makes no difference.
   * @param {PageWindow} page
   */
  #replaceDate(page) {
    const start = Math.floor(Date.now() / DAY) * DAY + DAY / 2;
    const now = () => start + this.now;
    page.Date.now = now;
    page.Date = new Proxy(page.Date, {
      construct: (real, values, kind) => Reflect.construct(real, values.length ? values : [now()], kind),
      apply: (real) => new real(now()).toString(),
    });
  }
}

/** @param {{delay: number, repeats: boolean}} timer */
const isSlowInterval = ({ delay, repeats }) => repeats && delay >= SLOW_INTERVAL;

/** @param {() => void} run */
function attempt(run) {
  try {
    run();
  } catch {
    // A browser, too, goes on after a callback that throws.
  }
}

/** @param {PageWindow} page */
function seedChance(page) {
  // Park and Miller's generator.
  let seed = 20_240_229;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const digit = () => Math.floor(random() * 16).toString(16);
  page.Math.random = random;
  Object.assign(page.crypto, {
    randomUUID: () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, digit),
    getRandomValues(/** @type {ArrayBufferView} */ values) {
      const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
      bytes.set(bytes.map(() => random() * 256));
      return values;
    },
  });
}
