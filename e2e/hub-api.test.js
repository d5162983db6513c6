// The hub's API and pages, on one machine and on several.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { eventually, stop } from "./support/backends.js";
import { COMMERCIAL, guest, onBothSetUps, passHumanCheck, startHub, visitor, withoutPreviews } from "./support/hub.js";
import { site, zip } from "./support/zip.js";

const put = (url, body) => fetch(url, { method: "PUT", body, headers: { "content-type": "application/zip", "x-upsert": "true" } });

/** The environment of a worker whose Chromium hangs until the test ends, so that a job with `capture: always` does. */
function hangingBrowser(t) {
  const folder = mkdtempSync(join(tmpdir(), "trimsail-browser-"));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, "chromium"), `#!/bin/sh\nenv > ${folder}/env\nwhile [ -d ${folder} ]; do sleep 0.2; done`, { mode: 0o755 });
  const seen = () => eventually(() => readdirSync(folder).includes("env") && readFileSync(join(folder, "env"), "utf8"));
  return { env: { TRIMSAIL_CHROMIUM: join(folder, "chromium") }, seen };
}

onBothSetUps((start) => {
  test("the requests of WPConvert's client", async (t) => {
    const hub = await start(t);
    const api = await hub.account("ada@example.org");
    assert.match(api.key, /^wpc_live_\w+$/);
    const { capabilities } = await hub.as()("/api/convert/quota", null, { authorization: `Bearer ${api.key}` });
    assert.deepEqual(capabilities.conversion, { can_start: true, mode: "full", consumes: "none", reason: "unlimited" });

    const request = { project_name: "my-shop", export_type: "theme", idempotencyKey: "wpconvert-cli-1" };
    const submitted = await api.submit(site(), request);
    const job = await api.ended(submitted);
    assert.deepEqual([submitted.http, job.status, job.download_available, job.preview_only], [202, "done", true, false]);
    const replay = await api.submit(site(), request);
    assert.deepEqual([replay.http, replay.jobId, replay.idempotent_replay], [200, job.jobId, true]);
    assert.equal((await api.submit(site("Other"), request)).code, "idempotency_payload_mismatch");

    const { download_url, name } = await api(`/api/download/${job.jobId}`);
    const theme = Buffer.from(await (await fetch(download_url)).arrayBuffer());
    assert.deepEqual([name, theme.length, theme.includes("my-shop/style.css")], ["my-shop.zip", job.theme_size, true]);
    const { playground_url } = await api("/api/playground/sessions", { projectId: job.jobId });
    const blueprint = await fetch(new URL(playground_url).searchParams.get("blueprint-url"));
    const previewed = await fetch((await blueprint.json()).steps[0].themeData.url);
    for (const { headers } of [blueprint, previewed]) assert.equal(headers.get("access-control-allow-origin"), new URL(playground_url).origin);

    const { jobId, signedUrl } = await api("/api/convert/upload-url", {});
    assert.equal((await api("/api/convert/from-storage", { jobId })).code, "not_found");
    const puts = [await put(signedUrl, site()), await put(signedUrl, site()), await put(signedUrl, site("Other"))];
    assert.deepEqual(puts.map((answer) => answer.status), [200, 200, 409]);
    assert.equal((await api.ended(await api("/api/convert/from-storage", { jobId, project_name: "large" }))).status, "done");
    assert.equal((await api("/api/convert/from-storage", { jobId, project_name: "large" })).idempotent_replay, true);

    assert.equal((await hub.as()("/healthz")).ok, true);
    assert.match(await (await fetch(`${hub.url}/metrics`)).text(), /_count\{route="\/api\/convert",status="202"\} 1\n/);
    assert.ok(hub.server.log.trim().split("\n").every((line) => JSON.parse(line).level));
    assert.equal((await visitor(hub.url)("/signup")).http, 403);
    assert.equal((await hub.as()("/api/cli/device", { kind: "guest" })).code, "sign_in_required");
  });

  test("every job route refuses another account's key, a wrong key and none", async (t) => {
    const hub = await start(t, COMMERCIAL);
    await hub.admin("add-credits", "ada@example.org", "2");
    const [owner, stranger] = [await hub.account("ada@example.org"), await hub.account("eve@example.org")];
    const { jobId } = await owner.convert(site(), { idempotencyKey: "k" });
    const upload = await owner("/api/convert/upload-url", {});
    await put(upload.signedUrl, site());
    const aboutOneJob = {
      "/api/convert/{jobId}/status": null,
      "/api/convert/{jobId}/report": null,
      "/api/download/{jobId}": null,
      "/api/playground/sessions": { projectId: jobId },
      "/api/convert/from-storage": { jobId: upload.jobId },
      "/api/billing/checkout": { kind: "payg", jobId },
    };
    const aboutTheAccount = { "/api/convert/quota": null, "/api/convert/jobs": null, "/api/convert": new FormData(), "/api/convert/upload-url": {}, "/api/cli/guest": {}, "/api/cli/logout": {} };
    const routes = { ...aboutOneJob, ...aboutTheAccount };
    const { paths } = await hub.as()("/openapi.json");
    assert.ok(Object.values(paths).flatMap(Object.values).flatMap(({ responses }) => Object.values(responses)).every(({ description }) => description));
    assert.deepEqual(Object.keys(routes).sort(), Object.keys(paths).filter((path) => !Object.values(paths[path])[0].security).sort());

    const ask = async (api, route) => (await api(route.replace("{jobId}", jobId), routes[route])).code;
    for (const route of Object.keys(routes)) {
      assert.deepEqual([await ask(hub.as(), route), await ask(hub.as("wpc_live_wrong"), route)], ["missing_credentials", "invalid_api_key"], route);
    }
    const passerBy = await guest(hub);
    for (const route of Object.keys(aboutOneJob)) {
      assert.deepEqual([await ask(stranger, route), await ask(passerBy, route)], ["not_found", "not_found"], route);
    }
    assert.equal((await stranger("/api/billing/checkout", { kind: "payg", jobId, guest_token: owner.key })).code, "not_found");
    assert.deepEqual((await stranger("/api/convert/jobs")).jobs, []);
    const { jobId: ownId } = await stranger.convert(site(), { idempotencyKey: "k" });
    assert.notEqual(ownId, jobId);

    const page = visitor(hub.url);
    await page.signUp("mallory@example.org");
    for (const action of ["download", "preview", "unlock"]) assert.equal((await page("/account", { action, job: jobId })).http, 404);

    const [ticket] = /[^/]+(?=\/blueprint)/.exec((await stranger("/api/playground/sessions", { projectId: ownId })).blueprint_url);
    for (const path of [`previews/${ticket.replace(ownId, jobId)}/theme.zip`, `themes/${ticket}`, `themes/${jobId}`]) {
      assert.equal((await hub.as()(`/api/${path}`)).code, "link_expired");
    }
    assert.equal((await put(`${hub.url}/api/uploads/${upload.jobId}`, site())).status, 403);
  });

  test("fifty submissions against one credit start one job, and a failure returns it", async (t) => {
    const hub = await start(t, [...withoutPreviews(t), "--no-worker"]);
    const api = await hub.account("ada@example.org");
    await hub.admin("add-credits", "ada@example.org", "1");
    const answers = await Promise.all(Array.from({ length: 50 }, (_, index) => api.submit(zip({ [`${index}.txt`]: "no front page" }))));
    const [accepted, ...others] = answers.sort((first, second) => first.http - second.http);
    assert.deepEqual([accepted.http, new Set(others.map((answer) => answer.code))], [202, new Set(["insufficient_credits"])]);
    assert.equal((await api(`/api/download/${accepted.jobId}`)).code, "conversion_not_ready");

    await hub.admin("add-credits", "ada@example.org", "1");
    const busy = await api.submit();
    assert.deepEqual([busy.code, busy.headers.get("retry-after")], ["too_many_active_jobs", "5"]);
    await hub.start(["worker"]);
    assert.match((await api.ended(accepted)).error, /no index\.html/);
    assert.equal((await api.usage()).payg_credits, 2);
    await eventually(async () => (await hub.files()).length === 0);
  });

  test("hostile uploads are refused, and cost nothing", async (t) => {
    const hub = await start(t, COMMERCIAL);
    const api = await guest(hub);
    const many = Object.fromEntries(Array.from({ length: 50_001 }, (_, index) => [index, ""]));
    for (const [archive, code, cause] of [
      [site("", { "../outside.html": "x" }), "invalid_archive", /outside itself/],
      [site("", { "page.html": { content: "../outside.html", mode: 0o120777 } }), "invalid_archive", /symbolic link/],
      [site("", { "zeros.bin": { content: "0", size: 2 ** 30 } }), "file_too_large", /unpacks to/],
      [zip(many), "file_too_large", /over 50000 files/],
      [site("", { "film.mp4": Buffer.alloc(51 << 20) }), "file_too_large", /50 MB/],
      [Buffer.from("<!doctype html>"), "invalid_archive", /not a readable zip/],
    ]) {
      const { error } = await api.submit(archive);
      assert.equal(error?.code, code);
      assert.match(error.message, cause);
    }
    for (const fields of [{ project_name: "a\0b" }, { export_type: "elementor" }, { capture: "maybe" }, { note: "x".repeat(8 << 20) }]) {
      assert.equal((await api.submit(site(), fields)).code, "invalid_request");
    }
    assert.ok((await api.status("a%00b")).http < 500);
    assert.equal((await api.convert(site("", { "a.txt": { content: "longer than it says", size: 1 } }))).failure.code, "invalid_archive");
    assert.equal((await api.usage()).free_previews.remaining, 3);
  });

  test("a file that is stored in several parts comes back whole", async (t) => {
    const api = await (await start(t)).account("ada@example.org");
    const film = randomBytes(11 << 20);
    const { jobId, theme_size } = await api.convert(site("<video src=film.mp4></video>", { "film.mp4": film }));
    const theme = Buffer.from(await (await fetch((await api(`/api/download/${jobId}`)).download_url)).arrayBuffer());
    assert.deepEqual([theme.length, theme.includes(film)], [theme_size, true]);
  });

  test("a theme expires", async (t) => {
    const hub = await start(t, ["--keep", "2s"]);
    const api = await hub.account("ada@example.org");
    const { jobId } = await api.convert();
    await eventually(async () => (await hub.files()).length === 0);
    assert.deepEqual([(await api(`/api/download/${jobId}`)).code, (await api.status(jobId)).download_available], ["theme_expired", false]);
  });

  test("forms need their token, and sign-in, links and guests are rate limited", async (t) => {
    const hub = await start(t, COMMERCIAL);
    const [page, other] = [visitor(hub.url), visitor(hub.url)];
    assert.match((await page.signUp("<b>ada</b>@example.org")).html, /&lt;b&gt;ada/);
    const [, foreign] = /name="csrf" value="(\w+)"/.exec((await other("/signin")).html);
    for (const path of ["/account", "/signout", "/signin", "/signup", "/password", "/forgot", "/account/password", "/device"]) {
      assert.match((await page(path, { csrf: foreign, action: "create_key" })).html, /form is out of date/, path);
    }
    const { html } = await page("/account", { action: "create_key" });
    const [[key], [, hash]] = [/wpc_live_\w+/.exec(html), /name="hash" value="(\w+)"/.exec(html)];
    assert.equal((await hub.as(key).usage()).plan, "free");
    await page("/account", { action: "revoke_key", hash });
    assert.equal((await hub.as(key)("/api/convert/quota")).code, "invalid_api_key");

    // An account that the operator made cannot be claimed by signing up, only by the operator's link.
    const ticket = new URL(await hub.admin("password-link", "Bo@example.org")).searchParams.get("ticket");
    assert.equal((await other.signUp("bo@example.org")).http, 409);
    assert.match((await other("/password", { ticket, password: "long enough" })).html, /bo@example\.org/);
    assert.equal((await other("/password", { ticket, password: "another one" })).http, 400);
    await other("/signout", {});
    await other("/signin");
    const signIn = (password) => other("/signin", { email: "bo@example.org", password });
    assert.match((await signIn("long enough")).html, /API keys/);
    await hub.admin("lock-out", "bo@example.org");
    assert.doesNotMatch((await other("/account")).html, /API keys/);
    for (let attempt = 0; attempt < 10; attempt++) assert.equal((await signIn("long enough")).http, 403);
    assert.equal((await signIn("long enough")).http, 429);

    const open = hub.as();
    const { user_code: code, device_code } = await open("/api/cli/device", { kind: "guest" });
    assert.equal((await open("/api/cli/device/token", { device_code })).code, "authorization_pending");
    assert.equal((await page("/device", { code, decision: "approve", proof: "none" })).http, 403);
    await page("/device", { code, decision: "deny" });
    assert.equal((await open("/api/cli/device/token", { device_code })).code, "access_denied");
    const checks = [];
    for (let count = 0; count < 6; count++) checks.push(await passHumanCheck(hub));
    assert.deepEqual(checks.map((check) => check.http), [200, 200, 200, 200, 200, 429]);
    const trade = async () => (await open("/api/cli/device/token", { device_code: checks[0].device_code })).code;
    assert.deepEqual([await trade(), await trade()], [undefined, "expired_token"]);
    // Without --behind-proxy, the header changes nothing.
    const link = () => open("/api/cli/device", {}, { "x-forwarded-for": `192.0.2.${Math.floor(Math.random() * 255)}` });
    const limited = await eventually(() => link().then((answer) => answer.code && answer), 20);
    assert.deepEqual([limited.code, limited.headers.get("retry-after")], ["rate_limited", String(limited.error.retry_after)]);
  });
});

