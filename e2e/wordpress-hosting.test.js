// A theme on WordPress as hosts set it up: in a subfolder, with either kind of permalink, and with content already there.
import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, extname, join } from "node:path";
import { test } from "node:test";

import { openBrowser } from "./support/browser.js";
import { project, run, sandbox } from "./support/trimsail.js";
import { logIn, openEditor, startWordPress } from "./support/wordpress.js";

/** Serves a folder as a plain host does, without CORS, and returns its origin. */
async function serve(t, folder) {
  const types = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };
  const server = createServer((request, response) => {
    const path = join(folder, decodeURIComponent(request.url).replace(/\/$/, "/index.html"));
    try {
      response.setHeader("content-type", types[extname(path)] ?? "application/octet-stream").end(readFileSync(path));
    } catch {
      response.writeHead(404).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Every element with its classes, text, place and colour, but for the hidden fields that a form gets. */
function layout(tab) {
  return tab.locator("body, body :not([data-trimsail-trap], [data-trimsail-trap] *)").evaluateAll((nodes) =>
    nodes.map((node) => {
      const { x, y, width, height } = node.getBoundingClientRect();
      return [node.localName, node.className, node.innerText, x, y, width, height, globalThis.getComputedStyle(node).color].join();
    }),
  );
}

test("a theme in a subfolder, on a site that has content, with styles and images from another origin", async (t) => {
  const box = sandbox(t);
  cpSync(join(project, "examples/site"), box.path("club"), { recursive: true });
  cpSync(join(project, "examples/images/logo.png"), box.path("cdn/badge.png"));
  cpSync(join(project, "examples/images/logo.png"), box.path("club/img/fanion été.png"));
  writeFileSync(box.path("cdn/brand.css"), "h1 { color: rgb(1, 2, 3) }");
  const cdn = await serve(t, box.path("cdn"));
  const more = `<p>In<i class="flag"></i>line<img src="img/fanion été.png" width="9"> <span>a</span><b></b></p>
    <img id="far" src="${cdn}/badge.png" width="30"><pre>\n\n a <i></i>\n  b</pre><p>${cdn}/</p><script>[[0]][[0][0]]>1</script></main>`;
  const about = readFileSync(box.path("club/about.html"), "utf8");
  writeFileSync(box.path("club/about.html"), about.replace("</head>", `<link rel="stylesheet" href="${cdn}/brand.css"></head>`).replace("</main>", more));
  for (const path of ["tag/index.html", "tag/boats/index.html", "log/page/2/index.html"]) {
    mkdirSync(dirname(box.path("club", path)), { recursive: true });
    writeFileSync(box.path("club", path), `<!doctype html><title>${path}</title><style>[href^=http] { color: red }</style><a href="/">Home</a>`);
  }
  const name = `Club */ ?> "x" --> <b>`;
  assert.equal((await run(box, ["theme", "club", "--output", "club.zip", "--name", name])).status, 0);

  const source = await serve(t, box.path("club"));
  const site = await startWordPress(t, { server: "nginx", folder: "/sub/site" });
  await site.wp("post", "create", "--post_title=Mine", "--post_status=publish");
  await site.install(box.path("club.zip"));
  const browser = await openBrowser(t);
  const admin = await logIn(browser, site);

  await t.test("it asks first, then imports in as many requests as it needs", async () => {
    await admin.goto(`${site.url}/wp-admin/themes.php`);
    assert.equal((await admin.locator(".theme.active .theme-name").textContent()).trim(), `Active: ${name}`);
    assert.deepEqual(Object.keys(await site.pages()), ["sample-page"]);
    site.plugin("slow-host.php", "add_filter('trimsail_import_seconds', fn() => 0);");
    await admin.locator(".notice").getByRole("link", { name: "Import pages" }).click();
    await admin.getByRole("button", { name: "Import", exact: true }).click();
    await admin.getByText(/Importing: \d+ of \d+ steps/).waitFor();
    for (let request = 0; request < 32; request++) await site.get("/?rest_route=/wp/v2/types");
    await admin.getByText("are imported").waitFor();
    assert.equal(Object.keys(await site.pages()).length, 9);
    assert.equal(await site.wp("option", "get", "permalink_structure"), "");
  });

  for (const [kind, structure, address] of [["plain", "", /\/sub\/site\/\?page_id=\d+#join$/], ["pretty", "/%postname%/", /\/sub\/site\/about\/#join$/]]) {
    await t.test(`with ${kind} permalinks it is the source, element for element`, async () => {
      await site.setPermalinks(structure);
      const [before, after] = [await browser.newPage(), await browser.newPage()];
      const faults = [];
      after.on("response", (response) => response.status() >= 400 && faults.push(response.url()));
      after.on("pageerror", (error) => faults.push(error.message));
      for (const path of ["/", "/about.html", "/log/", "/tag/boats/", "/log/page/2/", "/log/first-race.html"]) {
        // With plain permalinks WordPress writes no rewrite rules, so Apache never hands it an old address.
        const isRedirected = kind === "pretty" || site.server !== "apache";
        const url = isRedirected ? site.url + path : await site.wp("eval", `echo Trimsail\\page_url('${path}');`);
        await Promise.all([before.goto(source + path), after.goto(url)]);
        assert.deepEqual(await layout(after), await layout(before), path);
        assert.equal(await after.title(), await before.title());
      }
      await after.getByRole("button").click();
      await after.getByText("High water at 18:42").waitFor();
      await after.getByRole("link", { name: "Join" }).click();
      await after.waitForURL(address);
      await after.getByLabel("Your name").fill("someone");
      await after.getByRole("button", { name: "Send" }).click();
      await after.getByText("Thank you").waitFor();
      assert.deepEqual(faults, []);
    });
  }

  await t.test("old files redirect, and a missing page gets the site's own 404", async () => {
    assert.match((await fetch(`${site.url}/img/regatta.jpg`)).url, /\/site\/img\/regatta\.jpg\.webp$/);
    const missing = await fetch(`${site.url}/no-such-page/`);
    assert.equal(missing.status, 404);
    assert.equal((await fetch(`${site.url}/404.html`, { redirect: "manual" })).status, 404);
    assert.doesNotMatch(await site.get("/wp-sitemap-posts-page-1.xml"), /404/);
    assert.match(await missing.text(), /^(?!.*<header.*<header).*Off the chart/s);
  });

  await t.test("the editor shows the other origin's styles and images, and every block is valid", async () => {
    const canvas = await openEditor(admin, site, (await site.pages()).about.id);
    assert.equal(await canvas.locator("main h1").evaluate((node) => globalThis.getComputedStyle(node).color), "rgb(1, 2, 3)");
    assert.equal(await canvas.locator("#far").evaluate((image) => image.decode().then(() => image.naturalWidth)), 512);
    assert.equal(await canvas.locator(".block-editor-warning").count(), 0);
  });

  assert.equal(site.log(), "");
});

test("on a fresh site, neither a picture nor WordPress's sample draft takes a page's address", async (t) => {
  const box = sandbox(t);
  cpSync(join(project, "examples/images/logo.png"), box.path("club/about.png"));
  for (const name of ["index", "about", "privacy-policy"]) {
    writeFileSync(box.path("club", `${name}.html`), `<!doctype html><title>${name}</title><img src="about.png">`);
  }
  assert.equal((await run(box, ["theme", "club"])).status, 0);
  const site = await startWordPress(t);
  await site.install(box.path("club.zip"));
  await site.get("/");
  assert.deepEqual(Object.keys(await site.pages()).sort(), ["about", "home", "privacy-policy"]);
  assert.match(await site.get("/about/"), /<title>about<\/title>/);
  assert.equal(await site.wp("option", "get", "permalink_structure"), "/%postname%/");
  assert.equal(site.log(), "");
});

test("on a WordPress as its installer leaves it, with unfiltered HTML turned off", async (t) => {
  const box = sandbox(t);
  const form = (name) => `<form id="contact"><textarea name="${name}" aria-label="${name}"></textarea><button>Send ${name}</button></form>`;
  const footer = `<footer><svg viewBox="0 0 9 9"><path d="M0 0h9"/></svg><p>Ours</p>${form("news")}</footer>`;
  mkdirSync(box.path("club/blog"), { recursive: true });
  for (const [path, main] of [
    ["index.html", `<h1>Home</h1><section id="contact">${form("message")}</section>`],
    ["blog/index.html", "<h1>Blog</h1>"],
    ["blog/race.html", "<h1>Race</h1><p>May 1, 2024</p>"],
  ]) {
    writeFileSync(box.path("club", path), `<!doctype html><title>Club</title><main>${main}</main>${footer}`);
  }
  assert.equal((await run(box, ["theme", "club"])).status, 0);
  const site = await startWordPress(t);
  site.plugin("host.php", `define('DISALLOW_UNFILTERED_HTML', true);
    add_filter('pre_wp_mail', '__return_true');
    add_action('init', fn() => register_post_type('event', ['public' => true]));
    add_action('wp_head', fn() => print apply_filters('wpseo_metadesc', ''));`);
  await site.setPermalinks("/%year%/%monthnum%/%day%/%postname%/");
  await site.install(box.path("club.zip"));
  await site.get("/");

  await t.test("articles keep their addresses", async () => {
    assert.equal((await fetch(`${site.url}/blog/race.html`)).url, `${site.url}/blog/race/`);
  });

  await t.test("forms that share their id with other elements lose no message", async () => {
    const visitor = await (await openBrowser(t)).newPage();
    visitor.setDefaultTimeout(90_000);
    await visitor.goto(site.url);
    for (const [area, name] of [["main", "message"], ["footer", "news"]]) {
      await visitor.getByLabel(name).fill(`A ${name}`);
      await visitor.getByRole("button", { name }).click();
      await visitor.locator(area).getByText("Thank you").waitFor();
    }
    assert.equal(await site.wp("post", "list", "--post_type=trimsail_entry", "--field=post_title", "--orderby=ID", "--order=ASC"), "A message\nA news");
  });

  await t.test("the footer's first edit keeps its icon and its form", async () => {
    const edit = `$request = new WP_REST_Request('POST', '/wp/v2/template-parts/club//footer');
      $request['content'] = str_replace('Ours', 'Mine<script>added()</script>', get_block_template('club//footer', 'wp_template_part')->content);
      kses_init();
      echo rest_do_request($request)->get_status();`;
    assert.equal(await site.wp("eval", edit, "--user=admin"), "200");
    assert.match(await site.get("/blog/"), /<footer ?><svg.*<path.*Mineadded\(\).*<form.*<textarea/s);
  });

  await t.test("an SEO plugin is not offered the excerpt of a page with a password", async () => {
    const page = (name, password) => `wp_insert_post(['post_type' => 'page', 'post_status' => 'publish', 'post_title' => '${name}', 'post_excerpt' => 'The gate code', 'post_password' => '${password}']);`;
    await site.wp("eval", page("Open", "") + page("Locked", "x"));
    site.plugin("seo.php", "define('WPSEO_VERSION', '1');");
    assert.match(await site.get("/open/"), /The gate code/);
    assert.doesNotMatch(await site.get("/locked/"), /The gate code/);
  });

  await t.test("an import does not move the posts of a plugin", async () => {
    const script = `$GLOBALS['wp_rewrite']->set_permalink_structure('/%postname%/');
      wp_trash_post(get_posts()[0]->ID);
      wp_insert_post(['post_type' => 'event', 'post_status' => 'publish', 'post_title' => 'Regatta']);
      Trimsail\\Import::load()->start(takes_over: false);
      Trimsail\\Import::advance();
      echo get_option('permalink_structure');`;
    assert.equal(await site.wp("eval", script), "/%postname%/");
  });

  assert.equal(site.log(), "");
});
