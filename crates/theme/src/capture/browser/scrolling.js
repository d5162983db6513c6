// What scrolling does to a page: it reveals content, and it changes what is pinned to the window.
import { compare, record } from "./difference.js";
import { wrap } from "./effects.js";
import { descendants } from "./tree.js";

/** @import {Effects} from "./effects.js" */
/** @import {Stage} from "./stage.js" */
/** @import {Tree} from "./tree.js" */

/** An endless feed ends here. */
const MAX_SCREENS = 40;
const GLANCE = { span: 200, patience: 200 };
const COUNTING_UP = { span: 4000, patience: 1500 };
/** Apps test whether the page is scrolled past a round number. */
const THRESHOLDS = [0, 10, 20, 50, 80, 100, 200, 300, 400, 500, 800];

/**
 * What has been in view stays so, and what a control adds later is in view at once.
 * @type {(page: PageWindow, effects: Effects) => void}
 */
export function keepRevealed(page, effects) {
  /** @type {WeakMap<IntersectionObserver, IntersectionObserverCallback>} */
  const callbacks = new WeakMap();
  page.IntersectionObserver = new Proxy(page.IntersectionObserver, {
    construct(real, [callback, options], kind) {
      const seen = new WeakSet();
      /** @type {IntersectionObserverCallback} */
      const filtered = (entries, observer) => {
        const news = entries.filter(({ target, isIntersecting }) => (isIntersecting ? seen.add(target) : !seen.has(target)));
        if (news.length) callback.call(observer, page.Array.from(news), observer);
      };
      const observer = Reflect.construct(real, [filtered, options], kind);
      callbacks.set(observer, filtered);
      return observer;
    },
  });
  wrap(page.IntersectionObserver.prototype, "observe", (call, [target], observer) => {
    if (!effects.isHolding) return call();
    const box = target.getBoundingClientRect();
    const boxes = { boundingClientRect: box, intersectionRect: box, rootBounds: box };
    const entry = { target, isIntersecting: true, intersectionRatio: 1, time: 0, ...boxes };
    return page.queueMicrotask(() => callbacks.get(observer)?.([entry], observer));
  });
}

/**
 * Scrolls to the end and back. Gives the elements that hid again on the way back, with the attributes that showed them.
 * @param {Stage} stage
 */
export async function revealAll(stage) {
  const { page, document } = stage;
  const opacity = (/** @type {Element} */ element) => Number(page.getComputedStyle(element).opacity);
  /** @type {Map<Element, Record<string, string>>} */
  const shown = new Map();
  const stride = page.innerHeight * 0.75;
  const end = () => Math.min(document.documentElement.scrollHeight - page.innerHeight + stride, MAX_SCREENS * page.innerHeight);
  for (let top = stride; top < end(); top += stride) {
    stage.scroll(top);
    for (const { type, target } of await stage.watch(() => stage.settle(GLANCE))) {
      const element = /** @type {Element} */ (target);
      if (type !== "attributes" || !element.isConnected || opacity(element) < 0.99) continue;
      shown.set(element, { class: element.getAttribute("class") ?? "", style: element.getAttribute("style") ?? "" });
    }
  }
  await stage.settle(COUNTING_UP);
  stage.scroll(0);
  await stage.rest(COUNTING_UP);
  stage.effects.isHolding = true;
  // Layers that take turns would lie on top of each other.
  const isInFlow = (/** @type {Element} */ element) =>
    page.getComputedStyle(element).position !== "absolute" && !isPinned(element);
  return new Map([...shown].filter(([element]) => opacity(element) < 0.5 && isInFlow(element)));
}

/** @type {(element: Element | null) => boolean} */
export function isPinned(element) {
  return element !== null && (/^(fixed|sticky)$/.test(getComputedStyle(element).position) || isPinned(element.parentElement));
}

/**
 * Records a header that turns solid and a button that appears, as states named `past-50`. Gives what they touch.
 * @type {(stage: Stage, top: Tree) => Promise<Tree[]>}
 */
export async function recordScrolling(stage, top) {
  const wasPinned = new Set([...descendants(top)].map((node) => node.live).filter(isPinned));
  /** @type {(before: Tree, depth: number) => Promise<{tree: Tree, edits: import("./difference.js").Edit[]}>} */
  async function scrollPast(before, depth) {
    stage.scroll(depth + 1);
    await stage.rest();
    const tree = stage.snapshot();
    const edits = compare(before, tree, () => false).filter(({ tree: { live } }) => wasPinned.has(live) || isPinned(live));
    // A progress bar or the mark on the current section's link changes all the way down, which no threshold can tell.
    const isStep = edits.some(
      (edit) =>
        edit.kind !== "change" ||
        (edit.change.class && !edit.tree.live.matches("nav a, nav button, nav li, nav :is(a, button) *")),
    );
    return { tree, edits: isStep ? edits : [] };
  }

  // A short page has the same header as a long one, and scrolls on a phone.
  const room = new stage.page.CSSStyleSheet();
  room.replaceSync("html { min-height: 300vh }");
  stage.document.adoptedStyleSheets.push(room);
  /** @type {Tree[]} */
  const touched = [];
  if ((await scrollPast(top, Math.max(...THRESHOLDS))).edits.length) {
    let before = top;
    for (const depth of THRESHOLDS) {
      const { tree, edits } = await scrollPast(before, depth);
      if (!edits.length) continue;
      record(edits, `past-${depth}`);
      touched.push(...edits.filter((edit) => edit.kind !== "remove").map((edit) => edit.tree));
      before = tree;
    }
  }
  return touched;
}