test("the job of a worker that is killed is taken up again, and one that takes too long fails", async (t) => {
  const browser = hangingBrowser(t);
  const hub = await startHub(t, ["--no-worker"], { ...browser.env, TRIMSAIL_HUB_SECRET: "not for the job's eyes, at any length" });
  const [api, worker] = [await hub.account("ada@example.org"), await hub.start(["worker"])];
  const job = await api.submit(site(), { capture: "always" });
  assert.doesNotMatch(await browser.seen(), /not for the job/);
  await stop(worker);
  const killedAt = Date.now();
  const heir = await hub.start(["worker", "--job-timeout", "2s"]);
  assert.match((await api.ended(job)).error, /took over 2 s/);
  assert.match(heir.log, /"attempt":2/);
  assert.ok(Date.now() - killedAt < 60_000);
});

test("a job over its memory fails, and the hub goes on", async (t) => {
  // Which allocation fails, the HTML parser's or another, depends on the limit.
  for (const mebibytes of ["96", "112", "128"]) {
    const api = await (await startHub(t, ["--job-memory", mebibytes])).account("ada@example.org");
    assert.equal((await api.convert(site("<p>a".repeat(2_000_000)))).failure.code, "limit_exceeded");
    assert.equal((await api.convert()).status, "done");
  }
});

