// `site` with Chromium: the copy is loaded beside its source, and must be laid out alike from lighter files.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { test } from "node:test";

import sharp from "sharp";

import { openBrowser } from "./support/browser.js";
import { call, photo, serve } from "./support/pages.js";
import { DESKTOP, PHONE, contents, html, optimise, serveFolder, writeSite } from "./support/site.js";
import { connect, sandbox } from "./support/trimsail.js";

// The sweep measures none of these widths.
const DENSE_PHONE = { viewport: { width: 393, height: 850 }, deviceScaleFactor: 3, isMobile: true };
const OTHERS = [DENSE_PHONE, { viewport: { width: 690, height: 900 }, deviceScaleFactor: 2 }, { viewport: { width: 1100, height: 700 } }];

const [wide, odd, square] = await Promise.all([photo(1500, 1000), photo(1003, 667), photo(500, 500)]);

/** Every element's box, each image's file and width in pixels by its id, and the files that were fetched. */
async function look(browser, url, device) {
  const context = await browser.newContext(device);
  const tab = await context.newPage();
  const fetched = [];
  tab.on("response", (response) => fetched.push(`${response.status()} ${new URL(response.url()).pathname}`));
  await tab.goto(url);
  const seen = await tab.evaluate(`(async () => {
    const lazy = [...document.images].filter((img) => img.loading === "lazy").map((img) => img.id);
    for (const img of document.images) img.loading = "eager";
    await Promise.allSettled([...document.images].map((img) => img.decode()));
    const boxes = [...document.querySelectorAll("body *")].map((it) => it.getBoundingClientRect().toJSON());
    const files = [...document.querySelectorAll("[id]")].map((it) => [it.id, it.currentSrc ?? getComputedStyle(it).backgroundImage]);
    return { lazy, boxes, files: Object.fromEntries(files), drawn: Object.fromEntries([...document.images].map((img) => [img.id, img.width])) };
  })()`);
  await context.close();
  return { ...seen, fetched };
}

const widthOf = (file) => Number(/-(\d+)\.\w{8}\.webp/.exec(file)?.[1] ?? Infinity);

function assertSameLayout(before, after) {
  assert.equal(after.boxes.length, before.boxes.length);
  before.boxes.forEach((box, at) => {
    for (const side of ["x", "y", "width", "height"]) assert.ok(Math.abs(box[side] - after.boxes[at][side]) < 0.1, `element ${at}: ${side}`);
  });
}

