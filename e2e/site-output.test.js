// What `site` publishes, and what becomes of the copy when a run fails or another runs beside it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, readFileSync, rmSync, statSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import sharp from "sharp";

import { photo } from "./support/pages.js";
import { contents, html, optimise, writeSite } from "./support/site.js";
import { binary, run, sandbox } from "./support/trimsail.js";

const STATIC = ["--mode", "static"];
const jpeg = await photo(300, 200);

test("a rerun that cannot write leaves the last copy as it was", async (t) => {
  const box = sandbox(t);
  writeSite(box, { "index.html": "<img src=a.jpg>", "old.html": "old", "a.jpg": jpeg });
  await optimise(box, ...STATIC);
  const before = contents(box.path("out"));
  rmSync(box.path("dist/old.html"));
  writeSite(box, { "index.html": `<img src=a.jpg>${"new ".repeat(300_000)}` });
  // A limit on the size of files stands in for a full disk.
  const limited = ["-c", 'trap "" XFSZ; ulimit -f 500; exec "$@"', "sh", binary, "site", "dist", "-o", "out", ...STATIC];
  assert.equal(spawnSync("sh", limited, { cwd: box.cwd, env: box.env }).status, 1);
  assert.deepEqual(contents(box.path("out")), before);
});

test("runs at the same time all succeed, and leave one whole copy", async (t) => {
  const box = sandbox(t);
  const pages = Array.from({ length: 150 }, (_, number) => [`${number}/index.html`, `<img src=../a.jpg>${number}`]);
  writeSite(box, { ...Object.fromEntries(pages), "a.jpg": jpeg });
  await Promise.all([1, 2, 3, 4].map(() => optimise(box, ...STATIC)));
  await optimise(box, ...STATIC, { output: "alone" });
  assert.deepEqual(contents(box.path("out")), contents(box.path("alone")));
});

test("files keep their modes, and a file may become a folder", async (t) => {
  const box = sandbox(t);
  writeSite(box, { "index.html": "<img src=a.jpg>", "a.jpg": jpeg, "form.cgi": "#!/bin/sh", news: "soon" });
  const modes = () => ["index.html", "form.cgi"].map((name) => statSync(box.path("out", name)).mode & 0o777);
  chmodSync(box.path("dist/index.html"), 0o640);
  chmodSync(box.path("dist/form.cgi"), 0o755);
  await optimise(box, ...STATIC);
  assert.deepEqual(modes(), [0o640, 0o755]);

  chmodSync(box.path("dist/form.cgi"), 0o700);
  rmSync(box.path("dist/news"));
  writeSite(box, { "news/index.html": "now" });
  await optimise(box, ...STATIC);
  assert.deepEqual([modes(), readFileSync(box.path("out/news/index.html"), "utf8")], [[0o640, 0o700], "now"]);
});