test("a job's Chromium reaches the upload and nothing else", async (t) => {
  let visits = 0;
  const neighbour = createServer((_, response) => response.end(String(++visits)));
  await once(neighbour.listen(0, "127.0.0.1"), "listening");
  t.after(() => neighbour.close());
  const address = `http://127.0.0.1:${neighbour.address().port}`;
  const script = `fetch("${address}/fetch").catch(() => {});
    fetch("/title.txt").then((answer) => answer.text()).then((title) => { document.title = title; root.innerHTML = "<h1>Drawn</h1><img src=${address}/img>"; });`;
  const api = await (await startHub(t)).account("ada@example.org");
  const files = { "index.html": "<!doctype html><div id=root></div><script src=app.js></script>", "app.js": script, "title.txt": "From the upload" };
  const { jobId, error } = await api.convert(zip(files), { capture: "always" });
  assert.equal(error, null);
  assert.deepEqual([(await api(`/api/convert/${jobId}/report`)).pages[0].title, visits], ["From the upload", 0]);
});

test("keys and passwords are stored as hashes, links come from --public-url, and Turnstile decides where it is set", async (t) => {
  const turnstile = createServer(async (request, response) => response.end(JSON.stringify({ success: (await text(request)) === "secret=s&response=human" })));
  await once(turnstile.listen(0, "127.0.0.1"), "listening");
  t.after(() => turnstile.close());
  const env = { TURNSTILE_SITE_KEY: "k", TURNSTILE_SECRET_KEY: "s", TURNSTILE_VERIFY_URL: `http://127.0.0.1:${turnstile.address().port}` };
  const hub = await startHub(t, [...COMMERCIAL, "--public-url", "https://hub.example.org"], env);
  const { user_code: code, verification_uri } = await hub.as()("/api/cli/device", { kind: "guest" });
  assert.equal(verification_uri, "https://hub.example.org/device");
  const page = visitor(`http://${hub.server.address}`);
  const { html, headers } = await page(`/device?code=${code}`);
  assert.match(html, /data-sitekey="k"/);
  assert.match(headers.get("set-cookie"), /^__Host-.*HttpOnly.*Secure/);
  const answer = async (response) => (await page("/device", { code, decision: "approve", "cf-turnstile-response": response })).http;
  assert.deepEqual([await answer("robot"), await answer("human")], [403, 200]);

  await page.signUp("ada@example.org");
  const secrets = [await hub.admin("create-key", "ada@example.org"), await hub.admin("issue-licence", "ada@example.org"), "long enough"];
  const stored = Buffer.concat(["hub.sqlite", "hub.sqlite-wal"].map((name) => readFileSync(join(hub.box.state, "hub", name))));
  assert.deepEqual([stored.includes("$argon2id$"), secrets.filter((secret) => stored.includes(secret))], [true, []]);
});
