// The captured page's head: what the document has, without its scripts, and with the styles that only scripts knew of.
import { wrap } from "./effects.js";

const STYLES = "style, link[rel~=stylesheet]";
const HINTS = /preload|prefetch|expect/;

/** @type {WeakMap<CSSRule, string>} */
const ruleSources = new WeakMap();

/**
 * CSS-in-JS writes rules straight into a sheet. Read back from there, a shorthand with a variable can come out empty.
 * @param {PageWindow} page
 */
export function keepRuleSources(page) {
  wrap(page.CSSStyleSheet.prototype, "insertRule", (call, [source], sheet) => {
    const index = /** @type {number} */ (call());
    ruleSources.set(sheet.cssRules[index], source);
    return index;
  });
}

/** @param {CSSStyleSheet} sheet */
export const rulesOf = (sheet) => [...sheet.cssRules].map((rule) => ruleSources.get(rule) ?? rule.cssText);

/** @param {Element} style */
function writtenRules(style) {
  const sheet = style.localName === "style" ? /** @type {HTMLStyleElement} */ (style).sheet : null;
  return sheet && [...sheet.cssRules].some((rule) => ruleSources.has(rule)) ? rulesOf(sheet) : undefined;
}

/** @param {Element} style A `<style>` element. */
export const sheetText = (style) => writtenRules(style)?.join("\n") ?? style.textContent ?? "";

/**
 * Tailwind's CDN build goes on writing styles for the classes that the owner adds.
 * @param {HTMLScriptElement} script
 */
const isTailwind = ({ src, text }) =>
  src ? src.includes("tailwind") && !src.startsWith(origin) : text.length < 20_000 && /^\s*tailwind\.config\s*=/.test(text);

export class Head {
  /** @type {Element[]} */
  elements = [];
  /** @type {Set<string>} The hosts of the outside scripts that are left out. */
  scriptHosts = new Set();
  /** @type {Set<string>} The rules and sheets that `elements` holds. */
  #held = new Set();
  #output;

  /**
   * @param {Document} page
   * @param {Document} output Where copies are made. Nothing loads there.
   */
  constructor(page, output) {
    this.#output = output;
    this.elements.push(Object.assign(output.createElement("title"), { textContent: page.title }));
    for (const element of page.querySelectorAll("head style, meta, link, script")) {
      if (element.localName === "script") this.#addScript(/** @type {HTMLScriptElement} */ (element));
      else if (element.matches(STYLES)) this.#addSheet(element);
      else if (!element.matches("[charset], [http-equiv=content-type i]") && !HINTS.test(element.getAttribute("rel") ?? "")) {
        this.elements.push(this.#copy(element));
      }
    }
    this.gather(page, new Set());
  }

  /**
   * The page's sheets as they are now, for `gather` to tell the new ones by.
   * @param {Document} page
   */
  static sheets(page) {
    return new Set([...page.head.querySelectorAll(STYLES)].map((sheet) => sheet.outerHTML));
  }

  /**
   * Adds the styles that came with a state. The sheets of `before` may belong to a route that a button led to.
   * @type {(page: Document, before: Set<string>) => void}
   */
  gather(page, before) {
    for (const sheet of page.head.querySelectorAll(STYLES)) {
      if (writtenRules(sheet) || !before.has(sheet.outerHTML)) this.#addSheet(sheet);
    }
    this.#addRules(page.adoptedStyleSheets.flatMap(rulesOf));
  }

  /** @param {Element} sheet */
  #addSheet(sheet) {
    const rules = writtenRules(sheet);
    if (rules) return this.#addRules(rules);
    if (this.#held.has(sheet.outerHTML) || (sheet.localName === "style" && !sheet.textContent?.trim())) return;
    this.#held.add(sheet.outerHTML);
    this.elements.push(this.#copy(sheet));
  }

  /** @param {string[]} rules */
  #addRules(rules) {
    const fresh = rules.filter((rule) => !this.#held.has(rule));
    for (const rule of fresh) this.#held.add(rule);
    if (fresh.length) this.elements.push(Object.assign(this.#output.createElement("style"), { textContent: fresh.join("\n") }));
  }

  /** @param {HTMLScriptElement} script */
  #addScript(script) {
    const url = URL.parse(script.src);
    if (script.type === "application/ld+json" || isTailwind(script)) this.elements.push(this.#copy(script));
    else if (url?.host && url.origin !== origin) this.scriptHosts.add(url.host);
  }

  /** @param {Element} element */
  #copy(element) {
    return this.#output.importNode(element, true);
  }
}
