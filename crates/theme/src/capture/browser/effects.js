// Watches what the page does beyond changing its elements. While controls are being tried it also holds the page
// back: a click must not leave the page, and must never send anything to a real service.

/**
 * @typedef {object} Effect What one gesture asked for.
 * @property {URL} [url] To go to this address.
 * @property {boolean} [inNewTab]
 * @property {boolean} [goesBack] To go to the page before.
 * @property {Element | number} [scroll] To scroll to this element or height.
 * @property {string} [stores] To remember something under this key.
 * @property {boolean} [needsApp] Something that no replay can do. It may be a side matter, such as counting the click.
 * @property {boolean} [plays] To start or stop a sound or a video.
 */

const CLICKS = ["click", "pointerdown", "mousedown"];
const HOVERS = ["mouseenter", "mouseover", "pointerenter"];

export class Effects {
  /** Set once the page has drawn itself. */
  isHolding = false;
  /** @type {Effect} */
  latest = {};
  /** @type {Map<string, boolean>} The other hosts that were asked for data, and whether each answered. */
  hosts = new Map();
  /** @type {WeakMap<EventTarget, Set<string>>} */
  #listeners = new WeakMap();

  /** @param {PageWindow} page */
  constructor(page) {
    forgetVisits(page);
    wrap(page.EventTarget.prototype, "addEventListener", (call, [type], target) => {
      if (target) this.#listeners.set(target, (this.#listeners.get(target) ?? new Set()).add(type));
      return call();
    });
    wrap(page.Storage.prototype, "setItem", (call, [key]) => {
      this.latest.stores = String(key);
      return call();
    });
    this.#holdNavigation(page);
    this.#holdScrolling(page);
    this.#holdRequests(page);
    /** @type {[object | undefined, string[]][]} */
    const beyondReplay = [
      [page, ["alert", "confirm", "prompt", "print"]],
      [page.navigator, ["sendBeacon", "share"]],
      [page.navigator.clipboard, ["write", "writeText"]],
      [page.WebSocket.prototype, ["send"]],
      [page.Element.prototype, ["scroll", "scrollTo", "scrollBy", "requestFullscreen"]],
    ];
    for (const [owner, names] of beyondReplay) {
      for (const name of names) this.#hold(owner, name, () => ({ needsApp: true }));
    }
    for (const name of ["play", "pause"])
      this.#hold(page.HTMLMediaElement.prototype, name, () => ({ needsApp: true, plays: true }));
    wrap(page.AudioScheduledSourceNode.prototype, "start", () => void (this.latest.plays = true));
  }

  /**
   * React, Svelte and Solid listen at the root, and note their handlers on the element.
   * @param {Element} element
   */
  handlesClicks(element) {
    const isNoted = ["onclick", "__click", "$$click"].some((name) => Reflect.get(element, name));
    return isNoted || this.#listens(element, CLICKS);
  }

  /** @param {Element} element */
  handlesHover(element) {
    const props = Reflect.get(element, Object.keys(element).find((key) => key.startsWith("__reactProps")) ?? "");
    return Boolean(props?.onMouseEnter || props?.onMouseOver || props?.onPointerEnter) || this.#listens(element, HOVERS);
  }

  /** @type {(element: Element, types: string[]) => boolean} */
  #listens(element, types) {
    return types.some((type) => this.#listeners.get(element)?.has(type));
  }

