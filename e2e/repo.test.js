// `repo` and `optimize_repo`, on real git repositories. The parsers have their own tests in crates/repo.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";

import sharp from "sharp";

import { example } from "./support/pages.js";
import { binary, connect, project, run, sandbox } from "./support/trimsail.js";

const small = () => sharp(example("sunset.jpg")).resize(240);
const png = await small().png().toBuffer();
const jpeg = await small().jpeg({ quality: 100 }).toBuffer();
const PAGE = '<meta property="og:image" content="/img/card.jpg">\r\n<img src="/img/hero.png"><!-- /img/hero.png -->\r\n';
const SITE = { "index.html": PAGE, "public/img/hero.png": png, "public/img/card.jpg": jpeg, "public/img/unused.png": png, "tests/shot.png": png };

function write(box, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(box.path(name)), { recursive: true });
    writeFileSync(box.path(name), content);
  }
}

function repository(t, files) {
  const box = sandbox(t);
  Object.assign(box.env, { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" });
  const git = (...args) => execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...args], { cwd: box.cwd, env: box.env, encoding: "utf8" });
  write(box, files);
  git("init", "--quiet");
  git("add", ".");
  git("commit", "--quiet", "--message", "Start");
  return { ...box, git, changes: () => git("status", "--porcelain", "--untracked-files=all").split("\n").filter(Boolean) };
}

async function repo(box, ...args) {
  const { status, stdout } = await run(box, ["repo", "--json", ...args]);
  const report = JSON.parse(stdout.trim().split("\n").at(-1)).data;
  return { status, ...report, plan: Object.fromEntries((report.images ?? []).map((image) => [image.path, image.reason ?? image.action])) };
}

test("the plan changes nothing, writing applies it, and a second run finds nothing", async (t) => {
  const box = repository(t, SITE);
  const planned = await repo(box, ".");
  assert.deepEqual(planned.plan, { "public/img/hero.png": "convert", "public/img/card.jpg": "social_card", "tests/shot.png": "fixture" });
  assert.deepEqual(planned.unnamed, [{ path: "public/img/unused.png", bytes: png.length }]);
  assert.match((await run(box, ["repo"])).stdout, /^\+<img src="\/img\/hero.webp"><!-- \/img\/hero.png -->$/m);
  assert.deepEqual(box.changes(), []);

  assert.deepEqual(await repo(box, "--write"), { ...planned, written: true, warnings: ["git does not hold the WebP files yet; add them when you commit"] });
  assert.deepEqual(box.changes(), [" M index.html", " M public/img/card.jpg", " D public/img/hero.png", "?? public/img/hero.webp"]);
  assert.equal(readFileSync(box.path("index.html"), "utf8"), PAGE.replace("hero.png", "hero.webp"));
  const made = ["hero.webp", "card.jpg"].map((name) => readFileSync(box.path("public/img", name)));
  assert.equal(planned.saved_bytes, png.length + jpeg.length - made[0].length - made[1].length);
  const headers = await Promise.all(made.map((bytes) => sharp(bytes).metadata()));
  assert.deepEqual(headers.map(({ format, width }) => [format, width]), [["webp", 240], ["jpeg", 240]]);

  assert.equal((await repo(box, "--check")).status, 0);
  box.git("add", ".");
  const again = await repo(box, "--write");
  assert.deepEqual([again.saved_bytes, again.edits, again.plan["public/img/card.jpg"]], [0, [], "already_compressed"]);
});

test("an image that git does not hold is measured and never changed", async (t) => {
  const page = ["new", "edited", "hidden"].map((name) => `<img src=${name}.jpg>`).join("");
  const box = repository(t, { "index.html": page, "edited.jpg": png, "hidden.jpg": png });
  box.git("update-index", "--assume-unchanged", "hidden.jpg");
  write(box, { "new.jpg": jpeg, "edited.jpg": jpeg, "hidden.jpg": jpeg });
  const report = await repo(box, "--write");
  assert.deepEqual(Object.values(report.plan), Array(3).fill("not_committed"));
  assert.deepEqual(box.changes(), [" M edited.jpg", "?? new.jpg"]);
  assert.ok(readFileSync(box.path("hidden.jpg")).equals(jpeg));
  assert.equal((await repo(box, "--check", `${report.uncommitted_saving}`)).status, 0);
  assert.equal((await repo(box, "--check", `${report.uncommitted_saving - 1}`)).status, 1);
});

test("outside git there is a plan, and writing is refused", async (t) => {
  const box = sandbox(t);
  write(box, SITE);
  assert.equal((await repo(box)).converted, 1);
  const refused = await repo(box, "--write");
  assert.deepEqual([refused.status, existsSync(box.path("public/img/hero.png"))], [2, true]);
  assert.match(refused.error.message, /not in a git repository/);
});

