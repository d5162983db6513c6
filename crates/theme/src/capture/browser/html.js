// Writes the model as a document that a parser reads back as it was.
import { rulesOf } from "./head.js";
import { descendants } from "./tree.js";

/** @import {Model} from "./tree.js" */

const PREFIX = "data-trimsail-";
/** Until `replay.js` runs, and in the editor, where it doesn't. */
const HIDING = `[${PREFIX}if],[${PREFIX}hidden]{display:none!important}`;
const HASH_ROUTE = /^#!?\//;
/** Scripts can put these inside a `<p>`. The parser would end the paragraph there. */
const BLOCKS =
  "div, p, ul, ol, dl, h1, h2, h3, h4, h5, h6, section, article, header, footer, nav, blockquote, figure, form, pre, hr, table";
const TAKES_NO_PANEL = /^(a|button|label|span|p|h[1-6]|svg)$/;
const GENERATED_ID = /:[rR][0-9a-zH]+:|«[rR][0-9a-zH]+»|_[rR]_[0-9a-zH]+_/g;
const MAX_CANVAS_BYTES = 1 << 20;

export class Writer {
  /** Has no window, so nothing loads or runs in it. */
  output = document.implementation.createHTMLDocument();
  /** @type {Set<string>} The paths within the site that the page links to. */
  links = new Set();
  /** Such as `#/`, if the page's links are hash routes. */
  hashPrefix = "";
  #base;
  #documentBase;

  /**
   * @param {string} base The path of the site's front page.
   * @param {string} documentBase What the page's relative URLs start from.
   */
  constructor(base, documentBase) {
    this.#base = base;
    this.#documentBase = documentBase;
  }

