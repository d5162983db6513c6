// Static audits of pages on loopback servers, the broken and the endless included.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import sharp from "sharp";

import { call, follow, photo, rulesByFile, serve } from "./support/pages.js";
import { connect, sandbox } from "./support/trimsail.js";

const jpeg = await photo(480, 320);
const policy = { format: "webp" };
const img = (src) => `<img src="${src}" alt="" width="48" height="32">`;
const codesByFile = (cut) => Object.fromEntries(cut.map(({ src, code }) => [src.split("/").at(-1), code]));

test("a page with no images is an empty success", async (t) => {
  const site = await serve(t, { "/": "<p>Words only<!-- <img src=a.jpg> -->" });
  const client = await connect(t, sandbox(t), site.only);
  const audit = await call(client, "analyze_url_images", { url: site.url });
  assert.deepEqual([audit.isError, audit.total, audit.findings, audit.cut, audit.complete], [false, 0, [], [], true]);
  assert.match(audit.limitations.join(), /rendered size.*currentSrc.*LCP.*backgrounds.*scripts/);
  const optimized = await call(client, "optimize_url_images", { url: site.url });
  assert.deepEqual([optimized.isError, optimized.results, optimized.links], [false, [], []]);
});

test("where some images fail the rest are returned, each fetched once and at its own size", async (t) => {
  const files = {
    "/a.jpg": jpeg,
    "/half.jpg": jpeg.subarray(0, jpeg.length / 2),
    "/page.jpg": "<html>Not found</html>",
    "/loop.jpg": (response) => response.writeHead(302, { location: "/loop.jpg" }).end(),
    "/huge.png": await sharp({ create: { width: 9000, height: 8, channels: 3, background: "red" } }).png().toBuffer(),
    "/logo.svg": "<svg xmlns='http://www.w3.org/2000/svg'/>",
  };
  const sources = [...Object.keys(files), "a.jpg#again", "absent.jpg", `data:image/jpeg;base64,${(await photo(90, 60)).toString("base64")}`];
  const site = await serve(t, { "/": sources.map(img).join(""), ...files });
  const client = await connect(t, sandbox(t), site.only);
  const report = await call(client, "optimize_url_images", { url: site.url, policy });
  assert.deepEqual([report.isError, report.total, report.accepted, report.failed], [true, 7, 2, 5]);
  assert.deepEqual(codesByFile(report.cut), {
    "half.jpg": "decode_failed",
    "page.jpg": "unsupported_format",
    "loop.jpg": "fetch_failed",
    "huge.png": "limit_exceeded",
    "absent.jpg": "fetch_failed",
  });
  const accepted = report.results.slice(5);
  assert.deepEqual(accepted.map(({ after }) => [after.width, after.height]), [[480, 320], [90, 60]]);
  for (const result of accepted) await follow(client, result, report.links);
  assert.equal(site.seen.paths.filter((path) => path === "/a.jpg").length, 1);
});

test("findings are measured, and the fix names a file that exists", async (t) => {
  const located = await sharp(jpeg).withExif({ IFD3: { GPSLatitudeRef: "N", GPSLatitude: "51/1 30/1 0/1" } }).resize(30).toBuffer();
  const html = `<img src="img/a.jpg" class="hero">${img("absent.jpg")}${img("located.jpg")}
    <img srcset="small.png 900w" alt="${"x".repeat(5000)}" width="3" height="2">`;
  const site = await serve(t, { "/": html, "/img/a.jpg": jpeg, "/located.jpg": located, "/small.png": await photo(30, 20) });
  const client = await connect(t, sandbox(t), site.only);
  const audit = await call(client, "analyze_url_images", { url: site.url });
  assert.deepEqual(rulesByFile(audit), {
    "absent.jpg": ["broken"],
    "located.jpg": ["gps"],
    "a.jpg": ["layout_shift", "missing_alt", "old_format"],
    "small.png": ["wrong_content_type", "wrong_sizes", "wrong_srcset"],
  });
  const { savingBytes, estimated } = audit.findings.find(({ rule }) => rule === "old_format");
  const { markup, files } = audit.fixes.find(({ src }) => src.endsWith("a.jpg"));
  assert.deepEqual([savingBytes, estimated], [jpeg.length - readFileSync(files[0].path).length, false]);
  assert.equal(markup, `<img src="${files[0].name}" class="hero">`);
  assert.equal(audit.images.at(-1).alt.length, 201);
});

