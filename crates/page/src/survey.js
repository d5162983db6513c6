// Measures a page for `trimsail site`. It runs after `measure.js`, and `rewrite/survey.rs` calls it for each screen.
/* global comeToRest, elementsIn, startsOnScreen, usesOn, viewOf */

const MARK = "data-trimsail-at";
const LOADING_MS = 10_000;
const TEXT_NODES = 400;

let laidOutAtRatio = devicePixelRatio;

/**
 * Every rule of the stylesheets that may be read, nested and imported ones included.
 * @param {Iterable<CSSStyleSheet | CSSRule>} owners
 * @returns {Generator<CSSRule>}
 */
function* rulesIn(owners) {
  for (const owner of owners) {
    if (owner instanceof CSSRule) yield owner;
    try {
      if (owner instanceof CSSImportRule && owner.styleSheet) yield* rulesIn([owner.styleSheet]);
      if ("cssRules" in owner) yield* rulesIn(owner.cssRules);
    } catch {
      // It is from another origin.
    }
  }
}

/** The widest viewport below each change of a media query, the most used first. */
function breakpoints() {
  /** @type {Map<number, number>} */
  const counts = new Map();
  const queries = [...document.querySelectorAll("link[media]")].map((link) => link.getAttribute("media") ?? "");
  for (const rule of rulesIn(document.styleSheets)) if (rule instanceof CSSMediaRule) queries.push(rule.conditionText);
  for (const [, prefix, relation, number, unit] of queries.join().matchAll(/(min-|max-)?width\s*(:|[<>]=?)\s*([\d.]+)(px|r?em)/g)) {
    const pixels = Number(number) * (unit === "px" ? 1 : 16);
    const startsThere = prefix === "min-" || relation === ">=" || relation === "<";
    const below = startsThere ? Math.ceil(pixels) - 1 : Math.floor(pixels);
    counts.set(below, (counts.get(below) ?? 0) + 1);
  }
  return [...counts].sort((a, b) => b[1] - a[1]).map(([width]) => width);
}

/** Whether the stylesheets that did load know most of the page's classes, and so are what lays it out. */
function isStyled() {
  const selectors = [...rulesIn(document.styleSheets)].map((rule) => (rule instanceof CSSStyleRule ? rule.selectorText : ""));
  const known = new Set(selectors.join().match(/(?<=\.)(?:\\.|[\w-])+/g));
  const used = [...new Set([...elementsIn(document)].flatMap((element) => [...element.classList]))];
  // One rule is the survey's own.
  return selectors.length > 1 && used.filter((name) => known.has(CSS.escape(name))).length * 3 >= used.length * 2;
}

/** What lays the page out. Measurements are shared only between pages that agree in this. */
function styling() {
  const sheets = [...document.styleSheets].map(({ href, ownerNode }) => href ?? ownerNode?.textContent);
  return [document.compatMode, ...sheets, ...[...document.scripts].map(({ src }) => src)].join().replaceAll(location.origin, "");
}

/**
 * What selectors and layout can tell about an element's place, apart from the text around it.
 * @param {Element | null} element
 * @returns {string}
 */
function lineageOf(element) {
  if (!element) return "";
  const { localName, className, id, parentElement } = element;
  const own = ["style", "width", "height"].map((name) => element.getAttribute(name)?.replace(/url\([^)]*\)/g, ""));
  const sharesSpace = parentElement && /flex|grid|table/.test(getComputedStyle(parentElement).display);
  const place = sharesSpace ? `${[...parentElement.children].indexOf(element)}/${parentElement.childElementCount}` : "";
  return `${lineageOf(parentElement)}>${[localName, className, id, place, ...own]}`;
}

/** @param {DOMRect} box */
function areaOnScreen({ left, top, right, bottom }) {
  return Math.max(0, Math.min(right, innerWidth) - Math.max(left, 0)) * Math.max(0, Math.min(bottom, innerHeight) - Math.max(top, 0));
}

