// Audits in a real Chromium.
/* global document */
import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";

import { openBrowser } from "./support/browser.js";
import { call, photo, rulesByFile, serve } from "./support/pages.js";
import { connect, run, sandbox } from "./support/trimsail.js";

const HEAD = `<!doctype html><meta name="viewport" content="width=device-width"><body style="margin:0">`;
// A busy machine must not turn these into tests of the time limit.
const UNHURRIED = ["--time-limit", "300"];
const [large, tiny] = [await photo(1200, 800), await photo(30, 20)];

test("the browser finds the LCP image, backgrounds, scripted images and how each is drawn", async (t) => {
  const html = `${HEAD}<script>alert("a dialog must not stop the audit")</script>
    <header id="hero" style="height:500px;background:url(hero.jpg) center/cover"></header>
    <div style="width:20px;height:20px;background:url(sprite.jpg) -40px 0"></div>
    <img src="squashed.jpg" alt="" width="4" height="10"><img src="blurry.jpg" alt="" width="120" height="80">
    <div style="height:6000px"></div>
    <img src="thumb.jpg" alt="" style="width:150px">
    <img srcset="set.jpg 30w" sizes="100vw" alt="" width="15" height="10" loading="lazy">
    <script>new Image().src = "scripted.jpg"</script>`;
  const files = { hero: large, sprite: large, thumb: large, squashed: tiny, blurry: tiny, set: tiny, scripted: tiny };
  const site = await serve(t, { "/": html, ...Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`/${name}.jpg`, bytes])) });
  const audit = await call(await connect(t, sandbox(t), [...site.only, ...UNHURRIED]), "analyze_url_images", { url: site.url, mode: "browser" });
  assert.deepEqual([audit.cut, audit.pages[0].lcp], [[], { phone: "header#hero", desktop: "header#hero" }]);
  assert.deepEqual(rulesByFile(audit), {
    "hero.jpg": ["lcp_late", "old_format"],
    "sprite.jpg": ["old_format"],
    "thumb.jpg": ["eager_below_fold", "layout_shift", "old_format", "oversized"],
    "squashed.jpg": ["distorted"],
    "blurry.jpg": ["too_small"],
    "set.jpg": ["wrong_sizes"],
    "scripted.jpg": [],
  });
});

test("a page gets nothing through to another loopback server", async (t) => {
  const other = await serve(t, { "/a.jpg": tiny });
  const udp = createSocket("udp4");
  let packets = 0;
  await once(udp.on("message", () => packets++).bind(0, "127.0.0.1"), "listening");
  t.after(() => udp.close());
  const html = `${HEAD}<link rel="preconnect" href="${other.url}"><link rel="stylesheet" href="${other.url}a.css">
    <img src="${other.url}a.jpg"><img src="http://localhost:${other.port}/a.jpg"><img src="away.jpg">
    <iframe src="${other.url}"></iframe><script src="${other.url}a.js"></script>
    <script>
      fetch("${other.url}");
      navigator.sendBeacon("${other.url}");
      new WebSocket("ws://${other.host}/");
      new Worker(URL.createObjectURL(new Blob(["fetch('${other.url}')"])));
      open("${other.url}");
      const iceServers = [{ urls: ["stun:127.0.0.1:${udp.address().port}", "turn:${other.host}?transport=tcp"], username: "a", credential: "b" }];
      const peer = new RTCPeerConnection({ iceServers });
      peer.createDataChannel("");
      peer.setLocalDescription().then(() => fetch("/tried-everything"));
    </script>`;
  const site = await serve(t, { "/": html, "/away.jpg": (response) => response.writeHead(302, { location: other.url }).end() });
  const client = await connect(t, sandbox(t), ["--allow-host", site.host, ...UNHURRIED]);
  const audit = await call(client, "analyze_url_images", { url: site.url, mode: "browser" });
  assert.ok(site.seen.paths.includes("/tried-everything"));
  assert.deepEqual(audit.cut.map(({ code }) => code), Array(3).fill("blocked_url"));
  assert.deepEqual([other.seen.connections, packets], [0, 0]);
});