test("a private server is reached only if the command line allowed it", async (t) => {
  const other = await serve(t, { "/": "private", "/a.jpg": jpeg });
  const away = (response) => response.writeHead(302, { location: other.url }).end();
  const site = await serve(t, { "/": img(`${other.url}a.jpg`) + img("away.jpg"), "/away": away, "/away.jpg": away });
  const client = await connect(t, sandbox(t), ["--allow-host", site.host]);
  for (const url of [other.url, `http://0x7f.1:${other.port}/`, `${site.url}away`, `http://me:secret@${site.host}/`]) {
    const { isError, error } = await call(client, "analyze_url_images", { url });
    assert.deepEqual([isError, error.code], [true, "blocked_url"], url);
  }
  const pleading = await call(client, "analyze_url_images", { url: other.url, allow_host: other.host });
  assert.equal(pleading.error.code, "invalid_argument");
  const audit = await call(client, "analyze_url_images", { url: site.url });
  assert.deepEqual([codesByFile(audit.cut), audit.findings], [{ "a.jpg": "blocked_url", "away.jpg": "blocked_url" }, []]);
  assert.equal(other.seen.connections, 0);
});

test("a drip, an endless body and a bomb are cut, and the good image is kept", async (t) => {
  const drip = (start) => (response) => {
    response.write(start);
    const timer = setInterval(() => response.write(" "), 100);
    response.on("close", () => clearInterval(timer));
  };
  const endless = (response) => {
    const more = () => response.write(Buffer.alloc(1 << 20));
    response.on("drain", more);
    more();
  };
  const bomb = Buffer.from(gzipSync(Buffer.alloc(40 << 20)));
  const site = await serve(t, {
    "/": drip(["a.jpg", "drip.jpg", "endless.jpg", "bomb.jpg"].map(img).join("")),
    "/a.jpg": jpeg,
    "/drip.jpg": drip(jpeg.subarray(0, 100)),
    "/endless.jpg": endless,
    "/bomb.jpg": (response) => response.writeHead(200, { "content-encoding": "gzip" }).end(bomb),
  });
  const client = await connect(t, sandbox(t), [...site.only, "--time-limit", "10"]);
  const audit = await call(client, "analyze_url_images", { url: site.url });
  const cut = Object.fromEntries(["", "drip.jpg", "endless.jpg", "bomb.jpg"].map((name) => [name, "limit_exceeded"]));
  assert.deepEqual([audit.complete, codesByFile(audit.cut), rulesByFile(audit)["a.jpg"]], [false, cut, ["old_format"]]);
});

test("of 10,000 images the first 1,000 are read, and the answer stays short", async (t) => {
  const html = Array.from({ length: 10_000 }, (_, index) => img(`dot.jpg?${index}`)).join("");
  const site = await serve(t, { "/": html, "/dot.jpg": await photo(12, 8) });
  const client = await connect(t, sandbox(t), site.only);
  const report = await call(client, "optimize_url_images", { url: site.url, policy });
  assert.deepEqual([report.total, report.truncated, site.seen.paths.length], [1000, true, 1001]);
  assert.match(report.cut[0].message, /^9000 images/);
  assert.deepEqual(report.links.map(({ uri }) => uri), report.results.map(({ artifact }) => artifact.uri));
  assert.ok(JSON.stringify(report).length < 50_000);
  assert.equal(JSON.parse(readFileSync(report.full_report)).results.length, 1000);
});

test("a path is a built site or one of its pages, inside the root", async (t) => {
  const box = sandbox(t);
  mkdirSync(box.path("dist/blog"), { recursive: true });
  writeFileSync(box.path("dist/a b.jpg"), jpeg);
  writeFileSync(box.path("dist/index.html"), img("a b.jpg"));
  writeFileSync(box.path("dist/blog/post #1.html"), img("/a%20b.jpg") + img("../a b.jpg"));
  const client = await connect(t, box, ["--offline", "--root", "dist"]);
  const weights = async (path) => (await call(client, "analyze_url_images", { path })).pages.map(({ url, imageBytes }) => [url, imageBytes]);
  const post = ["/blog/post%20%231.html", jpeg.length];
  assert.deepEqual(await weights("dist"), [["/index.html", jpeg.length], post]);
  assert.deepEqual(await weights("dist/blog/post #1.html"), [post]);
  for (const [args, code] of [[{ path: "." }, "outside_root"], [{ path: "dist/a b.jpg" }, "unsupported_format"], [{}, "invalid_argument"]]) {
    assert.equal((await call(client, "analyze_url_images", args)).error.code, code);
  }
});