test("no way of sizing an image moves, blurs or loads twice", async (t) => {
  const box = sandbox(t);
  const ways = {
    fluid: "max-width:100%",
    full: "width:100%",
    tall: "height:120px",
    bounded: "max-width:60%;max-height:150px",
    framed: "max-width:100%;box-sizing:border-box;padding:9px;border:3px solid",
    cropped: "width:100%;height:140px;object-fit:cover",
    natural: "",
  };
  const imgs = Object.keys(ways).map((id) => `<p><img id="${id}" src="img/odd one.jpg?${id}" alt=""></p>`).join("");
  writeSite(box, {
    "index.html": html(
      `<link rel="stylesheet" href="css/site.css">`,
      `<header id="hero"></header>${imgs}
      <div class="row"><img id="flexed" src="img/square.jpg" alt=""><p>Some words beside it</p></div>
      <table><tr><td><img id="cell" src="img/square.jpg?cell" width="130" alt=""><td>More words</table>
      <div class="grid"><img id="column" src="img/odd one.jpg?column" width="300" height="300" alt=""><p>Words</div>
      <div id="inline" style="height:90px;background:linear-gradient(#0008,#0008),url('img/odd one.jpg') center/cover"></div>
      <div style="display:flex;overflow:auto"><p style="flex:0 0 100%"></p><img id="slide" src="img/square.jpg" alt=""></div>
      <div id="sprite"></div><img id="hidden" src="img/square.jpg" alt="" hidden><dialog><img id="dialog" src="img/square.jpg" alt=""></dialog>`,
    ),
    "css/site.css": `body{margin:0;overflow-x:hidden} p{overflow:hidden} #hero{height:400px;background:url(../img/wide.jpg) center/cover}
      @layer author{${Object.entries(ways).map(([id, style]) => `#${id}{${style}}`).join("")}}
      .row{display:flex} .row img{max-width:40%;align-self:start} .grid{display:grid} .grid img{width:100%;height:auto}
      @media (min-width:701px){.grid{grid-template-columns:1fr 3fr}} #sprite{width:40px;height:40px;background:url(../img/square.jpg) -80px -80px}`,
    "img/wide.jpg": wide,
    "img/odd one.jpg": odd,
    "img/square.jpg": square,
  });
  const report = await optimise(box, "--mode", "browser");
  assert.deepEqual([report.leftAlone, report.warnings], [[], []]);

  const [browser, source, copy] = await Promise.all([openBrowser(t), serveFolder(t, box.path("dist")), serveFolder(t, box.path("out"))]);
  for (const device of [PHONE, DESKTOP, ...OTHERS]) {
    const [before, after] = await Promise.all([source, copy].map(({ url }) => look(browser, url, device)));
    assertSameLayout(before, after);
    assert.deepEqual(after.fetched.filter((file) => !/^200 .*(\/|\.webp|\.\w{8}\.css)$|favicon/.test(file)), []);
    assert.equal(after.fetched.filter((file) => file.includes("/wide-")).length, 1);
    for (const [id, drawn] of Object.entries(after.drawn)) {
      const own = after.files[id].includes("square") ? 500 : 1003;
      assert.ok(widthOf(after.files[id]) >= Math.min(own, drawn * (device.deviceScaleFactor ?? 1)) - 1, id);
    }
    assert.equal(widthOf(after.files.sprite), 500);
    if (device !== PHONE) continue;
    assert.deepEqual([widthOf(after.files.hero), widthOf(after.files.inline)], [1050, 721]);
    assert.deepEqual(["fluid", "column", "dialog", "hidden", "slide"].filter((id) => after.lazy.includes(id)), ["column", "dialog"]);
  }
  assert.match(readFileSync(box.path("out/index.html"), "utf8"), /id="tall"[^>]* srcset="[^"]*-181\./);

  await optimise(box, "--mode", "browser", { path: "out", output: "again" });
  assert.deepEqual(contents(box.path("again")), contents(box.path("out")));
});

test("an image whose rewrite moves the page falls back, and the others keep theirs", async (t) => {
  const box = sandbox(t);
  const styles = "<style>img{max-width:90%} #dimensions[width]{width:50px} #any[srcset]{width:60px}</style>";
  const imgs = ["dimensions", "any", "plain"].map((id) => `<p><img id="${id}" src="${id}.jpg" loading="lazy" alt="">`).join("");
  writeSite(box, { "index.html": html(styles, imgs), "dimensions.jpg": wide, "any.jpg": wide, "plain.jpg": wide });
  const report = await optimise(box, "--mode", "browser");
  assert.deepEqual(report.leftAlone.map(({ reason }) => reason), ["layout_moved"]);
  const [dimensions, any, plain] = readFileSync(box.path("out/index.html"), "utf8").match(/<img[^>]*>/g);
  assert.match(dimensions, /loading="eager" alt="" srcset="dimensions-1500\.\w+\.webp" fetchpriority="high">/);
  assert.doesNotMatch(any, /srcset|width/);
  assert.match(plain, /srcset="[^"]*w, .*width="1500" height="1000"/);
});

