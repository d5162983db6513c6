// Runs inside the editor's frame, where the site's own scripts do not. It gives the canvas the page's ids and
// classes, and shows what those scripts would have shown.
(() => {
  /** @type {{html: Record<string, string>, body: Record<string, string>}} */
  const page = JSON.parse(document.currentScript?.dataset.page ?? "");

  /** @type {(element: HTMLElement, attributes: Record<string, string>) => void} */
  function wear(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) {
      if (name === "class") {
        // These wait for a script to say that the page has loaded.
        const classes = value.split(/\s+/).filter((word) => word && !/(pre)?load(ing)?$|^no-js$/.test(word));
        if (!classes.every((word) => element.classList.contains(word))) element.classList.add(...classes);
      } else if (/^(id|dir|lang|style|data-[\w-]+)$/.test(name) && !element.hasAttribute(name)) {
        element.setAttribute(name, value);
      }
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

  const seen = new WeakSet();
  let isDue = false;

  function dress() {
    isDue = false;
    if (!document.body) return;
    wear(document.documentElement, page.html);
    wear(document.body, page.body);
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
      if (!isDue) requestAnimationFrame(dress);
      isDue = true;
    });
    observer.observe(document.documentElement, { childList: true, subtree: true, attributeFilter: ["class"] });
    dress();
  });

  // A click selects a block. It must not follow a link or send a form.
  addEventListener("submit", (event) => event.preventDefault(), true);
  addEventListener("click", (event) => {
    const control = event.target instanceof Element && event.target.closest("a, label, summary, input");
    if (control && control.closest("[data-block]")?.matches("[data-type^='trimsail/']")) event.preventDefault();
  });
})();