  /**
   * While the page is held, a call of the method is only noted.
   * @type {(owner: object | undefined, name: string, note: (values: any[], self: any) => Effect) => void}
   */
  #hold(owner, name, note) {
    wrap(owner, name, (call, values, self) => {
      if (!this.isHolding) return call();
      Object.assign(this.latest, note(values, self));
      return ["play", "share", "write", "writeText"].includes(name) ? Promise.resolve() : undefined;
    });
  }

  /** @param {PageWindow} page */
  #holdNavigation(page) {
    page.navigation.addEventListener("navigate", (event) => {
      const { destination, hashChange } = /** @type {NavigateEvent} */ (event);
      const url = new URL(destination.url);
      // A tab may note itself in the query.
      const stays = !hashChange && pageOf(url) === pageOf(page.location);
      if (destination.sameDocument && (stays || !this.isHolding)) return;
      event.preventDefault();
      this.latest.url = url;
    });
    // The frame shares its history with this program, which a step back would end.
    for (const name of ["back", "go"]) wrap(page.History.prototype, name, () => void (this.latest.goesBack = true));
    wrap(page, "open", (_, [url]) => {
      Object.assign(this.latest, { url: URL.parse(url, page.document.baseURI) ?? undefined, inNewTab: true });
      return null;
    });
    wrap(page.HTMLElement.prototype, "click", (call, _, link) => {
      if (!this.isHolding || link.localName !== "a") return call();
      return Object.assign(this.latest, { url: URL.parse(link.href) ?? undefined, inNewTab: link.target === "_blank" });
    });
  }

  /** @param {PageWindow} page */
  #holdScrolling(page) {
    this.#hold(page.Element.prototype, "scrollIntoView", (_, element) => ({ scroll: element }));
    for (const name of ["scroll", "scrollTo", "scrollBy"]) {
      this.#hold(page, name, ([options, top]) => ({ scroll: top ?? options?.top }));
    }
  }

  /** @param {PageWindow} page */
  #holdRequests(page) {
    /** @type {(address: string, method: string) => {host?: string, isRefused: boolean}} */
    const judge = (address, method) => {
      const url = URL.parse(address, page.document.baseURI);
      const host = url?.host && url.origin !== page.origin ? url.host : undefined;
      const isRefused = this.isHolding && (host !== undefined || !/^(GET|HEAD)$/i.test(method));
      if (isRefused) this.latest.needsApp = true;
      return { host, isRefused };
    };
    /** @type {(host: string | undefined, hasAnswered: boolean) => unknown} */
    const note = (host, hasAnswered) => host && this.hosts.set(host, hasAnswered || Boolean(this.hosts.get(host)));

    wrap(page, "fetch", (call, [input, options]) => {
      const { host, isRefused } = judge(input?.url ?? input, options?.method ?? input?.method ?? "GET");
      if (isRefused) return new page.Promise(() => {});
      const answer = /** @type {Promise<Response>} */ (call());
      // A body that nobody reads would leave its request open.
      const drained = answer.then((response) => response.clone().blob());
      drained.then(
        () => note(host, true),
        () => note(host, false),
      );
      return answer;
    });
    /** @type {WeakSet<XMLHttpRequest>} */
    const refused = new WeakSet();
    wrap(page.XMLHttpRequest.prototype, "open", (call, [method, address], request) => {
      const { host, isRefused } = judge(address, method);
      if (isRefused) refused.add(request);
      request.addEventListener("loadend", () => note(host, request.status > 0));
      return call();
    });
    wrap(page.XMLHttpRequest.prototype, "send", (call, _, request) => (refused.has(request) ? undefined : call()));
  }
}

/**
 * What a router looks at.
 * @param {URL | Location} url
 */
const pageOf = ({ pathname, hash }) => pathname + (/^#!?\/[^?#]*/.exec(hash)?.[0] ?? "");

/**
 * Every load is a first visit, whatever the clicks before it stored.
 * @param {PageWindow} page
 */
function forgetVisits({ localStorage, sessionStorage, document }) {
  localStorage.clear();
  sessionStorage.clear();
  for (const cookie of document.cookie.split("; ")) document.cookie = `${cookie}; max-age=0; path=/`;
}

/**
 * Puts `around` in the place of a method, if there is one. `call` runs the original.
 * @param {object | undefined} owner
 * @param {string} name
 * @param {(call: () => unknown, values: any[], self: any) => unknown} around
 */
export function wrap(owner, name, around) {
  const method = owner && Reflect.get(owner, name);
  if (!owner || !method) return;
  /** @type {ProxyHandler<Function>} */
  const handler = { apply: (real, self, values) => around(() => Reflect.apply(real, self, values), values, self) };
  Reflect.set(owner, name, new Proxy(method, handler));
}