test("pages share a sweep under a base path, and a rerun does only what changed", async (t) => {
  const box = sandbox(t);
  const page = (words) => html(`<link rel="stylesheet" href="/docs/site.css">`, `<p>${"Words ".repeat(words)}<p><img src="/docs/wide.jpg" alt="">`);
  writeSite(box, { "index.html": page(1), "a/index.html": page(9), "b/index.html": page(3000), "site.css": "img{width:50%}", "wide.jpg": wide });
  const client = await connect(t, box, ["--offline", "--time-limit", "600"]);
  const run = (base) => call(client, "optimize_site", { path: "dist", output: "out", base, mode: "browser" }, { timeout: 600_000 });

  const first = await run("/docs/");
  assert.deepEqual([first.isError, first.rewritten, first.encoded, first.visits], [false, 3, 1, 3 + 1]);
  const [top, bottom] = ["a", "b"].map((name) => readFileSync(box.path("out", name, "index.html"), "utf8"));
  assert.deepEqual([/fetchpriority="high"/.test(top), /lazy/.test(top), /fetchpriority/.test(bottom), /lazy/.test(bottom)], [true, false, false, true]);
  for (const [, file, width] of bottom.matchAll(/\/docs\/([^\s"]+) (\d+)w/g)) assert.equal((await sharp(box.path("out", file)).metadata()).width, Number(width));

  appendFileSync(box.path("dist/b/index.html"), "<p>More");
  const second = await run("/docs/");
  assert.deepEqual([second.encoded, second.visits], [0, 1]);
  appendFileSync(box.path("dist/site.css"), "img{width:25%}");
  assert.ok((await run("/docs/")).phone.after < first.phone.after);

  const lost = await run(undefined);
  assert.equal(lost.rewritten, 0);
  assert.match(lost.warnings[0], /styles at \/docs\/site\.css did not load.*`base`/);
});

test("what scripts draw or swap is left alone, with the command that helps", async (t) => {
  const box = sandbox(t);
  const body = `<img src="a.jpg" alt=""><div></div><script>
    document.images[0].setAttribute("s" + "rc", "b" + ".jpg");
    document.querySelector("div").innerHTML = "<img src='c d.jpg'>";
  </script>`;
  writeSite(box, { "index.html": html("", body), "a.jpg": square, "b.jpg": square, "c d.jpg": square });
  const { leftAlone } = await optimise(box, "--mode", "browser");
  assert.deepEqual(leftAlone.map(({ reason, command }) => [reason, command]).sort(), [
    ["drawn_by_script", "trimsail convert 'dist/c d.jpg'"],
    ["swapped_by_script", "trimsail convert dist/a.jpg"],
  ]);
  assert.doesNotMatch(readFileSync(box.path("out/index.html"), "utf8"), /srcset/);
});

test("a service worker does not answer for the pages that are measured after it", async (t) => {
  const box = sandbox(t);
  // More pages than there are ever tabs.
  const names = Array.from({ length: 13 }, (_, number) => `${number}.html`);
  const page = html("", `<img src="a.jpg" width="100" alt=""><script>navigator.serviceWorker.register("worker.js")</script>`);
  const worker = `oninstall = (event) => event.waitUntil(caches.open("pages").then((store) => store.addAll(${JSON.stringify(names)})));
    onfetch = (event) => event.respondWith(caches.match(event.request).then((found) => found ?? fetch(event.request)));`;
  writeSite(box, { ...Object.fromEntries(names.map((name) => [name, page])), "worker.js": worker, "a.jpg": square });
  assert.deepEqual((await optimise(box, "--mode", "browser")).leftAlone, []);
  for (const name of names) assert.match(readFileSync(box.path("out", name), "utf8"), /sizes=/, name);
});

test("a page that was measured without another host's styles is measured again once they can be reached", async (t) => {
  const box = sandbox(t);
  const far = await serve(t, { "/fonts.css": (response) => response.setHeader("content-type", "text/css").end("img{width:100px}") });
  writeSite(box, { "index.html": html(`<link rel="stylesheet" href="${far.url}fonts.css">`, `<img src="a.jpg" alt="">`), "a.jpg": square });
  await optimise(box, "--mode", "browser");
  await optimise(box, "--mode", "browser", "--allow-host", far.host);
  assert.match(readFileSync(box.path("out/index.html"), "utf8"), /sizes="100px"/);
});

test("a header's background and a long gallery move nothing, and every picture is optimised", async (t) => {
  const box = sandbox(t);
  const [small, count] = [await photo(64, 48), 1010];
  const names = Array.from({ length: count }, (_, index) => `small${index}.jpg`);
  writeSite(box, {
    "index.html": html("", `<header style="height:200px;background:url(wide.jpg) center/cover"></header><img src="odd.jpg" style="width:200px">`),
    "gallery.html": html("", names.map((name) => `<img src="${name}">`).join("")),
    "wide.jpg": wide,
    "odd.jpg": odd,
    ...Object.fromEntries(names.map((name) => [name, small])),
  });
  const report = await optimise(box, "--mode", "browser");
  assert.deepEqual([report.leftAlone, report.warnings, report.files.flatMap(({ keptOn = [] }) => keptOn)], [[], [], []]);
  assert.match(readFileSync(box.path("out/index.html"), "utf8"), /srcset="odd-200\./);
  assert.equal(readFileSync(box.path("out/gallery.html"), "utf8").match(/srcset=[^>]*height="48"/g).length, count);
});

test("an SVG is minified only where it is drawn the same, and pixel art and EXIF density keep their look", async (t) => {
  const box = sandbox(t);
  const svg = (body) => `<?xml version="1.0"?>\n<!-- ${"Made by an editor. ".repeat(20)} -->\n<svg xmlns="http://www.w3.org/2000/svg" ${body}</svg>`;
  // Sixteen colours in small patches, as a lossy encoder likes least.
  const patches = await sharp(square).resize(128, 96).png({ palette: true, colours: 16, dither: 0 }).toBuffer();
  const dense = await sharp(square).withMetadata({ density: 144 }).jpeg().toBuffer();
  writeSite(box, {
    "index.html": html("", `<img src="plain.svg"><img src="fine.svg" width="300"><img src="art.gif" width="64" style="image-rendering:pixelated">
      <div style="height:300px;background:url(dense.jpg)"></div>`),
    "plain.svg": svg(`width="90" height="60"><rect x="10.000000" y="10.000000" width="50.000000" height="30.000000" fill="#ff0000"/>`),
    // Three decimals are too few for so small a view box.
    "fine.svg": svg(`viewBox="0 0 0.004 0.004"><circle cx="0.0014" cy="0.0014" r="0.0013"/>`),
    "art.gif": await sharp(patches).gif({ dither: 0 }).toBuffer(),
    "dense.jpg": withDimensions(dense, 250),
  });
  const { files, leftAlone } = await optimise(box, "--mode", "browser");
  assert.deepEqual(leftAlone.map(({ src, reason }) => [src, reason]), [["dense.jpg", "sized_by_exif"], ["fine.svg", "not_smaller"]]);
  const [art, plain] = ["art.gif", "plain.svg"].map((name) => files.find(({ src }) => src === name).variants);
  assert.ok(plain[0].bytes < 150);
  const pixels = (name) => sharp(box.path("out", name)).removeAlpha().raw().toBuffer();
  assert.deepEqual([art.length, await pixels(art[0].name)], [1, await pixels("art.gif")]);
});

/** The JPEG with `side` for both of the pixel dimensions in its EXIF, which libvips always sets to the true ones. */
function withDimensions(jpeg, side) {
  for (const tag of ["02a0", "03a0"]) jpeg.writeUInt32LE(side, jpeg.indexOf(`${tag}040001000000`, 0, "hex") + 8);
  return jpeg;
}

test("AVIF is offered where a picture element changes nothing, and WebP elsewhere", async (t) => {
  const box = sandbox(t);
  const styles = "<style>img{width:200px} .row{display:flex} .sized>img{width:100px} .round>img{border-radius:50%} a:hover>.lit{opacity:.5}</style>";
  const body = `<p class="row"><img src="free.jpg"></p><p class="sized"><img src="sized.jpg"></p><p class="round"><img src="round.jpg"></p>
    <p><a><img class="lit" src="lit.jpg"></a></p>`;
  writeSite(box, { "index.html": html(styles, body), "free.jpg": square, "sized.jpg": square, "round.jpg": square, "lit.jpg": square });
  assert.deepEqual((await optimise(box, "--mode", "browser", "--format", "avif")).leftAlone, []);
  const server = await serveFolder(t, box.path("out"));
  await look(await openBrowser(t), server.url, DESKTOP);
  const sent = [...server.sent.keys()].map((url) => url.replace(/\.\w{8}\./, ".")).sort();
  assert.deepEqual(sent, ["/free-200.avif", "/lit-200.webp", "/round-200.webp", "/sized-100.webp"]);
});

test("what a page asks for as it is left does not count for the page that is loaded next", async (t) => {
  const box = sandbox(t);
  const link = `Object.assign(document.createElement("link"), { rel: "stylesheet", href: "missing.css" })`;
  const body = `<img src="shown.jpg"><script>addEventListener("beforeunload", () => document.head.append(${link}))</script>`;
  writeSite(box, { "index.html": html("", body), "shown.jpg": square });
  assert.deepEqual((await optimise(box, "--mode", "browser")).warnings ?? [], []);
});