test("a page that hangs the browser still gives what its HTML says", async (t) => {
  const site = await serve(t, { "/": `<img src="a.jpg"><script>for (;;);</script>`, "/a.jpg": tiny });
  const client = await connect(t, sandbox(t), [...site.only, "--time-limit", "15"]);
  const audit = await call(client, "analyze_url_images", { url: site.url, mode: "browser" });
  assert.match(audit.cut[0].message, /only the HTML was read/);
  assert.deepEqual([audit.complete, audit.images[0].bytes], [false, tiny.length]);
});

test("Chromium and its profile end with a trimsail that is killed", async (t) => {
  const box = sandbox(t);
  mkdirSync((box.env.TMPDIR = box.path("tmp")));
  const site = await serve(t, { "/": `<img src="never.jpg">`, "/never.jpg": () => process.kill(pid, "SIGKILL") });
  const client = await connect(t, box, site.only);
  const { pid } = client.transport;
  await assert.rejects(call(client, "analyze_url_images", { url: site.url, mode: "browser" }));
  // The profile is removed only after Chromium has exited.
  for (let tries = 0; readdirSync(box.env.TMPDIR).length && tries < 400; tries++) await sleep(50);
  assert.deepEqual(readdirSync(box.env.TMPDIR), []);
});

test("without a browser, static mode works and the error says how to get one", async (t) => {
  const box = sandbox(t);
  box.env.TRIMSAIL_CHROMIUM = box.path("absent");
  writeFileSync(box.path("index.html"), "<p>");
  const client = await connect(t, box, ["--offline"]);
  assert.equal((await call(client, "analyze_url_images", { path: "." })).isError, false);
  const { error } = await call(client, "analyze_url_images", { path: ".", mode: "browser" });
  assert.equal(error.code, "browser_unavailable");
  assert.match(error.message, /install Chrome or Chromium/);
  assert.match((await run(box, ["audit", ".", "--offline"])).stderr, /reading only the HTML/);
});

test("pasted markup clears the findings and moves nothing, and the report shows page text as text", async (t) => {
  const box = sandbox(t);
  const alt = `<b id="injected">bold</b><script>document.title = "injected"</script>`;
  const tags = [
    `<img src="img/0.jpg" alt="${alt.replaceAll('"', "&quot;")}" style="display:block;max-width:60%">`,
    `<img src="img/1.jpg" alt="" style="margin-top:3000px;height:100px">`,
  ];
  mkdirSync(box.path("site/img"), { recursive: true });
  tags.forEach((_, at) => writeFileSync(box.path(`site/img/${at}.jpg`), large));
  const audit = async (elements, ...flags) => {
    writeFileSync(box.path("site/index.html"), HEAD + elements.join(""));
    const { stdout } = await run(box, ["audit", "site", "--offline", "--json", ...flags]);
    return JSON.parse(stdout.trim().split("\n").at(-1)).data;
  };
  const before = await audit(tags, "-o", "fixed", "--html", "report.html");
  cpSync(box.path("fixed"), box.path("site"), { recursive: true });
  const after = await audit(before.images.map(({ src }) => before.fixes.find((fix) => fix.src === src).markup));
  assert.deepEqual(after.findings, []);
  assert.deepEqual(readdirSync(box.path("fixed/img")).filter((name) => !before.fixes.some(({ markup }) => markup.includes(name))), []);
  assert.ok(before.findings.every(({ estimated }) => !estimated));
  assert.equal(after.pages[0].imageBytes, before.pages[0].imageBytesAfter);
  const boxes = ({ images }) => images.flatMap(({ selector, views = [] }) => views.map((view) => [selector, view.screen, view.renderedWidth, view.renderedHeight]));
  assert.deepEqual(boxes(after).sort(), boxes(before).sort());

  const page = await (await openBrowser(t)).newPage();
  await page.goto(pathToFileURL(box.path("report.html")).href);
  assert.equal(await page.textContent(".alt"), alt);
  assert.equal(await page.locator("#injected, script").count(), 0);
  assert.deepEqual(await page.evaluate(() => [...document.images].map((image) => image.naturalWidth > 0)), Array(4).fill(true));
  assert.doesNotMatch(readFileSync(box.path("report.html"), "utf8"), /(src|href)="(?!data:)/);
});