test("a name stays where git, a link, the user or a file outside the folder needs it", async (t) => {
  const names = ["ignored", "taken", "target", "asked", "outside", "excluded", "free"];
  const box = repository(t, {
    ...Object.fromEntries(names.map((name) => [`site/${name}.jpg`, jpeg])),
    "site/broken.jpg": "not an image",
    "site/index.html": [...names, "broken", "alias"].map((name) => `<img src=${name}.jpg>`).join(""),
    "README.md": "![](site/outside.jpg)",
    ".gitignore": "ignored.webp\ntaken.webp",
    "site/taken.webp": "mine",
  });
  symlinkSync("target.jpg", box.path("site/alias.jpg"));
  const { plan } = await repo(box, "site", "--write", "--keep-name", "/asked.jpg", "--exclude", "excluded.*");
  assert.deepEqual(
    [...names, "broken", "alias"].map((name) => plan[`site/${name}.jpg`]),
    ["git_rules", "name_taken", "fixed_file", "requested", "fixed_file", "excluded", "convert", "unreadable", "linked"],
  );
  assert.equal(readFileSync(box.path("site/taken.webp"), "utf8"), "mine");
});

test("a repository inside this one is searched and never changed", async (t) => {
  const box = repository(t, { "index.html": "<img src=a.jpg>", "a.jpg": jpeg });
  write(box, { "inner/b.html": "<img src=/a.jpg><img src=b.jpg>", "inner/b.jpg": jpeg });
  box.git("init", "--quiet", "inner");
  assert.deepEqual((await repo(box)).plan, { "a.jpg": "fixed_file", "inner/b.jpg": "vendored" });
});

test("a source that a framework resizes keeps more detail", async (t) => {
  const weight = async (dependencies) => {
    const box = repository(t, { "package.json": JSON.stringify({ dependencies }), "a.js": "import a from './a.png'", "a.png": png });
    return (await repo(box)).bytes_after;
  };
  assert.ok((await weight({ next: "15" })) > 1.2 * (await weight({ vite: "7" })));
});

test("an agent plans and writes over MCP, inside its root", async (t) => {
  const box = repository(t, SITE);
  const client = await connect(t, box, ["--root", "."]);
  const call = async (who, args) => (await who.callTool({ name: "optimize_repo", arguments: args })).structuredContent;
  assert.deepEqual([(await call(client, { path: "." })).written, box.changes()], [false, []]);
  assert.equal((await call(client, { path: ".", write: true })).converted, 1);
  assert.ok(existsSync(box.path("public/img/hero.webp")));
  const confined = await connect(t, box, ["--root", "public"]);
  assert.equal((await call(confined, { path: "public" })).error.code, "outside_root");
});

test("the action writes the table as the job's summary, and fails over its limit", (t) => {
  const box = repository(t, { "index.html": "<img src='a|[b].png'>", "a|[b].png": png });
  const script = readFileSync(join(project, "action.yml"), "utf8").split("run: |\n").at(-1);
  const summary = join(box.cwd, "../summary.md");
  const step = (inputs) => {
    const env = { ...box.env, PATH: dirname(binary) + delimiter + box.env.PATH, GITHUB_STEP_SUMMARY: summary, FOLDER: ".", KEEP_NAME: "", EXCLUDE: "", ...inputs };
    return spawnSync("bash", ["-eo", "pipefail", "-c", script], { cwd: box.cwd, env }).status;
  };
  assert.equal(step({ ALLOWED_BYTES: "1000" }), 1);
  assert.match(readFileSync(summary, "utf8"), /^\| a\\\|\\\[b\\\]\.png \| .+ \| index\.html:1 \| to WebP \|$/m);
  assert.equal(step({ ALLOWED_BYTES: "1000", EXCLUDE: "other\n*.png\n" }), 0);
});

test("as a git hook, it stops a heavy image until writing has made it light", async (t) => {
  const box = repository(t, { "index.html": "<img src=a.png>" });
  write(box, { ".git/hooks/pre-commit": '#!/bin/sh\nexec "$TRIMSAIL" repo --check 1000 --quiet 2> /dev/null', "a.png": png });
  chmodSync(box.path(".git/hooks/pre-commit"), 0o755);
  box.env.TRIMSAIL = binary;
  box.git("add", ".");
  assert.throws(() => box.git("commit", "--message", "Add"));
  await repo(box, "--write");
  box.git("add", ".");
  box.git("commit", "--message", "Add");
  assert.equal(box.git("ls-files"), "a.webp\nindex.html\n");
});

test("no image is renamed while a part of the repository is not checked out", async (t) => {
  const sparse = repository(t, { ...SITE, "blog/post.html": '<img src="/img/hero.png">' });
  sparse.git("sparse-checkout", "set", "public");
  const withSubmodule = repository(t, SITE);
  withSubmodule.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},themes/plain`);
  mkdirSync(withSubmodule.path("themes/plain"), { recursive: true });
  for (const box of [sparse, withSubmodule]) assert.equal((await repo(box, ".")).plan["public/img/hero.png"], "not_checked_out");
});
