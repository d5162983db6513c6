// Sends what the site's scripts ask for by its old path to the theme's copy of the file.
(() => {
  /** @type {{files: string, base: string, tops: string[], indexes: Record<string, string>}} */
  const { files, base, tops, indexes } = JSON.parse(document.currentScript?.dataset.paths ?? "");

  /** @type {<T>(url: T) => T | string} */
  const moved = (url) => {
    if (typeof url !== "string" || /^\s*([a-z][a-z\d+.-]*:|\/\/|[#?]|$)/i.test(url)) return url;
    const { pathname, search, hash } = new URL(url, location.origin + base);
    const top = pathname.split("/")[1];
    const isOurs = /\.\w+$/.test(pathname) && tops.some((name) => name === top || encodeURI(name) === top);
    // Pages are not files, and WordPress redirects to them. A fragment of HTML is found the same way.
    return isOurs && !/\.html?$/i.test(pathname) ? files + pathname.slice(1) + search + hash : url;
  };

  /** @type {(owner: object, method: string, change: (values: unknown[], self: unknown) => void) => void} */
  const intercept = (owner, method, change) => {
    /** @type {ProxyHandler<Function>} */
    const handler = {
      apply(target, self, values) {
        change(values, self);
        return Reflect.apply(target, self, values);
      },
    };
    Reflect.set(owner, method, new Proxy(Reflect.get(owner, method), handler));
  };

  /**
   * A search index is no file, since WordPress keeps it up to date.
   * @param {unknown} url
   */
  const requested = (url) => {
    const file = moved(url);
    return indexes[String(file).split(/[?#]/)[0]] ?? file;
  };

  intercept(window, "fetch", (values) => (values[0] = requested(values[0])));
  intercept(XMLHttpRequest.prototype, "open", (values) => (values[1] = requested(values[1])));
  intercept(Element.prototype, "setAttribute", (values, element) => {
    if (values[0] === "src" || (values[0] === "href" && element instanceof HTMLLinkElement)) values[1] = moved(values[1]);
  });

  for (const kind of [HTMLImageElement, HTMLScriptElement, HTMLSourceElement, HTMLMediaElement, HTMLLinkElement]) {
    const name = kind === HTMLLinkElement ? "href" : "src";
    const own = Object.getOwnPropertyDescriptor(kind.prototype, name);
    Object.defineProperty(kind.prototype, name, {
      ...own,
      set(url) {
        own?.set?.call(this, moved(url));
      },
    });
  }

  // A picture written with `innerHTML` passes none of the above.
  addEventListener(
    "error",
    ({ target }) => {
      if (!(target instanceof HTMLImageElement)) return;
      const url = target.getAttribute("src") ?? "";
      if (moved(url) !== url) target.src = url;
    },
    true,
  );
})();
