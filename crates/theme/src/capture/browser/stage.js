// One load of the page, in a frame that this program can resize and replace, and the wait until it is at rest.
import { Clock } from "./clock.js";
import { Effects, wrap } from "./effects.js";
import { keepRuleSources } from "./head.js";
import { keepRevealed } from "./scrolling.js";
import { snapshot } from "./tree.js";

const HEIGHT = 800;
/** In the page's own time: how long it gets, and the longest timer that runs. */
const LOADING = { span: 5000, patience: 1500 };
const PRELOADER = { span: 12_000, patience: 8000 };
const GESTURE = { span: 2000, patience: 1000 };
/** The page's time runs this far between two looks at the network. */
const STRIDE = 500;
/** In real time: for a load or a request that never ends, and for a script to compile once it has arrived. */
const REAL = { load: 30_000, network: 15_000, compile: 100 };
const MAX_ROUNDS = 30;
const MAX_REDIRECTS = 3;

export class Stage {
  /** @type {import("./tree.js").Restless} */
  restless = new WeakMap();
  /** @type {Set<(records: MutationRecord[]) => void>} */
  watchers = new Set();
  #mutations = 0;
  /** Whether the page has queued a task, as React does in order to render. */
  #hasWork = false;
  #frame;
  #scrollTo;

  /**
   * Use `Stage.load`. This runs before any of the page's scripts.
   * @param {HTMLIFrameElement} frame
   * @param {PageWindow} page
   */
  constructor(frame, page) {
    this.#frame = frame;
    this.#scrollTo = page.scrollTo.bind(page);
    this.page = page;
    this.document = page.document;
    this.clock = new Clock(page);
    this.effects = new Effects(page);
    keepRuleSources(page);
    keepRevealed(page, this.effects);
    wrap(page.MessagePort.prototype, "postMessage", (call) => {
      this.#hasWork = true;
      return call();
    });
    // Next takes a picture's placeholder away once this is done.
    wrap(page.HTMLImageElement.prototype, "decode", (_, __, image) =>
      image.complete
        ? page.Promise.resolve()
        : new page.Promise((done, fail) => (image.addEventListener("load", done), image.addEventListener("error", fail))),
    );
    const observer = new MutationObserver((records) => {
      this.#mutations++;
      for (const watcher of this.watchers) watcher(records);
    });
    observer.observe(page.document, { subtree: true, childList: true, attributes: true, characterData: true });
  }

