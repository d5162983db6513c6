// When capture starts Chromium, what Chromium may reach, and how routes are found in apps without a framework.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { convert } from "./support/apps.js";
import { serve } from "./support/pages.js";
import { project, run, sandbox } from "./support/trimsail.js";

const shell = (script) => `<!doctype html><title>App</title><div id="app"></div><script type="module" src="${script}"></script>`;

function site(t, files) {
  const box = sandbox(t);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(box.path("site", path)), { recursive: true });
    writeFileSync(box.path("site", path), text);
  }
  return box;
}

const sources = (report) => report.pages.map((page) => page.source);

test("a static site starts no browser", async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path("browser"), `#!/bin/sh\ntouch "${box.path("started")}"\n`, { mode: 0o755 });
  box.env.TRIMSAIL_CHROMIUM = box.path("browser");
  assert.deepEqual((await convert(box, join(project, "examples/site"))).captured, []);
  assert.equal(existsSync(box.path("started")), false);
  await run(box, ["theme", join(project, "examples/site"), "--capture", "always"]);
  assert.equal(existsSync(box.path("started")), true);
});

test("without a browser an empty shell is refused, and a pre-rendered site is copied", async (t) => {
  const hydrated = `<!doctype html><h1>Hello</h1><script src="/app.js"></script><script>self.__next_f=[]</script>`;
  const box = site(t, {
    "shell/index.html": shell("/app.js"),
    "shell/app.js": "",
    "next/index.html": hydrated,
    "next/app.js": "",
  });
  box.env.TRIMSAIL_CHROMIUM = box.path("nothing");
  const { status, stdout } = await run(box, ["theme", "site/shell", "--json"]);
  const { error } = JSON.parse(stdout.trim().split("\n").at(-1)).data;
  assert.deepEqual([status, error.code], [1, "browser_unavailable"]);
  assert.match(error.message, /install Chrome or Chromium.*--capture never/);
  assert.match((await convert(box, "site/shell", "--capture", "never")).warnings[0].message, /no text to edit/);
  assert.match((await convert(box, "site/next")).warnings[0].message, /hydrates the page.*install Chrome or Chromium/);
});

test("hash routes below a base path, with chance and timers, give the same zip twice", async (t) => {
  const app = `
    const pages = { "": "Welcome", "#/team": "The team", "#/team/ada": "Ada" };
    function draw() {
      const text = pages[location.hash.replace(/^#\\/$/, "")] ?? "Lost";
      app.innerHTML = '<h1>' + text + '</h1><p id="luck"></p><a href="#/team">Team</a> <a href="#/team/ada">Ada</a>';
      setInterval(() => (luck.textContent = Math.random() + " " + performance.now() + " " + location.origin), 170);
    }
    addEventListener("hashchange", draw);
    draw();`;
  const box = site(t, { "index.html": shell("/club/assets/app.js"), "assets/app.js": app });
  const report = await convert(box, "site");
  assert.deepEqual(sources(report), ["404.html", "index.html", "team.html", "team/ada.html"]);
  assert.deepEqual(
    report.captured[1].lost.map(({ kind }) => kind),
    ["motion"],
  );
  assert.deepEqual(
    report.warnings.filter(({ kind }) => kind === "missing_file"),
    [],
  );
  const first = readFileSync(box.path("theme.zip"));
  await convert(box, "site");
  assert.ok(first.equals(readFileSync(box.path("theme.zip"))));
});

test("the sitemap adds routes, and the page reaches neither a secret nor another local server", async (t) => {
  const other = await serve(t, { "/data": "Private" });
  const app = `
    const read = (url) => fetch(url).then((answer) => (answer.ok ? answer.text() : "refused"), () => "refused");
    const [secret, data] = await Promise.all([read("/.env"), read("${other.url}data")]);
    document.title = location.pathname + " " + secret + " " + data;
    app.innerHTML = { "/": "<p>Front</p>", "/quiet": "<p>Unlinked</p>" }[location.pathname] ?? "";`;
  const sitemap =
    "<urlset><url><loc>https://example.org/quiet</loc></url><url><loc>https://example.org/gone</loc></url></urlset>";
  const box = site(t, { "index.html": shell("./app.js"), "app.js": app, ".env": "KEY=1", "sitemap.xml": sitemap });
  const report = await convert(box, "site");
  assert.deepEqual(
    report.pages.map((page) => page.title),
    ["/ refused refused", "/quiet refused refused"],
  );
  assert.deepEqual(report.captured[0].lost, [{ kind: "unreached", name: other.host }]);
  assert.equal(other.seen.connections, 0);
});

test("an app that draws no text stays a copy", async (t) => {
  const box = site(t, { "index.html": shell("/game.js"), "game.js": `app.append(document.createElement("canvas"))` });
  const report = await convert(box, "site");
  assert.deepEqual([report.captured, report.files], [[], ["game.js"]]);
  assert.match(report.warnings[0].message, /drew no text/);
});
