// Runs beside a page's own scripts and reports how its images are drawn. `measure.rs` calls these functions in order.

/**
 * @typedef {object} View
 * @property {number} [renderedWidth]
 * @property {number} [renderedHeight]
 * @property {string} [objectFit]
 *
 * @typedef {object} Use One file on one element.
 * @property {Element} element
 * @property {string} pseudo
 * @property {"img" | "background" | "other"} kind
 * @property {string} src
 * @property {number} layer Which of an element's backgrounds it is.
 *
 * @typedef {PerformanceEntry & { element: Element | null, url: string, size: number, loadTime: number }} Paint
 */

const SCROLL_STEPS = 60;
const PRESENTATION_MS = 5000;
const EXPERIMENT_MS = 2000;
const STEADYING_STYLES = ["", "height:auto", "width:auto", "width:auto;height:auto"];

const dot = Object.assign(document.createElement("trimsail-dot"), { textContent: "." });
let scrollStart = 0;
/** @type {Use[]} */
let uses = [];

/** @returns {Promise<void>} */
function nextPaint() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => requestAnimationFrame(() => resolve()));
    setTimeout(resolve, 250);
  });
}

/**
 * A busy machine paints long after the page has come to rest, and scrolling before that would change what is painted.
 * So this paints a dot of its own, and waits until the browser reports it as being on screen.
 */
async function firstScreenPainted() {
  dot.setAttribute("elementtiming", "trimsail");
  dot.style.cssText = "position:fixed;top:0;left:0;font:8px serif;color:gray;visibility:visible";
  await new Promise((resolve) => {
    new PerformanceObserver((list) => {
      if (/** @type {Paint[]} */ (list.getEntries()).some(({ element }) => element === dot)) resolve(null);
    }).observe({ type: "element" });
    document.documentElement.append(dot);
    setTimeout(resolve, PRESENTATION_MS);
  });
  await nextPaint();
  dot.hidden = true;
}

/** Reports of paints can come late and out of order, so this is asked last, with the page back at its top. */
function findLargestPaint() {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type: "largest-contentful-paint", buffered: true });
  const paints = /** @type {Paint[]} */ (observer.takeRecords()).filter(({ element, startTime, loadTime }) => {
    const isUnprompted = startTime < scrollStart || (loadTime < scrollStart && element && isOnScreen(element));
    return isUnprompted && element !== dot;
  });
  return paints.sort((a, b) => a.size - b.size).at(-1);
}

/** Scrolls to the end so that lazy images load. */
async function scrollThrough() {
  await firstScreenPainted();
  scrollStart = performance.now();
  const height = () => document.documentElement.scrollHeight;
  for (let step = 0, top = 0; step < SCROLL_STEPS && top + innerHeight < height(); step++) {
    top += Math.max(innerHeight, height() / SCROLL_STEPS);
    scrollTo({ top, behavior: "instant" });
    await nextPaint();
  }
}

async function comeToRest() {
  await nextPaint();
  for (const animation of document.getAnimations()) {
    if (Number.isFinite(animation.effect?.getComputedTiming().endTime) && animation.playbackRate) animation.finish();
  }
}

/**
 * @param {ParentNode} root
 * @returns {Generator<Element>}
 */
function* elementsIn(root) {
  for (const element of root.querySelectorAll("*")) {
    yield element;
    if (element.shadowRoot) yield* elementsIn(element.shadowRoot);
  }
}

/**
 * Splits a computed value at the commas that are outside strings and brackets.
 * @param {string} value
 */
