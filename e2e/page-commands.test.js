// `optimize`, `variants`, `compare` and `audit` at a terminal.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import sharp from "sharp";

import { photo, serve } from "./support/pages.js";
import { run, sandbox } from "./support/trimsail.js";

const jpeg = await photo(600, 400);
const webp = ["--format", "webp"];

test("files land beside the source, and replace nothing unasked", async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path("a.jpg"), jpeg);
  for (let turn = 0; turn < 2; turn++) assert.match((await run(box, ["optimize", "a.jpg", ...webp])).stdout, /ACCEPT: \d+% smaller/);
  const first = readFileSync(box.path("a.webp"));
  const clash = await run(box, ["optimize", "a.jpg", ...webp, "--quality", "30"]);
  assert.deepEqual([clash.status, /--overwrite/.test(clash.stderr)], [1, true]);
  assert.equal((await run(box, ["optimize", "a.webp", ...webp, "--quality", "30", "--overwrite"])).status, 0);
  symlinkSync("a.webp", box.path("a.png"));
  assert.match((await run(box, ["optimize", "a.png", ...webp, "--quality", "30", "--overwrite"])).stderr, /is the source itself/);
  assert.deepEqual(readFileSync(box.path("a.webp")), first);
  assert.deepEqual(readdirSync(box.cwd).sort(), ["a.jpg", "a.min.webp", "a.png", "a.webp"]);

  assert.match((await run(box, ["compare", "a.jpg", "a.webp"])).stdout, /ACCEPT: \d+% smaller, SSIMULACRA2 \d/);
  assert.match((await run(box, ["variants", "a.jpg", ...webp, "--widths", "100,300", "-o", "out"])).stdout, /srcset="a-100.webp 100w, a-300.webp 300w"/);
  assert.deepEqual(readdirSync(box.path("out")).sort(), ["a-100.webp", "a-300.webp"]);
});

test("optimize writes the file that -o names, and a rejection fails the command", async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path("a.jpg"), jpeg);
  const status = async (...args) => (await run(box, args)).status;
  assert.equal(await status("optimize", "a.jpg", "--width", "200", "-o", "hero.avif"), 0);
  assert.equal(await status("optimize", "a.jpg", "--width", "100", "-o", "hero.avif", "--overwrite"), 0);
  const { compression, width } = await sharp(box.path("hero.avif")).metadata();
  assert.deepEqual([compression, width], ["av1", 100]);
  assert.equal(await status("compare", "a.jpg", "hero.avif"), 0);
  assert.equal(await status("optimize", "a.jpg", "-o", "-"), 2);
  assert.equal(await status("optimize", "a.jpg", "--quality", "100", "-o", "larger.png"), 1);
  assert.equal(await status("variants", "a.jpg", "--format", "png", "--quality", "100", "--widths", "600"), 1);
  assert.equal(await status("variants", "a.jpg", "--format", "png", "--quality", "100", "--widths", "50,600"), 3);
  assert.deepEqual(readdirSync(box.cwd).sort(), ["a-50.png", "a.jpg", "hero.avif"]);
});

test("audit reaches the URL that was typed, lists the worst first and keeps to a budget", async (t) => {
  const box = sandbox(t);
  const small = await photo(300, 200);
  const odd = (response) => response.writeHead(200, { "content-type": "image/\u009b31m" }).end(small);
  const site = await serve(t, { "/": `<img src="small.jpg" alt="\u001b[31m"><img src="large.jpg">`, "/small.jpg": odd, "/large.jpg": jpeg });
  const audit = (...flags) => run(box, ["audit", site.url, "--offline", "--mode", "static", ...flags]);
  const kilobytes = Math.ceil((jpeg.length + small.length) / 1000);
  const within = await audit("--budget-kb", String(kilobytes), "-o", "fixed");
  assert.equal(within.status, 0);
  assert.match(within.stdout, /large\.jpg.*old format.*\n.*small\.jpg/);
  assert.doesNotMatch(within.stdout.replaceAll("\n", ""), /\p{Cc}/u);
  assert.deepEqual(readdirSync(box.path("fixed")).map((name) => within.stdout.includes(`src="${name}"`)), [true, true]);
  assert.equal((await audit("--budget-kb", String(kilobytes - 1))).status, 1);
  assert.equal((await run(box, ["audit", `${site.url}absent`, "--offline"])).status, 5);

  writeFileSync(box.path("index.html"), "mine");
  assert.equal((await audit("--html", "index.html")).status, 2);
  assert.equal(readFileSync(box.path("index.html"), "utf8"), "mine");
  for (let turn = 0; turn < 2; turn++) assert.equal((await audit("--html", "report.html")).status, 0);
});

test("compare rejects another picture of the same shape", async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path("a.jpg"), jpeg);
  await sharp({ create: { width: 600, height: 400, channels: 3, background: "black" } }).toFile(box.path("black.webp"));
  const { status, stdout } = await run(box, ["compare", "a.jpg", "black.webp"]);
  assert.equal(status, 1);
  assert.match(stdout, /^likeness: [^]*REJECT/m);
});

test("an SVG may start with a long licence, and an error page with an icon is no SVG", async (t) => {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>`;
  const site = await serve(t, {
    "/": ["licensed", "error"].map((name) => `<img src="${name}.svg" alt="" width="9" height="9">`).join(""),
    "/licensed.svg": `\ufeff<?xml version="1.0"?>\n<!--${"licence ".repeat(1000)}-->${svg}`,
    "/error.svg": `<!DOCTYPE html><title>Not found</title>${svg}`,
  });
  const { stdout } = await run(sandbox(t), ["audit", site.url, "--offline", "--mode", "static"]);
  assert.match(stdout, /error\.svg.*broken/);
  assert.doesNotMatch(stdout, /licensed\.svg/);
});

test("an app's router sees the URL that visitors use", async (t) => {
  const box = sandbox(t);
  mkdirSync(box.path("dist"));
  writeFileSync(box.path("dist/a.jpg"), jpeg);
  const router = `document.body.innerHTML = location.pathname === "/" ? "<img src=/a.jpg>" : "No such route"`;
  writeFileSync(box.path("dist/index.html"), `<!doctype html><body><script>${router}</script>`);
  const { status, stderr } = await run(box, ["audit", "dist", "--offline", "--mode", "browser", "--budget-kb", "1"]);
  assert.equal(status, 1);
  assert.match(stderr, /the images of \/index\.html weigh/);
});

test("audit serves a site below its base, and a broken image keeps a budget from passing", async (t) => {
  const box = sandbox(t);
  mkdirSync(box.path("dist"));
  writeFileSync(box.path("dist/a.jpg"), jpeg);
  writeFileSync(box.path("dist/index.html"), `<img src="/docs/a.jpg">`);
  const audit = (...flags) => run(box, ["audit", "dist", "--offline", "--mode", "static", "--budget-kb", "9000", ...flags]);
  const [based, lost] = [await audit("--base", "/docs"), await audit()];
  assert.deepEqual([based.status, /old format/.test(based.stdout)], [0, true]);
  assert.deepEqual([lost.status, /an image is broken/.test(lost.stderr)], [3, true]);
});