/**
 * The root is left out, since it is made transparent to spare the browser the painting.
 * @param {Element | null} element
 * @returns {boolean}
 */
function isFadedOut(element) {
  return !!element?.parentElement && (getComputedStyle(element).opacity === "0" || isFadedOut(element.parentElement));
}

/** The area of the largest run of text on the first screen. */
function largestText() {
  const [walker, range] = [document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT), new Range()];
  let largest = 0;
  for (let seen = 0; seen < TEXT_NODES && walker.nextNode(); ) {
    if (!walker.currentNode.nodeValue?.trim()) continue;
    seen++;
    range.selectNode(walker.currentNode);
    largest = Math.max(largest, areaOnScreen(range.getBoundingClientRect()));
  }
  return largest;
}

/** Loads the lazy images too, so that each has the box that a visitor who scrolls sees. */
async function loadImages() {
  for (const img of document.images) if (img.loading === "lazy") img.loading = "eager";
  const end = performance.now() + LOADING_MS;
  await document.fonts.ready;
  while ([...document.images].some((img) => !img.complete) && performance.now() < end) {
    await new Promise((resolve) => setTimeout(resolve, 4));
  }
}

/** Chromium keeps lines of text as they were rounded for the last pixel ratio, until something else changes them. */
function layOutAfresh() {
  const root = document.documentElement;
  const own = root.style.cssText;
  root.style.setProperty("display", "none", "important");
  root.getBoundingClientRect();
  root.style.cssText = own;
  if (!own) root.removeAttribute("style");
  laidOutAtRatio = devicePixelRatio;
}

/** @param {Use} use */
function describe(use) {
  const { element, pseudo, kind, src } = use;
  const box = element.getBoundingClientRect();
  const around = element.parentElement?.getBoundingClientRect() ?? box;
  const mark = kind === "img" ? element.getAttribute(MARK) : null;
  const isPainted = element.checkVisibility({ visibilityProperty: true }) && !isFadedOut(element);
  // A background on these covers the whole canvas, whatever their own boxes.
  const isCanvas = !pseudo && (element === document.body || element === document.documentElement);
  const area = isCanvas ? innerWidth * innerHeight : areaOnScreen(box);
  return {
    kind,
    src: src.replace(location.origin, ""),
    tag: mark === null ? null : Number(mark),
    lineage: lineageOf(element) + pseudo,
    view: { ...viewOf(use), inViewport: startsOnScreen(element) },
    area: isPainted ? area : 0,
    zoom: element instanceof HTMLImageElement && element.offsetWidth ? box.width / element.offsetWidth : 1,
    natural: element instanceof HTMLImageElement ? [element.naturalWidth, element.naturalHeight] : [0, 0],
    frames: [[box.width, box.height], [around.width, around.height], [box.x + scrollX, box.y + scrollY]],
  };
}

/**
 * Describes up to `limit` uses on a screen of this `width`.
 * @param {number} width
 * @param {number} limit
 */
async function describeScreen(width, limit) {
  if (devicePixelRatio !== laidOutAtRatio) layOutAfresh();
  await comeToRest();
  await loadImages();
  for (const endless of document.getAnimations()) if (endless.playState === "running") endless.cancel();
  const all = [...elementsIn(document)].flatMap((element) => [...usesOn(element)]);
  return {
    // A phone lays out a page without a viewport tag at another width than its own.
    viewport: matchMedia(`(max-width: ${width}px)`).matches ? width : document.documentElement.clientWidth,
    pixelRatio: devicePixelRatio,
    area: innerWidth * innerHeight,
    height: document.documentElement.getBoundingClientRect().height,
    textArea: largestText(),
    uses: all.filter(({ src }) => !src.startsWith("data:")).slice(0, limit).map(describe),
  };
}

Object.assign(globalThis, { trimsail: { describeScreen, breakpoints, isStyled, styling } });