  /**
   * An address within the site as a path from its root, with a hash route as an ordinary one.
   * @param {string} address
   */
  localized(address) {
    const url = URL.parse(address, this.#documentBase);
    if (!url || url.origin !== origin || url.protocol === "blob:") return address.startsWith("blob:") ? "" : address;
    const prefix = HASH_ROUTE.exec(url.hash)?.[0];
    if (!prefix) return /^(#|$)/.test(address) ? address : url.pathname + url.search + url.hash;
    if (url.hash !== prefix) this.hashPrefix = prefix;
    return this.#base + url.hash.slice(prefix.length);
  }

  /** @type {(root: Model, head: Element[], extras: {doctype: string, script: string}) => string} */
  write(root, head, { doctype, script }) {
    const { output } = this;
    for (const model of [...descendants(root)]) if (model.owner) moveToOwner(model, model.owner);
    const html = /** @type {Element} */ (this.#build(root));
    const make = (/** @type {string} */ tag, /** @type {object} */ properties) =>
      Object.assign(output.createElement(tag), properties);
    const charset = output.createElement("meta");
    charset.setAttribute("charset", "utf-8");
    html.lastElementChild?.append(make("script", { src: script }));
    html.prepend(make("head", {}));
    html.firstElementChild?.append(charset, ...head, make("style", { textContent: HIDING }));

    for (const element of html.querySelectorAll("*")) this.#localize(element);
    repairNesting(html);
    for (const raw of html.querySelectorAll("style, script")) raw.textContent = raw.textContent?.replace(/<\//g, "<\\/") ?? "";
    // The port is another on every run.
    const text = withStableIds(html).toWellFormed().replaceAll(`${origin}/`, "/");
    return doctype + [origin, encodeURIComponent(origin), location.host].reduce((rest, name) => rest.replaceAll(name, ""), text);
  }

  /** @type {(model: Model) => Node} */
  #build({ first: { tag, text, live }, attributes, children, marks, changes }) {
    if (tag === "#text") return this.output.createTextNode(text);
    const element = /** @type {HTMLElement} */ (this.output.importNode(live, false));
    const wanted = { ...attributes };
    for (const [name, value] of Object.entries(marks)) wanted[PREFIX + name] = value;
    if (Object.keys(changes).length) wanted[`${PREFIX}changes`] = JSON.stringify(changes);
    // Tailwind's rule for `hidden` outranks the one by which the editor opens a panel.
    if ("hidden" in wanted && Object.values(changes).some((change) => "hidden" in change)) {
      delete wanted.hidden;
      wanted[`${PREFIX}hidden`] = "";
    }
    // The app moved between tabs with the arrow keys. Now Tab must reach them.
    if (wanted.tabindex === "-1" && (marks.opens || marks.closes || marks.toggles)) delete wanted.tabindex;
    if (wanted.style === "") delete wanted.style;
    for (const { name } of [...element.attributes]) element.removeAttribute(name);
    for (const [name, value] of Object.entries(wanted)) if (/^[a-z_:][\w:.-]*$/i.test(name)) element.setAttribute(name, value);
    if (tag === "canvas") paint(element, /** @type {HTMLCanvasElement} */ (live));
    if (live.shadowRoot) element.append(this.#shadowOf(live.shadowRoot));
    element.append(...children.map((child) => this.#build(child)));
    return element;
  }

  /** @param {ShadowRoot} root */
  #shadowOf(root) {
    const template = this.output.createElement("template");
    template.setAttribute("shadowrootmode", "open");
    const rules = root.adoptedStyleSheets.flatMap(rulesOf).join("\n");
    template.innerHTML = `<style>${rules.replace(/<\//g, "<\\/")}</style>${root.innerHTML}`;
    return template;
  }

  /** @param {Element} element */
  #localize(element) {
    for (const name of ["href", "src", "poster", `${PREFIX}href`]) {
      const address = element.getAttribute(name);
      if (address === null) continue;
      const path = this.localized(address);
      element.setAttribute(name, path);
      if (/^\/(?!\/)/.test(path) && (element.localName === "a" || name.startsWith(PREFIX))) this.links.add(path);
    }
  }
}

/**
 * A dialog that the app put at the end of the body is stored beside its control, and so is part of the same header or
 * card. `replay.js` moves it back.
 * @type {(popup: Model, control: Model) => void}
 */
function moveToOwner(popup, control) {
  let neighbour = control;
  for (let above = control.parent; above; above = above.parent) if (TAKES_NO_PANEL.test(above.first.tag)) neighbour = above;
  const [from, to] = [popup.parent?.children, neighbour.parent?.children];
  if (!from || !to) return;
  from.splice(from.indexOf(popup), 1);
  let place = to.indexOf(neighbour) + 1;
  while (to[place]?.owner === control && "portal" in to[place].marks) place++;
  to.splice(place, 0, popup);
  popup.parent = neighbour.parent;
  popup.marks.portal ??= "";
}

/**
 * The HTML, with React's generated ids numbered in document order. A header then has the same ones on every page.
 * @param {Element} html
 */
function withStableIds(html) {
  const ids = [...html.querySelectorAll("[id]")].flatMap(({ id }) => id.match(GENERATED_ID) ?? []);
  const numbers = new Map([...new Set(ids)].map((id, index) => [id, `r${index}`]));
  // Others name what was not there when the snapshot was taken.
  for (const element of html.querySelectorAll("[aria-controls]")) {
    const target = element.getAttribute("aria-controls")?.match(GENERATED_ID)?.[0];
    if (target && !numbers.has(target)) element.removeAttribute("aria-controls");
  }
  return html.outerHTML.replace(GENERATED_ID, (id) => numbers.get(id) ?? id);
}

/** @type {(copy: HTMLElement, canvas: HTMLCanvasElement) => void} */
function paint(copy, canvas) {
  try {
    const picture = canvas.toDataURL("image/webp", 0.9);
    if (picture.length < MAX_CANVAS_BYTES) copy.style.cssText += `;background-image:url("${picture}");background-size:100% 100%`;
  } catch {
    // It holds a picture from another site, and may not be read.
  }
}

/**
 * Renames the elements that a script may nest and HTML may not.
 * @param {Element} html
 */
function repairNesting(html) {
  /** @type {(selector: string, tag: string, role: string) => void} */
  const rename = (selector, tag, role) => {
    for (const old of html.querySelectorAll(selector)) {
      const element = html.ownerDocument.createElement(tag);
      for (const { name, value } of old.attributes) element.setAttribute(name === "href" ? `${PREFIX}href` : name, value);
      element.setAttribute("role", old.getAttribute("role") ?? role);
      element.append(...old.childNodes);
      old.replaceWith(element);
    }
  };
  rename(`p:has(${BLOCKS})`, "div", "paragraph");
  rename("a a", "span", "link");
  rename("button button", "span", "button");
}
