// Sends a form to WordPress without leaving the page. Without this script the browser posts it.
//
// A form is any element that is marked as one, and its values include those of buttons that stand for a field.
(() => {
  const FORMS = "[data-trimsail-form^=entries]";
  const TRAP = "trimsail-homepage";
  /** Half of the 64 KiB that the Fetch standard lets outlive a page, which leaves room for the fields' headers. */
  const MAX_KEEPALIVE_BYTES = 32_768;

  /** @typedef {HTMLInputElement & HTMLSelectElement} Field */

  /** @type {(form: Element) => Field[]} */
  const fieldsOf = (form) =>
    /** @type {Field[]} */ ([...(form instanceof HTMLFormElement ? Reflect.get(HTMLFormElement.prototype, "elements", form) : form.querySelectorAll("*"))]).filter(
      (field) => field.matches("input, select, textarea") && !field.matches(":disabled, [type=submit], [type=button], [type=reset]"),
    );

  /** @type {(form: HTMLElement, message: string) => void} */
  function tell(form, message) {
    const status = form.querySelector("[data-trimsail-status]") ?? form.appendChild(document.createElement("p"));
    status.setAttribute("data-trimsail-status", "");
    status.setAttribute("role", "status");
    status.setAttribute("style", "grid-column: 1 / -1; flex-basis: 100%; margin: 1em 0 0; padding: .75em 1em; color: #1e1e1e; background: #f0f0f0");
    status.textContent = message;
  }

  /** @param {HTMLElement} widget */
  function isOn(widget) {
    const said = widget.ariaChecked ?? widget.ariaPressed;
    if (said !== null) return said === "true";
    const knob = widget.textContent?.trim() ? null : widget.firstElementChild?.getBoundingClientRect();
    const { left, right, width } = widget.getBoundingClientRect();
    // A switch that says nothing of itself is on when its knob is at the far end.
    if (knob && knob.width < width * 0.7) return knob.left + knob.right > left + right !== (widget.matches(":dir(rtl)"));
    return widget.dataset.trimsailChoice === "on";
  }

  /**
   * What a button that stands for a field sends, if anything. A picker has a real field by now.
   * @param {HTMLElement} widget
   */
  function valueOf(widget) {
    const words = widget.textContent?.trim() || (widget.role === "radio" && widget.getAttribute("value"));
    if (words) return isOn(widget) ? words : undefined;
    return isOn(widget) ? "Yes" : "No";
  }

  /** @type {(form: HTMLElement) => HTMLElement[]} */
  const widgetsOf = (form) => [.../** @type {NodeListOf<HTMLElement>} */ (form.querySelectorAll("[data-trimsail-name]:not([data-trimsail-picks])"))];

  /** @type {(form: HTMLElement) => [string, string | File][]} */
  function valuesOf(form) {
    /** @type {[string, string | File][]} */
    const values = [];
    const [fields, widgets] = [fieldsOf(form), widgetsOf(form)];
    for (const element of new Set([...form.querySelectorAll("*"), ...fields])) {
      const field = /** @type {Field} */ (element);
      const value = widgets.includes(field) ? valueOf(field) : undefined;
      if (value) values.push([field.dataset.trimsailName ?? "", value]);
      if (!fields.includes(field) || !field.name || field.name.startsWith("trimsail-")) continue;
      const isLeftOut = field.matches("[type=checkbox], [type=radio]") ? !field.checked : !field.value && !field.checkVisibility();
      const chosen = field.files ?? (field.selectedOptions ? [...field.selectedOptions].map((option) => option.value) : [field.value]);
      for (const one of isLeftOut ? [] : chosen) values.push([field.name, one]);
    }
    return values;
  }

  /**
   * Points at what is missing, if anything is. A field that is not shown cannot be filled in, so it does not count.
   * @param {HTMLElement} form
   */
  function isComplete(form) {
    const wrong = fieldsOf(form).find((field) => field.checkVisibility() && !field.validity.valid);
    if (wrong) return wrong.reportValidity();
    const unticked = widgetsOf(form).find((widget) => widget.ariaRequired === "true" && valueOf(widget) === "No");
    if (unticked) tell(form, "Please tick the box that is required.");
    unticked?.focus();
    return !unticked;
  }

  /** @param {string} name */
  const hiddenField = (name) => /** @type {Field | null} */ (document.querySelector(`[name=${name}]`));

  /**
   * `form.action` would be a field, if one has that name.
   * @param {HTMLElement} form
   */
  const urlOf = (form) => form.getAttribute("action") ?? "";

  let token = hiddenField("trimsail-token")?.value ?? "";

  /**
   * The page may come from a cache, with a token that has expired.
   * @param {HTMLElement} form
   */
  async function renewToken(form) {
    const answer = await fetch(urlOf(form), { cache: "no-store" });
    token = (await answer.json()).token;
  }

  /**
   * Whether the browser goes on sending this message after the page has been left.
   * @param {HTMLElement} form
   */
  const outlivesPage = (form) => new Blob(valuesOf(form).flat()).size < MAX_KEEPALIVE_BYTES;

  /** @param {HTMLElement} form */
  function bodyOf(form) {
    const values = valuesOf(form);
    const body = new FormData();
    for (const [name, value] of values) {
      // PHP keeps only the last of several values with one name.
      const isRepeated = values.filter(([other]) => other === name).length > 1 && !name.endsWith("]");
      body.append(isRepeated ? `${name}[]` : name, value);
    }
    // The trap joins its form by id, and a section or another form may have the same one.
    body.set(TRAP, hiddenField(TRAP)?.value ?? "");
    const shown = fieldsOf(form).filter((field) => field.required && field.checkVisibility());
    body.set("trimsail-shown", JSON.stringify(shown.map((field) => field.name)));
    return body;
  }

  /**
   * Shows WordPress's answer, and tells whether it stored the message.
   * @param {HTMLElement} form
   */
  async function send(form) {
    const request = { method: "POST", body: bodyOf(form), keepalive: outlivesPage(form), headers: { accept: "application/json" } };
    const post = () => {
      request.body.set("trimsail-token", token);
      return fetch(urlOf(form), request);
    };
    let answer = await post();
    if (answer.status === 403) {
      await renewToken(form);
      answer = await post();
    }
    tell(form, (await answer.json()).message);
    return answer.ok;
  }

  /** @param {HTMLElement} form */
  function clear(form) {
    if (form instanceof HTMLFormElement) return HTMLFormElement.prototype.reset.call(form);
    for (const field of fieldsOf(form)) {
      if (field.matches("textarea, input:read-write")) field.value = "";
    }
  }

  /** True while the site's script is given an event whose message has been sent already. */
  let isRepeating = false;

  /** @param {Event} event */
  function repeat(event) {
    isRepeating = true;
    event.target?.dispatchEvent(Reflect.construct(event.constructor, [event.type, event]));
    isRepeating = false;
  }

  /**
   * The site's script may leave the page at once. If that would cut the message off, the script gets its turn afterwards.
   * @type {(form: HTMLElement, event: Event, holdsScript: boolean) => Promise<void>}
   */
  async function submit(form, event, holdsScript) {
    event.preventDefault();
    // The site's own script would post to a program that is no longer there.
    if (holdsScript || form.dataset.trimsailForm === "entries-only") event.stopImmediatePropagation();
    if (form.ariaBusy === "true" || !isComplete(form)) return;
    form.ariaBusy = "true";
    try {
      if (!(await send(form))) return;
      if (holdsScript) repeat(event);
      clear(form);
    } catch {
      tell(form, "The message could not be sent. Please try again.");
    } finally {
      form.ariaBusy = "false";
    }
  }

  /** @type {(target: EventTarget | null) => HTMLElement | null} */
  const formAround = (target) => (target instanceof Element ? target.closest(FORMS) : null);

  /** @type {(event: Event, form: HTMLElement) => boolean} */
  function asksToSend(event, form) {
    const target = /** @type {Element} */ (event.target);
    if (event.type === "click") return target.closest("[data-trimsail-submit]") !== null;
    if (!(event instanceof KeyboardEvent)) return true;
    return event.key === "Enter" && !event.isComposing && target.matches("input") && form.localName !== "form";
  }

  /**
   * Its own handlers run before the form's `submit` event, and may leave the page too.
   * @param {Event} event
   */
  function isClickOnSubmitButton({ type, target }) {
    const button = /** @type {HTMLButtonElement | null} */ (/** @type {Element} */ (target).closest("button, input"));
    return type === "click" && Boolean(button?.form) && /^(submit|image)$/.test(button?.type ?? "");
  }

  /** @param {Event} event */
  function onEvent(event) {
    const form = formAround(event.target);
    if (!form || event.defaultPrevented) return;
    // A calculator's own script gets the first turn. Any other form is read before a script can empty it.
    const goesLast = form.dataset.trimsailForm === "entries-unless-handled";
    if (goesLast !== (event.eventPhase === Event.BUBBLING_PHASE)) return;
    const isAsked = asksToSend(event, form);
    if (!isAsked && !isClickOnSubmitButton(event)) return;
    const holdsScript = !goesLast && !isRepeating && !outlivesPage(form);
    if (isAsked || holdsScript) submit(form, event, holdsScript);
  }

  // The site's script may leave the page before there is time for a second try, so the first has to succeed.
  for (const form of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(FORMS))) {
    form.addEventListener("input", () => renewToken(form).catch(() => {}), { once: true });
  }

  for (const type of ["submit", "click", "keydown"]) {
    for (const capture of [true, false]) addEventListener(type, onEvent, capture);
  }
  // From here on this script checks the fields.
  for (const form of document.querySelectorAll(FORMS)) form.setAttribute("novalidate", "");

  // Templates often keep the button disabled until their script has checked the form. A click on it says what is missing.
  addEventListener("input", ({ target }) => {
    const form = formAround(target);
    if (!form) return;
    for (const button of form.querySelectorAll("[type=submit], button:not([type]), [data-trimsail-submit]")) {
      button.removeAttribute("disabled");
      button.classList.remove("disabled");
    }
  });
})();
