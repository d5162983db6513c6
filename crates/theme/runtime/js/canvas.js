// Runs inside the editor's frame, where the site's own scripts do not. It gives the canvas the page's ids and
// classes, and shows what those scripts would have shown.
(() => {
  /** @type {{html: Record<string, string>, body: Record<string, string>, isWhole: boolean, around: string[], button: string}} */
  const page = JSON.parse(document.currentScript?.dataset.page ?? "");

  /** @type {(element: HTMLElement, attributes: Record<string, string>) => void} */
  function addAttributes(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) {
      if (name === "class") {
        // These wait for a script to say that the page has loaded.
        const classes = value.split(/\s+/).filter((word) => word && !/(pre)?load(ing)?$|^no-js$/.test(word));
        if (!classes.every((word) => element.classList.contains(word))) element.classList.add(...classes);
      } else if (/^(id|dir|lang|style|hidden|reversed|start|data-[\w-]+)$/.test(name) && !element.hasAttribute(name)) {
        element.setAttribute(name, value);
      }
    }
  }

  /** The classes by which WordPress would restyle an element of the source. */
  const RESTYLING = ["wp-block-image", "wp-block-table", "wp-block-separator", "wp-block-post-featured-image"];
  const styled = new WeakSet();

  /**
   * Gives a core block, or the picture or table in it, the attributes that source.js lists.
   * @param {HTMLElement} block
   */
  function applySourceAttributes(block) {
    /** @type {[string, Record<string, string>]} */
    const [inner, { style = "", ...attributes }] = JSON.parse(block.dataset.trimsailAttributes ?? "");
    if (RESTYLING.some((name) => block.classList.contains(name))) block.classList.remove(...RESTYLING);
    const element = /** @type {HTMLElement | null} */ (inner ? block.querySelector(inner) : block);
    if (!element) return;
    addAttributes(element, attributes);
    for (const name of inner === "img" ? ["width", "height"] : []) {
      if (attributes[name] === undefined) element.removeAttribute(name);
      else element.setAttribute(name, attributes[name]);
    }
    // The editor sets this, and would undo a height from the site's CSS.
    if (element.style.height === "auto" && !element.style.width) element.style.removeProperty("height");
    if (!styled.has(element)) element.style.cssText = `${style};${element.style.cssText}`;
    styled.add(element);
  }

  /**
   * The site's selectors don't fit the Navigation block's elements, so they get the styles of a stand-in that does.
   * @param {HTMLElement} menu
   */
  function wearMenu(menu) {
    const links = /** @type {NodeListOf<HTMLElement>} */ (
      menu.querySelectorAll(":scope > * > .wp-block-navigation-item > .wp-block-navigation-item__content")
    );
    const fresh = [...links].filter((link) => !styled.has(link));
    if (!fresh.length) return;
    const [itemClass, linkClass] = JSON.parse(menu.dataset.trimsailItems ?? "");
    const link = Object.assign(document.createElement("a"), { className: linkClass, href: "#" });
    const item = Object.assign(document.createElement(menu.parentElement?.matches("ul, ol") ? "li" : "div"), { className: itemClass });
    item.append(link);
    const standIn = item.localName === "li" || itemClass ? item : link;
    menu.before(standIn);
    const style = getComputedStyle(link);
    const copied = ["color", "font", "letter-spacing", "text-transform", "padding", "margin", "box-shadow"].map((name) => `${name}:${style.getPropertyValue(name)}`);
    standIn.remove();
    for (const one of fresh) {
      one.style.cssText = copied.join(";");
      styled.add(one);
    }
  }

  /**
   * The editor positions every block and draws on its `::after`, which undoes the page's own layout.
   * @param {CSSStyleSheet} sheet
   */
  function disarm(sheet) {
    for (const rule of sheet.cssRules) {
      if (!(rule instanceof CSSStyleRule) || !rule.selectorText.includes("block-editor-block-list__")) continue;
      if (rule.selectorText.endsWith("::after")) rule.style.cssText = "";
      else if (/list__(layout|block)$/.test(rule.selectorText)) rule.style.removeProperty("position");
    }
  }

  /**
   * Why a block needs help to be edited, if it does.
   * @param {HTMLElement} block
   */
  function stateOf(block) {
    const { display, opacity, visibility, position } = getComputedStyle(block);
    const floats = position === "fixed" || position === "absolute";
    if (display === "none") return "closed";
    if (opacity === "0" || visibility === "hidden") {
      return floats || block.parentElement?.closest("[data-trimsail-state=closed]") ? "closed" : "waiting";
    }
    if (!floats) return "";
    if (block.matches(".is-root-container > :first-child") && !block.nextElementSibling?.matches("[data-block]")) return "alone";
    const words = block.textContent?.trim().length ?? 0;
    const fillsWindow = block.offsetWidth >= innerWidth * 0.9 && block.offsetHeight >= innerHeight * 0.9;
    if (position === "fixed" && fillsWindow && words < 30 && Number(getComputedStyle(block).zIndex) > 0) return "cover";
    if (position === "fixed" && block.offsetHeight >= innerHeight * 0.8 && words > 0 && hidesText(block)) return "panel";
    return words === 0 && !block.matches("img, :has(img)") ? "overlay" : "";
  }

  /** @param {HTMLElement} block */
  function hidesText(block) {
    const area = block.getBoundingClientRect();
    return [...document.querySelectorAll(".is-root-container .rich-text")].some((text) => {
      const { left, right, top, bottom } = text.getBoundingClientRect();
      return !block.contains(text) && left < area.right && right > area.left && top < area.bottom && bottom > area.top;
    });
  }

  /**
   * A post's text stands in elements that only its template has. The canvas takes its colours and its type from a
   * stand-in for those, and the innermost one's classes, by which the site styles what is inside.
   * @param {HTMLElement} root
   */
  function wearSurroundings(root) {
    const holder = Object.assign(document.createElement("template"), { innerHTML: page.around.join("") });
    const chain = [...holder.content.querySelectorAll("*")];
    const [outer, inner] = [chain[0], chain.at(-1)];
    if (!inner) return;
    const classes = [...inner.classList].filter((name) => /prose|content|body|post|entry|article/.test(name));
    if (!classes.every((name) => root.classList.contains(name))) root.classList.add(...classes);
    if (styled.has(root)) return;
    styled.add(root);
    document.body.append(outer);
    const { color, fontFamily, fontSize, lineHeight } = getComputedStyle(inner);
    const backgroundColor = chain.map((element) => getComputedStyle(element).backgroundColor).findLast((colour) => colour !== "rgba(0, 0, 0, 0)");
    Object.assign(root.style, { color, fontFamily, fontSize, lineHeight, backgroundColor });
    outer.remove();
  }

  const seen = new WeakSet();
  let isDue = false;

  function updateCanvas() {
    isDue = false;
    if (!document.body) return;
    addAttributes(document.documentElement, page.html);
    addAttributes(document.body, page.body);
    document.body.toggleAttribute("data-trimsail-column", !page.isWhole);
    const root = /** @type {HTMLElement | null} */ (document.querySelector(".is-root-container:not(.wp-site-blocks)"));
    if (root && !page.isWhole) wearSurroundings(root);
    for (const button of page.button ? document.querySelectorAll(".wp-block-button:not([class*=is-style-]) > .wp-element-button:not([class*=has-])") : []) {
      button.classList.remove("wp-element-button", "wp-block-button__link");
      button.classList.add(...page.button.split(" "));
    }
    /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-trimsail-attributes]")).forEach(applySourceAttributes);
    /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-trimsail-items]")).forEach(wearMenu);
    for (const block of document.querySelectorAll("[data-trimsail-id]")) {
      block.id = block.getAttribute("data-trimsail-id") ?? "";
    }
    const blocks = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".wp-block[data-block]"));
    for (const block of blocks) {
      if (seen.has(block)) continue;
      seen.add(block);
      const state = stateOf(block);
      if (state) block.dataset.trimsailState = state;
    }
  }

  addEventListener("load", () => {
    for (const sheet of document.styleSheets) {
      if (sheet.href?.startsWith(`${origin}/`) && /\/wp-(includes|admin)\//.test(sheet.href)) disarm(sheet);
    }
    const observer = new MutationObserver(() => {
      if (!isDue) requestAnimationFrame(updateCanvas);
      isDue = true;
    });
    observer.observe(document.documentElement, { childList: true, subtree: true, attributeFilter: ["class"] });
    updateCanvas();
  });

  // In a button the space bar means "press", even while its text is being edited.
  addEventListener("keydown", (event) => {
    const text = event.target;
    if (event.key !== " " || !(text instanceof HTMLElement) || !text.isContentEditable || !text.closest("button, summary")) return;
    event.preventDefault();
    document.execCommand("insertText", false, " ");
  });

  // These blocks have no box of their own to take the focus, and a part's or a menu's content is inert at first.
  addEventListener("click", ({ target, clientX: x, clientY: y }) => {
    const isHit = (/** @type {Element} */ inner) =>
      [...inner.getClientRects()].some(({ left, right, top, bottom }) => x >= left && x <= right && y >= top && y <= bottom);
    const closed = [...document.querySelectorAll("[data-trimsail-through].has-block-overlay")];
    const picture = target instanceof HTMLImageElement ? target.closest("[data-block]") : null;
    const block = closed.find((one) => [...one.querySelectorAll(".wp-block")].some(isHit)) ?? picture;
    if (!block?.matches("[data-trimsail-through]:not(.is-selected)")) return;
    const editor = Reflect.get(parent, "wp").data.dispatch("core/block-editor");
    editor.selectBlock(block.getAttribute("data-block"));
    editor.stopTyping();
  });

  // A click selects a block. It must not follow a link or send a form.
  addEventListener("submit", (event) => event.preventDefault(), true);
  addEventListener("click", (event) => {
    const control = event.target instanceof Element && event.target.closest("a, label, summary, input");
    if (control && control.closest("[data-block]")?.matches("[data-type^='trimsail/'], [data-trimsail-attributes], [data-type='core/group']")) event.preventDefault();
  });
})();
