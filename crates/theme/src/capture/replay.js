// Makes the menus, tabs and dialogs of a captured page work without the framework that drew them.
//
// The page holds everything that was seen in any of its states, and `data-trimsail-*` attributes say what belongs to
// which. No text and no position in the document is kept here, so the owner may reword, move and copy any of it.
//
//   On content   if, unless     The states in which it is there, or is not
//                changes        By state, its other attributes
//                hidden         Stands in for `hidden`
//                portal         It belongs at the end of the body. A number is its offset from its control
//   On controls  toggles, opens, closes, hovers
//                               The states that it switches. Several are gone through in turn
//                advances, retreats
//                               The slides of a carousel with an end, after the first
//                dismiss        What else closes them: `link`, `escape`, `outside`
//                remembers      They last from page to page
//                href, target, back
//                               It leads somewhere
//                picks, options It stands for a `list` of these options, or for a `date`
//                choice         It stands for a value, and says here whether it is `on`
//
// States that share what comes before a dot exclude each other. `below-768` and `past-50` follow the window's width and
// how far it is scrolled.
(() => {
  /** @typedef {Record<string, string | null | Record<string, string>>} Change */

  const PREFIX = "data-trimsail-";
  const SWITCHES = ["toggles", "opens", "closes", "advances", "retreats"];
  const CONTROLS = [...SWITCHES, "href", "back"];
  const HOVER_DELAY = 200;

  /** @type {(...names: string[]) => string} */
  const marked = (...names) => names.map((name) => `[${PREFIX}${name}]`).join();
  /** @type {(selector: string, scope?: ParentNode) => HTMLElement[]} */
  const all = (selector, scope = document) => [.../** @type {NodeListOf<HTMLElement>} */ (scope.querySelectorAll(selector))];
  /** @type {(element: Element, ...names: string[]) => string[]} */
  const listed = (element, ...names) => names.flatMap((name) => element.getAttribute(PREFIX + name)?.match(/\S+/g) ?? []);
  /** @type {(element: Element) => Record<string, Change>} */
  const changesOf = (element) => JSON.parse(element.getAttribute(`${PREFIX}changes`) ?? "{}");
  /** @param {Element} control */
  const statesOf = (control) => listed(control, "toggles", "opens", "hovers");

  /** A question or a card that the owner has copied gets a state of its own. */
  function separateCopies() {
    const controls = all(marked("toggles", "opens", "hovers"));
    const parts = all(marked("if", "unless", "changes"));
    controls.forEach((control, index) => {
      const [state] = statesOf(control);
      const twins = controls.filter((other) => statesOf(other)[0] === state);
      if (twins.length < 2) return;
      const scopes = twins.map((twin) => {
        let scope = twin;
        while (scope.parentElement && !twins.some((other) => other !== twin && scope.parentElement?.contains(other)))
          scope = scope.parentElement;
        return scope;
      });
      // Otherwise they are two controls of one thing.
      const own = parts.filter((part) => listed(part, "if", "unless").includes(state) || state in changesOf(part));
      const isShared = own.some((part) => !scopes.some((scope) => scope.contains(part)));
      if (isShared || !scopes.every((scope) => own.some((part) => scope.contains(part)))) return;
      const scope = scopes[twins.indexOf(control)];
      for (const attribute of [scope, ...all("*", scope)].flatMap((element) => [...element.attributes])) {
        if (attribute.name.startsWith(PREFIX))
          attribute.value = attribute.value.replace(/[^\s"]+/g, (word) => (word === state ? `${state}.${index}` : word));
      }
    });
  }

  separateCopies();
  for (const element of all(marked("hidden"))) {
    element.removeAttribute(`${PREFIX}hidden`);
    element.hidden = true;
  }
  const controls = all(marked(...CONTROLS, "hovers"));
  const changing = all(marked("changes")).map((element) => ({
    element,
    changes: changesOf(element),
    undo: /** @type {Change[]} */ ([]),
  }));
  // What is absent leaves the document, as it did in the app: `:last-child` would count it if it were only hidden.
  const passing = all(marked("if", "unless")).map((element) => {
    const part = { element, place: document.createComment(""), needs: listed(element, "if"), bars: listed(element, "unless") };
    element.removeAttribute(`${PREFIX}if`);
    if (element.hasAttribute(`${PREFIX}portal`)) document.body.append(element);
    return part;
  });
  const ambient = [
    ...changing.flatMap(({ changes }) => Object.keys(changes)),
    ...passing.flatMap(({ needs, bars }) => [...needs, ...bars]),
  ].filter((state, index, states) => /^(below|past)-\d+$/.test(state) && states.indexOf(state) === index);

  /** @type {Map<string, HTMLElement | undefined>} The states that are on, oldest first, and what switched each on. */
  const active = new Map();

  /** @type {(element: HTMLElement, change: Change) => Change} Gives the change that undoes it. */
  function apply(element, change) {
    /** @type {Change} */
    const undo = {};
    for (const [name, value] of Object.entries(change)) {
      if (name === "class") {
        const flips = String(value)
          .split(" ")
          .filter((word) => element.classList.contains(word.slice(1)) !== (word[0] === "+"));
        undo.class = flips.map((word) => (element.classList.toggle(word.slice(1)) ? "-" : "+") + word.slice(1)).join(" ");
      } else if (name === "style") {
        const properties = Object.entries(value ?? {});
        undo.style = Object.fromEntries(properties.map(([property]) => [property, element.style.getPropertyValue(property)]));
        for (const [property, setting] of properties) element.style.setProperty(property, setting.replace(/\s*!important/, ""));
      } else if (/^(data-|aria-)[\w-]+$|^(hidden|open|inert|checked|disabled|type|title|alt|d|fill|stroke)$/.test(name)) {
        // Anyone who can edit the page can write a change, so none may set a handler or an address.
        undo[name] = element.getAttribute(name);
        if (value === null) element.removeAttribute(name);
        else element.setAttribute(name, String(value));
      }
    }
    return undo;
  }

  function render() {
    for (const part of changing) {
      for (const undo of part.undo.reverse()) apply(part.element, undo);
      part.undo = [...active.keys()]
        .filter((state) => Object.hasOwn(part.changes, state))
        .map((state) => apply(part.element, part.changes[state]));
    }
    for (const choice of all(marked("choice"))) {
      // The one that was chosen at first has no state, and closes those of the others.
      const [own, others] = [statesOf(choice), listed(choice, "closes")].map((states) => states.some((state) => active.has(state)));
      choice.setAttribute(`${PREFIX}choice`, (statesOf(choice).length ? own : !others) ? "on" : "");
    }
    for (const { element, place, needs, bars } of passing) {
      const isPresent = needs.every((state) => active.has(state)) && !bars.some((state) => active.has(state));
      if (isPresent && place.parentNode) place.replaceWith(element);
      if (!isPresent && !place.parentNode) element.replaceWith(place);
      if (isPresent) placeBelow(element, active.get(needs[0]));
    }
  }

  /**
   * A drop-down list keeps its distance from its control's left edge.
   * @type {(popup: HTMLElement, control?: HTMLElement) => void}
   */
  function placeBelow(popup, control) {
    const [offset] = listed(popup, "portal");
    if (!offset || !control) return;
    const { left, bottom } = control.getBoundingClientRect();
    const x = Math.max(0, Math.min(left + Number(offset), innerWidth - popup.offsetWidth));
    Object.assign(popup.style, {
      position: "absolute",
      transform: "none",
      left: `${x + scrollX}px`,
      top: `${bottom + scrollY + 4}px`,
    });
  }

  /** @param {string} state */
  const partsOf = (state) => [
    ...passing.filter(({ needs }) => needs.includes(state)).map(({ element }) => element),
    ...changing
      .filter(({ element, changes }) => state in changes && !element.matches("html, body"))
      .map(({ element }) => element),
  ];

  /** @type {(state: string, control: HTMLElement) => void} */
  function open(state, control) {
    for (const rival of active.keys()) if (rival.split(".")[0] === state.split(".")[0]) close(rival);
    active.set(state, control);
  }

  /** @param {string} state */
  function close(state) {
    if (!active.delete(state)) return;
    const panels = passing.filter(({ needs }) => needs.includes(state));
    for (const [inner, control] of active) {
      if (!control || !panels.some(({ element }) => element.contains(control))) continue;
      // A choice of colours outlasts the menu in which it was made.
      const lasts = listed(control, "closes").includes(state) || control.hasAttribute(`${PREFIX}remembers`);
      if (!lasts) close(inner);
    }
  }

  /**
   * Makes a change to the states, shows it, and keeps the keyboard's focus on something that is there.
   * @param {() => void} change
   */
  function update(change) {
    const before = new Map(active);
    change();
    render();
    const opened = [...active.keys()].filter((state) => !before.has(state)).flatMap(partsOf);
    const closed = [...before].filter(([state]) => !active.has(state)).map(([, control]) => control);
    const dialog = opened.find((part) => part.matches("[role=dialog], [role=menu]"));
    const isFocusLost = document.activeElement === document.body;
    const heir = isFocusLost ? [...closed, ...opened].find((element) => element?.isConnected) : undefined;
    (dialog ? (all("button, input", dialog)[0] ?? dialog) : heir)?.focus({ preventScroll: true });
  }

  /** @param {HTMLElement} control */
  function operate(control) {
    const slides = listed(control, "advances", "retreats");
    if (slides.length) {
      const place = slides.findIndex((state) => active.has(state)) + (listed(control, "advances").length ? 1 : -1);
      if (place === -1) close(slides[0]);
      else if (slides[place]) open(slides[place], control);
      return;
    }
    const closing = listed(control, "closes").filter((state) => active.has(state));
    const [toggles, opens] = [listed(control, "toggles"), listed(control, "opens")];
    closing.forEach(close);
    // Toggles end in none of their states, and the others go round.
    const cycle = opens.length ? opens : closing.length ? [] : [...toggles, ""];
    const turn = cycle.findIndex((state) => active.has(state));
    const next = cycle[(turn + 1) % cycle.length];
    if (next) open(next, control);
    else if (turn >= 0) close(cycle[turn]);
  }

  /** @param {HTMLElement} control */
  function follow(control) {
    if (control.hasAttribute(`${PREFIX}back`)) return history.back();
    const url = new URL(control.getAttribute(`${PREFIX}href`) ?? "", location.href);
    const isAnchor = control.getAttribute(`${PREFIX}href`)?.startsWith("#");
    const target = isAnchor && document.getElementById(decodeURIComponent(url.hash.slice(1)));
    if (target) target.scrollIntoView({ behavior: "smooth" });
    else if (isAnchor) scrollTo({ top: 0, behavior: "smooth" });
    else if (/^(https?|mailto|tel|sms):$/.test(url.protocol))
      window.open(url, listed(control, "target")[0] ?? "_self", "noopener");
  }

  /** @type {(test: (state: string, control: HTMLElement) => boolean) => void} */
  function closeWhere(test) {
    const states = [...active].filter(([state, control]) => control && test(state, control));
    if (states.length) update(() => states.forEach(([state]) => close(state)));
  }

  /** @type {(state: string, target: Element) => boolean} */
  const isInPanel = (state, target) => partsOf(state).some((part) => part.contains(target) && part.textContent?.trim());

  document.addEventListener("click", (event) => {
    const target = /** @type {Element} */ (event.target);
    let control = /** @type {HTMLElement | null} */ (target.closest(`a[href], ${marked(...CONTROLS)}`));
    // The backdrop of a dialog closes it, and what lies on the backdrop doesn't.
    if (control?.matches(`${marked("closes")}:not(a, button, [role])`) && control !== target && control.textContent?.trim())
      control = null;
    const isSwitch = control?.matches(marked(...SWITCHES));
    closeWhere((state, opener) => {
      if (opener.contains(target) || (control && listed(control, "toggles", "closes").includes(state))) return false;
      if (!isInPanel(state, target)) return listed(opener, "dismiss").includes("outside");
      // A menu closes behind a link to a place on this page.
      return Boolean(control) && !isSwitch && (opener.matches(marked("hovers")) || listed(opener, "dismiss").includes("link"));
    });
    if (!control?.matches(marked(...CONTROLS))) return;
    const chosen = control;
    if (!chosen.matches("input")) event.preventDefault();
    if (isSwitch) update(() => operate(chosen));
    else follow(chosen);
    if (chosen.hasAttribute(`${PREFIX}remembers`) || listed(chosen, "closes").length) remember();
  });

  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.key === "Escape")
      closeWhere((_, opener) => opener.matches(marked("hovers")) || listed(opener, "dismiss").includes("escape"));
    if (event.key === "Enter" && controls.includes(target) && !target.matches("a[href], button, input")) target.click();
  });

  for (const control of controls) {
    if (
      !control.matches("a[href], button, input, [tabindex]") &&
      control.textContent?.trim() &&
      !control.matches(marked("closes"))
    )
      control.tabIndex = 0;
    for (const state of listed(control, "hovers")) {
      let timer = 0;
      const enter = () => {
        clearTimeout(timer);
        if (!active.has(state)) update(() => open(state, control));
      };
      const leave = () => (timer = setTimeout(() => closeWhere((other) => other === state), HOVER_DELAY));
      for (const part of [control, ...partsOf(state).filter((part) => !control.contains(part) && !part.contains(control))]) {
        part.addEventListener("mouseenter", enter);
        part.addEventListener("mouseleave", leave);
      }
      control.addEventListener("click", enter);
    }
  }

  /** @param {HTMLElement} picker */
  function listFor(picker) {
    const own = picker.nextElementSibling instanceof HTMLSelectElement ? picker.nextElementSibling : undefined;
    const list = own ?? document.createElement("select");
    /** @type {string[]} */
    const texts = JSON.parse(picker.getAttribute(`${PREFIX}options`) ?? "null") ?? [...list.options].map(({ text }) => text);
    list.replaceChildren(...texts.filter(Boolean).map((text) => new Option(text, text, text === picker.textContent?.trim())));
    if (!list.querySelector("[selected]")) list.prepend(Object.assign(new Option("", "", true), { hidden: true }));
    list.value = list.querySelector("[selected]")?.getAttribute("value") ?? "";
    return list;
  }

  // The browser's own list or calendar lies unseen over the control that the app drew.
  for (const picker of all(marked("picks"))) {
    const isDate = picker.getAttribute(`${PREFIX}picks`) === "date";
    const field = isDate ? Object.assign(document.createElement("input"), { type: "date" }) : listFor(picker);
    const words = document.createTreeWalker(picker, NodeFilter.SHOW_TEXT, (text) => (text.nodeValue?.trim() ? 1 : 3)).nextNode();
    const prompt = words?.nodeValue ?? "";
    field.name = picker.getAttribute(`${PREFIX}name`) ?? field.name;
    field.required ||= picker.ariaRequired === "true";
    field.ariaLabel = field.name.replaceAll("_", " ");
    field.removeAttribute("aria-hidden");
    [field.tabIndex, picker.tabIndex] = [0, -1];
    // As a hidden child it is passed over by the rules that space a form's rows.
    if (!field.isConnected) picker.after(Object.assign(field, { hidden: true }));
    const cover = () => {
      const { offsetLeft, offsetTop, offsetWidth, offsetHeight } = picker;
      field.style.cssText = `display:block!important;position:absolute;opacity:0;margin:0;cursor:pointer;left:${offsetLeft}px;top:${offsetTop}px;width:${offsetWidth}px;height:${offsetHeight}px`;
    };
    const observer = new ResizeObserver(cover);
    for (const box of [document.body, picker]) observer.observe(box);
    if (isDate) field.addEventListener("click", () => field.showPicker());
    field.addEventListener("change", () => {
      picker.removeAttribute("data-placeholder");
      const day = isDate && field.value && new Date(`${field.value}T12:00`).toLocaleDateString(undefined, { dateStyle: "long" });
      if (words) words.nodeValue = day || field.value || prompt;
    });
    field.form?.addEventListener("reset", () => words && (words.nodeValue = prompt));
  }

  /** A dismissed notice and a choice of colours last from page to page. */
  const remembered = controls.filter((control) => control.hasAttribute(`${PREFIX}remembers`));

  /** @param {(storage: Storage) => void} use */
  function withStorage(use) {
    try {
      use(localStorage);
    } catch {
      // The visitor's browser keeps nothing.
    }
  }

  function remember() {
    withStorage((storage) => {
      for (const state of remembered.flatMap(statesOf)) {
        if (active.has(state)) storage.setItem(`trimsail:${state}`, "on");
        else storage.removeItem(`trimsail:${state}`);
      }
    });
  }

  function followWindow() {
    const holds = (/** @type {string} */ state) =>
      state.startsWith("below") ? innerWidth < Number(state.slice(6)) : scrollY > Number(state.slice(5));
    const stale = ambient.filter((state) => holds(state) !== active.has(state));
    for (const state of stale) if (!active.delete(state)) active.set(state, undefined);
    if (stale.length) render();
  }

  withStorage((storage) => {
    for (const control of remembered) {
      for (const state of statesOf(control)) if (storage.getItem(`trimsail:${state}`)) open(state, control);
    }
  });
  render();
  followWindow();
  for (const type of ["scroll", "resize"]) addEventListener(type, followWindow, { passive: true });
})();
