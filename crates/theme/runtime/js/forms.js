// Sends a form to WordPress without leaving the page. Without this script the browser posts it.
(() => {
  const FORMS = "form[data-trimsail-form^=entries]";
  const TRAP = "trimsail-homepage";

  /** @type {(form: HTMLFormElement, message: string) => void} */
  function tell(form, message) {
    const status = form.querySelector("[data-trimsail-status]") ?? form.appendChild(document.createElement("p"));
    status.setAttribute("data-trimsail-status", "");
    status.setAttribute("role", "status");
    status.setAttribute("style", "grid-column: 1 / -1; flex-basis: 100%; margin: 1em 0 0; padding: .75em 1em; color: #1e1e1e; background: #f0f0f0");
    status.textContent = message;
  }

  /** @type {(form: HTMLFormElement, values: FormData) => Promise<void>} */
  async function send(form, values) {
    // `form.action` would be a field, if one has that name.
    const url = form.getAttribute("action") ?? "";
    const body = new URLSearchParams();
    // The trap joins its form by id, and a section or another form may have the same one.
    const trap = /** @type {HTMLInputElement | null} */ (document.querySelector(`[name=${TRAP}]`));
    values.set(TRAP, trap?.value ?? "");
    for (const [name, value] of values) {
      // PHP keeps only the last of several values with one name.
      const isRepeated = values.getAll(name).length > 1 && !name.endsWith("]");
      body.append(isRepeated ? `${name}[]` : name, String(value));
    }
    // The page may come from a cache, with a token that has expired.
    body.set("trimsail-token", (await (await fetch(url, { cache: "no-store" })).json()).token);
    const answer = await fetch(url, { method: "POST", body, headers: { accept: "application/json" } });
    tell(form, (await answer.json()).message);
    if (answer.ok) HTMLFormElement.prototype.reset.call(form);
  }

  addEventListener(
    "submit",
    (event) => {
      const form = event.target;
      if (!(form instanceof HTMLFormElement) || !form.matches(FORMS)) return;
      event.preventDefault();
      // The site's own script would post to a program that is no longer there.
      if (form.dataset.trimsailForm === "entries-only") event.stopImmediatePropagation();
      if (form.ariaBusy === "true" || !form.reportValidity()) return;
      form.ariaBusy = "true";
      send(form, new FormData(form))
        .catch(() => tell(form, "The message could not be sent. Please try again."))
        .finally(() => (form.ariaBusy = "false"));
    },
    true,
  );

  // Templates often keep the button disabled until their maker's service has checked the form.
  addEventListener("input", ({ target }) => {
    const form = target instanceof Element && /** @type {HTMLFormElement | null} */ (target.closest(FORMS));
    if (!form || !form.matches(":valid")) return;
    for (const button of form.querySelectorAll("[type=submit], button:not([type])")) {
      button.removeAttribute("disabled");
      button.classList.remove("disabled");
    }
  });
})();