test("no image in the copy says where it was taken, and each keeps its pixels and copyright", async (t) => {
  const box = sandbox(t);
  const exif = { IFD0: { Copyright: "The bakery" }, IFD3: { GPSLatitudeRef: "N", GPSLatitude: "12/1 34/1 56/1" } };
  const tagged = await sharp(jpeg).withExif(exif).jpeg({ quality: 95 }).toBuffer();
  const inline = `data:image/jpeg;base64,${tagged.toString("base64")}`;
  const names = ["shown.jpg", "social.jpg", "unused.jpg", "no-extension"];
  writeSite(box, {
    "index.html": html(`<meta property="og:image" content="social.jpg">`, `<img src="shown.jpg"><img src="${inline}">`),
    "map.svg": `<svg><image href="${inline.replace(/.{76}/g, "$&&#10;")}"/></svg>`,
    ...Object.fromEntries(names.map((name) => [name, tagged])),
  });
  const report = await optimise(box, ...STATIC);
  assert.deepEqual(report.locationsRemoved, ["index.html", "map.svg", ...names].sort());

  const copy = contents(box.path("out"));
  const embedded = ["index.html", "map.svg"].map((name) => Buffer.from(/base64,(.*?)"/.exec(copy[name])[1].replaceAll("&#10;", ""), "base64"));
  const latitude = Buffer.from(new Uint32Array([12, 1, 34, 1, 56, 1]).buffer);
  assert.ok(tagged.includes(latitude));
  for (const bytes of [...Object.values(copy), ...embedded]) assert.ok(!bytes.includes(latitude));
  for (const bytes of [...names.map((name) => copy[name]), ...embedded]) {
    assert.deepEqual(await sharp(bytes).raw().toBuffer(), await sharp(tagged).raw().toBuffer());
    assert.ok(bytes.includes("The bakery"));
  }
});

test("a stylesheet that loses a location still matches its integrity", async (t) => {
  const box = sandbox(t);
  const tagged = await sharp(jpeg).withExif({ IFD3: { GPSLatitudeRef: "N", GPSLatitude: "12/1 34/1 56/1" } }).toBuffer();
  const sheet = `h1{background:url(data:image/jpeg;base64,${tagged.toString("base64")})}`;
  const page = (css) => html(`<link rel=stylesheet href=a.css integrity="sha384-${createHash("sha384").update(css).digest("base64")}">`, "");
  writeSite(box, { "index.html": page(sheet), "a.css": sheet });
  await optimise(box, ...STATIC);
  const copy = contents(box.path("out"));
  assert.notEqual(String(copy["a.css"]), sheet);
  assert.equal(String(copy["index.html"]), page(copy["a.css"]));
});

test("what is private stays out and is named, and what visitors or the host need is copied", async (t) => {
  const box = sandbox(t);
  const secrets = [".env", ".ssh/id_rsa", ".npmrc", "server.pem", "backup.sql", "token.json", "passwords.txt", "a.kdbx", "#index.html#",
    ".index.html.swp", "index.bak.html", "_drafts/plan.html", "_drafts/plan.jpg", "config.php~"];
  const needed = {
    "index.html": `<a href="old/">Archive</a><a href=".env">Oops</a><p>Never publish token.json<script src="app.js"></script>`,
    "old/index.html": `<a href="../sample.sql">Sample</a>`,
    "sample.sql": "select 1",
    "app.js": `show("photos/old/" + number + ".jpg")`,
    "photos/old/1.jpg": jpeg,
    "robots.txt": "Disallow: /_drafts/",
    "mail.php": "<?php require __DIR__ . '/private/mailer.php';",
    "private/mailer.php": "<?php",
    "locales/login.json": "{}",
    ...Object.fromEntries([".well-known/security.txt", ".htaccess", "_headers", ".nojekyll"].map((name) => [name, ""])),
  };
  writeSite(box, { ...needed, ...Object.fromEntries(secrets.map((name) => [name, `SECRET <img src="plan.jpg">`])) });
  symlinkSync(".env", box.path("dist/settings.txt"));
  const report = await optimise(box, ...STATIC, "--keep", "locales");
  assert.deepEqual(report.leftOut.map(({ path }) => path).sort(), [...secrets, "settings.txt"].sort());
  assert.deepEqual(Object.keys(contents(box.path("out"))), [".trimsail-site.json", ...Object.keys(needed)].sort());
});

test("a compressed copy of a page is not served in place of the new page", async (t) => {
  const box = sandbox(t);
  const page = "<img src=a.jpg>";
  writeSite(box, { "index.html": page, "index.html.gz": gzipSync(page), "same.html": "", "same.html.gz": gzipSync(""), "a.jpg": jpeg });
  assert.match((await optimise(box, ...STATIC)).warnings.join(), /index\.html\.gz, were left out/);
  assert.deepEqual(Object.keys(contents(box.path("out"))).filter((name) => name.endsWith(".gz")), ["same.html.gz"]);
});

test("an image that WebP cannot hold is left with that reason", async (t) => {
  const box = sandbox(t);
  writeSite(box, { "index.html": "<img src=a.jpg>", "a.jpg": await photo(16, 17_000) });
  const [{ reason, message }] = (await optimise(box, ...STATIC)).leftAlone;
  assert.equal(reason, "not_encoded");
  assert.match(message, /16,?383/);
});

test("a photo that names Adobe RGB in EXIF alone keeps the colours that browsers draw", async (t) => {
  const box = sandbox(t);
  const green = sharp({ create: { width: 320, height: 240, channels: 3, background: { r: 60, g: 160, b: 70 } } });
  const exif = Buffer.from(
    "ffe10052457869660000" + "4d4d002a00000008" + "0001" + "876900040000000100" + "00001a" + "00000000" +
    "0002" + "a001000300000001ffff0000" + "a00500040000000100000038" + "00000000" + "0001" + "000100020000000452303300" + "00000000", "hex");
  const plain = await green.jpeg({ quality: 95 }).toBuffer();
  writeSite(box, { "index.html": "<img src=a.jpg>", "a.jpg": Buffer.concat([plain.subarray(0, 2), exif, plain.subarray(2)]) });
  const [{ variants }] = (await optimise(box, ...STATIC)).files;
  const red = async (file) => (await sharp(box.path(file)).raw().toBuffer())[0];
  assert.ok(Math.abs((await red(`out/${variants[0].name}`)) - 60) <= 3);
  // `convert` follows the tag, which shows that the file has one.
  await run(box, ["convert", "dist/a.jpg", "-o", "viewed"]);
  assert.ok((await red("viewed/a.webp")) < 20);
});