function layersOf(value) {
  const layers = [""];
  let depth = 0;
  for (const [token] of value.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[^"(),]+|./g)) {
    depth += Number(token === "(") - Number(token === ")");
    if (token === "," && depth === 0) layers.push("");
    else layers[layers.length - 1] += token;
  }
  return layers.map((layer) => layer.trim());
}

/**
 * @param {Element} element
 * @returns {Generator<Use>}
 */
function* usesOn(element) {
  const own = { element, pseudo: "", layer: 0 };
  if (element instanceof HTMLImageElement) yield { ...own, kind: "img", src: element.currentSrc };
  if (element instanceof HTMLVideoElement && element.poster) yield { ...own, kind: "other", src: element.poster };
  if (element instanceof SVGImageElement) yield { ...own, kind: "other", src: element.href.baseVal };
  for (const pseudo of ["", "::before", "::after"]) {
    const { backgroundImage } = getComputedStyle(element, pseudo);
    if (!backgroundImage.includes("url(")) continue;
    for (const [layer, image] of layersOf(backgroundImage).entries()) {
      for (const [, quoted = ""] of image.matchAll(/url\("([^"\\]*(?:\\.[^"\\]*)*)"\)/g)) {
        yield { element, pseudo, layer, kind: "background", src: quoted.replace(/\\(.)/g, "$1") };
      }
    }
  }
}

/**
 * @param {Use} use
 * @returns {View}
 */
function viewOf({ element, pseudo, kind, layer }) {
  if (!element.checkVisibility()) return {};
  const style = getComputedStyle(element, pseudo);
  if (element instanceof HTMLImageElement && kind === "img") {
    // Pixel art is meant to be drawn large.
    const objectFit = /pixelated|crisp-edges/.test(style.imageRendering) ? "none" : style.objectFit;
    return { renderedWidth: element.width, renderedHeight: element.height, objectFit };
  }
  const { width, height } = element.getBoundingClientRect();
  let box = pseudo ? [parseFloat(style.width), parseFloat(style.height)] : [width, height];
  if (kind === "other") return { renderedWidth: box[0], renderedHeight: box[1], objectFit: "cover" };

  /** @param {string} value */
  const ofLayer = (value) => layersOf(value).at(layer % layersOf(value).length) ?? "";
  /** @param {number[]} area */
  const atLeast = (area) => area.map((side, axis) => Math.max(side, box[axis] || 0));
  // Some browsers ignore `fixed`, and the body's background may or may not be the whole page's. The larger area counts.
  if (ofLayer(style.backgroundAttachment) === "fixed") box = atLeast([innerWidth, innerHeight]);
  else if (element === document.body || element === document.documentElement) {
    box = atLeast([document.documentElement.scrollWidth, document.documentElement.offsetHeight]);
  }
  const size = ofLayer(style.backgroundSize);
  if (size === "cover" || size === "contain") return { renderedWidth: box[0], renderedHeight: box[1], objectFit: size };
  // One tile, or a whole sprite sheet, is drawn at this size whatever the box.
  const [renderedWidth, renderedHeight] = size.split(" ").map((side, axis) => {
    return side.endsWith("%") ? (parseFloat(side) / 100) * (box[axis] ?? NaN) : parseFloat(side);
  });
  const isSized = !size.includes("(") && (renderedWidth || renderedHeight);
  return isSized ? { renderedWidth, renderedHeight, objectFit: "fill" } : { objectFit: "none" };
}

/** @param {Element} element */
function isOnScreen(element) {
  const { top, bottom, left, right } = element.getBoundingClientRect();
  return element.checkVisibility() && bottom >= 0 && top < innerHeight && right >= 0 && left < innerWidth;
}

/**
 * Whether it starts on screen. There is no answer for what scrolling the page never reveals, such as the later slides
 * of a carousel: if those were lazy, they would load only once the visitor was already looking at them.
 * @param {Element} element
 */
function startsOnScreen(element) {
  if (isOnScreen(element) || !element.checkVisibility()) return isOnScreen(element);
  const box = element.getBoundingClientRect();
  const page = new DOMRect(0, 0, document.documentElement.clientWidth, document.documentElement.scrollHeight);
  /** @param {DOMRect} frame */
  const meets = (frame) => box.right > frame.left && box.left < frame.right && box.bottom > frame.top && box.top < frame.bottom;
  for (let around = element.parentElement; around && around !== document.body; around = around.parentElement) {
    if (getComputedStyle(around).overflow !== "visible" && !meets(around.getBoundingClientRect())) return undefined;
  }
  return meets(page) ? false : undefined;
}

/** @param {HTMLImageElement} img */
function isSizedByCss(img) {
  const style = img.computedStyleMap();
  const given = ["width", "height", "aspect-ratio"].filter((name) => String(style.get(name)) !== "auto");
  return given.length >= 2 || ["absolute", "fixed"].includes(String(style.get("position")));
}

/**
 * Tries `width` and `height` attributes on the element, and returns the styles under which its box holds.
 * @param {HTMLImageElement} img
 */
function steadyStyles(img) {
  if (!img.checkVisibility()) return STEADYING_STYLES;
  const before = img.getBoundingClientRect();
  const saved = { width: img.getAttribute("width"), height: img.getAttribute("height") };
  const ownStyle = img.style.cssText;
  Object.assign(img, { width: img.naturalWidth, height: img.naturalHeight });
  const steady = STEADYING_STYLES.filter((style) => {
    img.style.cssText = `${ownStyle};${style}`;
    const { width, height } = img.getBoundingClientRect();
    return Math.abs(width - before.width) < 1 && Math.abs(height - before.height) < 1;
  });
  img.style.cssText = ownStyle;
  for (const [name, value] of Object.entries(saved)) {
    if (value === null) img.removeAttribute(name);
    else img.setAttribute(name, value);
  }
  if (!ownStyle && img.hasAttribute("style")) img.removeAttribute("style");
  return steady;
}

/**
 * @param {Element} element
 * @returns {string}
 */
function selectorOf(element) {
  const { id, localName, parentElement, parentNode } = element;
  if (id) return `${localName}#${CSS.escape(id)}`;
  if (element === document.body) return "body";
  const twins = [...(parentNode?.children ?? [])].filter((sibling) => sibling.localName === localName);
  const step = twins.length > 1 ? `${localName}:nth-of-type(${twins.indexOf(element) + 1})` : localName;
  if (parentNode instanceof ShadowRoot) return `${selectorOf(parentNode.host)} >>> ${step}`;
  return parentElement ? `${selectorOf(parentElement)} > ${step}` : step;
}

/** @param {Element} element */
function attributesOf(element) {
  return [...element.attributes].map(({ name, value }) => [name, value.toWellFormed()]);
}

/**
 * Scrolls back to the top and describes up to `limit` uses.
 * @param {number} limit
 */
async function survey(limit) {
  scrollTo({ top: 0, behavior: "instant" });
  await comeToRest();
  const largestPaint = findLargestPaint();
  const all = [...elementsIn(document)].flatMap((element) => [...usesOn(element)]);
  uses = all.slice(0, limit);
  const experimentsEnd = performance.now() + EXPERIMENT_MS;
  const images = uses.map((use) => {
    const { element, pseudo, kind, src } = use;
    const isLcp = element === largestPaint?.element && src !== "" && src === largestPaint.url;
    const view = { ...viewOf(use), inViewport: startsOnScreen(element), isLcp };
    const found = { kind, src, selector: selectorOf(element) + pseudo, view };
    if (kind !== "img" || !(element instanceof HTMLImageElement)) return found;
    const sources = element.parentElement?.localName === "picture" ? element.parentElement.querySelectorAll("source") : [];
    const mayExperiment = element.naturalWidth > 0 && !element.srcset && performance.now() < experimentsEnd;
    return {
      ...found,
      attributes: attributesOf(element),
      sources: [...sources].map(attributesOf),
      naturalWidth: element.naturalWidth,
      sizedByCss: element.checkVisibility() ? isSizedByCss(element) : null,
      steadyStyles: mayExperiment ? steadyStyles(element) : [],
    };
  });
  const painted = largestPaint?.element;
  return { base: document.baseURI, lcp: painted ? selectorOf(painted) : null, images, leftOut: all.length - uses.length };
}

/** How each surveyed use is drawn now, after the viewport has changed. */
async function redrawn() {
  await comeToRest();
  return uses.map(viewOf);
}

Object.assign(globalThis, { trimsail: { scrollThrough, survey, redrawn } });