  /**
   * Shows `address` in the place of any earlier stage, and lets it draw itself.
   * @type {(address: string, width: number, redirects?: number) => Promise<Stage>}
   */
  static async load(address, width, redirects = 0) {
    const frame = document.createElement("iframe");
    // Nobody looks, and what is hidden is not painted.
    frame.style.cssText = `width: ${width}px; height: ${HEIGHT}px; border: 0; visibility: hidden`;
    frame.src = address;
    /** @type {Stage | undefined} */
    let stage;
    Object.assign(frame, { prepare: (/** @type {PageWindow} */ page) => (stage = new Stage(frame, page)) });
    const loaded = new Promise((done) => frame.addEventListener("load", done));
    askNetwork("forget");
    document.body.replaceChildren(frame);
    await Promise.race([loaded, sleep(REAL.load)]);
    if (!stage || !stage.document.body) throw new Error(`${address} did not load`);

    await stage.settle(LOADING);
    if (stage.#awaitsPreloader()) {
      stage.clock.wake({ intervals: false });
      await stage.settle(PRELOADER, () => !stage || !stage.#awaitsPreloader());
      await stage.settle(LOADING);
    }
    const next = stage.effects.latest.url;
    const isRedirect = next?.origin === origin && next.href !== stage.page.location.href && redirects < MAX_REDIRECTS;
    return next && isRedirect ? Stage.load(next.href, width, redirects + 1) : stage;
  }

  snapshot() {
    return snapshot(this.document, this.restless);
  }

  /**
   * Does something to the page, and gives what came of it.
   * @param {() => void} gesture
   */
  async perform(gesture) {
    // Vue drops an event that is no younger than its listener.
    this.clock.now += 100;
    this.effects.latest = {};
    gesture();
    // Moving the focus scrolls.
    this.scroll(0);
    await this.rest();
    return { effect: this.effects.latest, tree: this.snapshot() };
  }

  /** @param {number} width */
  resize(width) {
    return this.perform(() => (this.#frame.style.width = `${width}px`));
  }

  /** @param {number} top */
  scroll(top) {
    this.#scrollTo({ top, left: 0, behavior: "instant" });
  }

  /** Waits until the page is at rest and keeps it so. What moves on regardless is noted, and ignored from then on. */
  async rest(time = GESTURE) {
    await this.settle(time);
    this.clock.park();
    for (const { type, target } of await this.watch(() => this.#advance(GESTURE.span, 0, 330))) {
      const element = type === "characterData" ? target.parentElement : /** @type {Element} */ (target);
      if (element && this.restless.get(element) !== "content") {
        this.restless.set(element, type === "attributes" ? "attributes" : "content");
      }
    }
  }

  /**
   * Gives the page its time, which stands still while it waits for the network.
   * @param {{span: number, patience: number}} time
   */
  async settle({ span, patience }, isDone = () => false) {
    const end = this.clock.now + span;
    await this.#drain();
    while (!isDone()) {
      const steps = await this.#advance(end - this.clock.now, patience);
      if (!steps) break;
      await this.#drain();
    }
  }

  /**
   * The changes to the page during `work`.
   * @param {() => Promise<unknown>} work
   */
  async watch(work) {
    /** @type {MutationRecord[][]} */
    const batches = [];
    const watcher = (/** @type {MutationRecord[]} */ records) => batches.push(records);
    this.watchers.add(watcher);
    await work();
    this.watchers.delete(watcher);
    return batches.flat();
  }

  /**
   * Runs timers and frames for one stride, or at a fixed `frameTime` for the whole `span`. Gives their number.
   * @type {(span: number, patience: number, frameTime?: number) => Promise<number>}
   */
  async #advance(span, patience, frameTime) {
    const { clock } = this;
    const [start, end] = [clock.now, clock.now + span];
    let [steps, lastChange] = [0, clock.now];
    // A loop that only paints a canvas gets few frames.
    const pace = () => frameTime ?? (clock.now - lastChange > 60 ? 250 : 20);
    for (let seen = this.#mutations; clock.step(end, pace(), patience); seen = this.#mutations) {
      steps++;
      // A real pause would let the browser lay out and paint every step.
      await undefined;
      if (this.#hasWork) await idle();
      this.#hasWork = false;
      if (seen !== this.#mutations) lastChange = clock.now;
      if (!frameTime && clock.now - start >= STRIDE) break;
    }
    return steps;
  }

  /** Waits for what happens in real time: requests, observers, and the browser's own animations. */
  async #drain() {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      await idle();
      const hasFinished = this.#finishAnimations();
      const seen = this.#mutations;
      await new Promise(requestAnimationFrame);
      await idle();
      const { requests, scripts } = await networkIdle();
      if (scripts) await sleep(REAL.compile);
      if (!requests && !hasFinished && seen === this.#mutations) return;
    }
  }

  #finishAnimations() {
    let hasFinished = false;
    for (const animation of this.document.getAnimations()) {
      if (animation.playState !== "running" || !animation.playbackRate || animation.timeline !== this.document.timeline) continue;
      const isEndless = animation.effect?.getComputedTiming().endTime === Infinity;
      if (isEndless) animation.pause();
      else animation.finish();
      hasFinished ||= !isEndless;
    }
    return hasFinished;
  }

  /** Whether the page is nearly empty, or lies under something that is. */
  #awaitsPreloader() {
    const { page, document } = this;
    const isCover = (/** @type {Element} */ element) =>
      page.getComputedStyle(element).position === "fixed" && element.clientHeight >= HEIGHT * 0.9;
    const layers = document.elementsFromPoint(page.innerWidth / 2, HEIGHT / 2);
    const cover = layers.find((layer) => isCover(layer) && layer.contains(layers[0]));
    const front = /** @type {HTMLElement} */ (cover ?? document.body);
    return !front.querySelector("a[href]") && (front.innerText ?? "").length < 200;
  }
}

/** @param {number} time */
const sleep = (time) => new Promise((done) => setTimeout(done, time));

/** Comes after every task that the page has queued, such as React's rendering. */
const idle = () => scheduler.postTask(() => {}, { priority: "background" });

/** @returns {Promise<Traffic>} What was asked for since the last call. */
async function networkIdle() {
  const timer = setTimeout(askNetwork, REAL.network, "forget");
  const traffic = await new Promise((done) => {
    globalThis.onNetworkIdle = done;
    askNetwork("wait");
  });
  clearTimeout(timer);
  return traffic;
}
