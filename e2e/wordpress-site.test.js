// An owner's first day with a converted site: parts, menus, posts, forms and search.
import assert from "node:assert/strict";
import { test } from "node:test";

import { writeBakery } from "./support/bakery.js";
import { openBrowser } from "./support/browser.js";
import { catchMail } from "./support/mail.js";
import { run, sandbox } from "./support/trimsail.js";
import { logIn, openEditor, openSiteEditor, publish, startWordPress } from "./support/wordpress.js";

const PLUGIN = `
  add_shortcode('loaves', fn() => '<b id="loaves">12 loaves</b>');
  add_action('wp_head', fn() => print '<meta name="from-plugin">');
  add_action('wp_footer', fn() => print '<i id="from-plugin"></i>');`;
const style = (locator, name) => locator.evaluate((node, name) => globalThis.getComputedStyle(node)[name], name);

test("an owner's first day", async (t) => {
  const box = sandbox(t);
  const site = await startWordPress(t, { server: "apache" });
  async function install(news) {
    writeBakery(box.path("crumb"), news);
    assert.equal((await run(box, ["theme", "crumb"])).status, 0);
    await site.install(box.path("crumb.zip"));
    await site.get("/");
  }
  await install();
  site.plugin("plugin.php", PLUGIN);
  const pages = await site.pages();
  const browser = await openBrowser(t);
  const [owner, visitor] = [await logIn(browser, site), await browser.newPage()];
  visitor.setDefaultTimeout(90_000);
  const visit = (path) => visitor.goto(site.url + path);
  const save = () => Promise.all([owner.getByTestId("snackbar").getByText(/updated/).waitFor(), owner.getByRole("button", { name: "Save", exact: true }).click()]);

  await t.test("the footer is edited once and changes on every page", async () => {
    const canvas = await openSiteEditor(owner, site, "/wp_template_part/crumb//footer");
    await canvas.getByText("Baked by the harbour").click();
    await owner.keyboard.press("End");
    await owner.keyboard.type(", daily");
    await save();
    for (const path of ["/", "/about/", "/blog/", "/blog/rye/", "/contact/", "/?s=rye", "/?cat=1", "/nowhere/"]) {
      assert.match(await site.get(path), /<footer ?>\s*<p ?>Baked by the harbour, daily</, path);
    }
  });

  await t.test("WordPress's own controls and the site's presets work on an imported element", async () => {
    const canvas = await openEditor(owner, site, pages.home.id);
    await canvas.locator("div.note").click();
    await owner.getByRole("button", { name: "Align text" }).click();
    await owner.getByRole("menuitemradio", { name: "Align text center" }).click();
    await owner.evaluate(() => {
      const { select, dispatch } = globalThis.wp.data;
      dispatch("core/block-editor").updateBlockAttributes(select("core/block-editor").getSelectedBlockClientId(), { textColor: "primary" });
    });
    await save();
    await visit("/");
    const note = visitor.locator("section > div.note[data-kind=hours]");
    assert.deepEqual([await style(note, "textAlign"), await style(note, "color")], ["center", "rgb(156, 61, 16)"]);
    const patterns = await owner.evaluate("wp.apiFetch({ path: '/wp/v2/block-patterns/patterns' })");
    assert.match(patterns.find(({ title }) => title === "Today").content, /Open from six.*uploads.*loaf/s);
  });

  await t.test("a new page wears the design, and its Columns, Buttons and Gallery look right", async () => {
    const picture = (await (await fetch(`${site.url}/?rest_route=/wp/v2/media`)).json())[0];
    const image = ["core/image", { id: picture.id, url: picture.source_url }];
    const column = (content) => ["core/column", {}, [["core/paragraph", { content }]]];
    await publish(owner, site, "page", "Prices", "A loaf costs four.", [
      ["core/columns", {}, [column("Left"), column("Right")]],
      ["core/buttons", {}, ["Order", "Call"].map((text) => ["core/button", { text, url: "#" }])],
      ["core/gallery", {}, [image, image]],
      ["core/shortcode", { text: "[loaves]" }],
    ]);
    await visit("/prices/");
    assert.equal(await visitor.locator("body > main > h1").textContent(), "Prices");
    for (const pair of [".wp-block-column", ".wp-block-button", ".wp-block-gallery img"]) {
      const [left, right] = await Promise.all((await visitor.locator(`main ${pair}`).all()).map((one) => one.boundingBox()));
      assert.ok(left.y === right.y && left.x + left.width < right.x && right.x + right.width <= 960, pair);
    }
    const button = visitor.getByRole("link", { name: "Order" });
    assert.deepEqual([await style(button, "backgroundColor"), await style(button, "color")], ["rgb(156, 61, 16)", "rgb(255, 255, 255)"]);
    assert.equal(await visitor.locator("head [name=from-plugin], #from-plugin, #loaves").count(), 3);
    assert.match(await visitor.locator("[name=description]").getAttribute("content"), /^A loaf costs four/);
  });

  await t.test("the page goes in the menu, which marks it as the source marked its own", async () => {
    const canvas = await openSiteEditor(owner, site, "/wp_template_part/crumb//header");
    // The links are inert until a click has selected their menu.
    await canvas.getByText("Contact").click({ force: true });
    await canvas.getByRole("button", { name: "Add page" }).click();
    await owner.getByRole("combobox", { name: /Search or type URL|Link/ }).fill("Prices");
    await owner.getByRole("option", { name: /Prices.*\/prices/ }).click();
    await owner.getByRole("button", { name: /^(Save|Review 1 change)/ }).first().click();
    await owner.getByRole("dialog", { name: "Are you ready to save?" }).getByRole("button", { name: "Save" }).click();
    await owner.getByTestId("snackbar").getByText(/updated/).waitFor();
    await visit("/about/");
    assert.deepEqual(await visitor.locator("header > nav > ul > li > a").allTextContents(), ["Home", "About", "Blog", "Contact", "Prices"]);
    assert.deepEqual(await visitor.locator(".here").allTextContents(), ["About"]);
    await visitor.getByRole("link", { name: "Prices" }).click();
    await visitor.waitForURL(/prices/);
    assert.deepEqual(await visitor.locator(".here").allTextContents(), ["Prices"]);
  });

  await t.test("a new post heads the listing, in the site's card", async () => {
    await publish(owner, site, "post", "Spelt on Sundays", "From this week on.", []);
    await visit("/blog/");
    assert.deepEqual(await visitor.locator(".cards > .card > h2 > a").allTextContents(), ["Spelt on Sundays", "Rye, at last", "Our new oven"]);
    assert.match(await visitor.locator(".card").first().innerText(), /^Spelt on Sundays\s+On \w+ \d+, \d{4}\s+From this week on\.$/);
    const pictures = await visitor.locator(".card > img[width='40']").evaluateAll((all) => all.map((one) => /(\w+)\.\w+$/.exec(one.src)[1]));
    assert.deepEqual(pictures, ["rye", "oven"]);
    await visitor.getByRole("link", { name: "Spelt on Sundays" }).click();
    await visitor.waitForURL(/\/blog\/spelt-on-sundays\/$/);
    assert.match(await visitor.locator("main > .date").textContent(), /^\w+ \d+, \d{4}$/);
  });

  await t.test("a visitor's message is stored as typed, mailed and exported", async () => {
    const message = "=1+1 <img src=x> &amp; 100%20 \\o/";
    const mails = await catchMail(t, site);
    await visit("/contact/");
    await visitor.getByLabel("Name").fill("Someone");
    await visitor.getByLabel("Email").fill("someone@example.com");
    await visitor.getByLabel("Message").fill(message);
    await visitor.getByRole("button", { name: "Send" }).click();
    await visitor.getByRole("status").getByText("Thank you").waitFor();

    await owner.goto(`${site.url}/wp-admin/`);
    await owner.getByRole("link", { name: "Form entries" }).first().click();
    assert.ok((await owner.locator("td.column-message").innerText()).includes(`message: ${message}`));
    const csv = await (await owner.request.get(await owner.getByRole("link", { name: "Export CSV" }).getAttribute("href"))).text();
    assert.ok(csv.includes(`"Someone","someone@example.com","Bread","'${message}"\r\n`), csv);
    const [{ to, text }] = mails;
    assert.ok(to.join() === "admin@example.com" && text.includes(message) && text.includes("Reply-To: someone@example.com"), text);
  });

  await t.test("the trap and the rate limit keep entries out", async () => {
    const url = `${site.url}/?trimsail-form=${pages.contact.id}`;
    const { token } = await (await fetch(url)).json();
    const post = async (fields) => (await fetch(url, { method: "POST", body: new URLSearchParams({ "trimsail-token": token, name: "x", email: "x@example.com", ...fields }) })).status;
    const empty = { "trimsail-homepage": "" };
    assert.deepEqual([await post({}), await post({ "trimsail-homepage": "x" }), await post({ ...empty, "trimsail-token": "old" })], [200, 200, 403]);
    for (const status of [200, 200, 200, 200, 429]) assert.equal(await post(empty), status);
    assert.equal(await site.wp("post", "list", "--post_type=trimsail_entry", "--format=count"), "5");
  });

  await t.test("the site's search box finds posts, in the site's cards", async () => {
    await visitor.getByLabel("Search the site").fill("spelt");
    await visitor.keyboard.press("Enter");
    await visitor.waitForURL(/s=spelt/);
    assert.deepEqual(await visitor.locator(".cards > .card h2").allTextContents(), ["Spelt on Sundays"]);
  });

  await t.test("an Editor without unfiltered_html saves a page whole, but can add no script", async () => {
    site.plugin("strict.php", "define('DISALLOW_UNFILTERED_HTML', true);");
    await site.wp("user", "create", "editor", "editor@example.com", "--role=editor", "--user_pass=test");
    const main = async () => /<main.*<\/main>/s.exec(await site.get("/contact/"))[0].replace(/\s+/g, " ").replace(/ ?\/?>/g, ">");
    const before = await main();
    const editor = await logIn(browser, site, "editor");
    const canvas = await openEditor(editor, site, pages.contact.id);
    await canvas.getByText("Write to us").click();
    await editor.keyboard.press("End");
    await editor.keyboard.type(" today");
    await editor.getByRole("button", { name: "Save", exact: true }).click();
    await editor.getByTestId("snackbar").getByText("Page updated").waitFor();
    assert.equal(await main(), before.replace("Write to us", "Write to us today"));

    const added = `<!-- wp:html --><script>added()</script><button onclick="added()">x</button><textarea><input value="</textarea><svg onload=added()>"><!-- /wp:html -->
      <!-- wp:paragraph {"metadata":{"source":{"tag":"script","attributes":{"onclick":"added()"}}}} --><p>x</p><!-- /wp:paragraph -->`;
    await editor.evaluate(([id, added]) => {
      const content = globalThis.wp.data.select("core/editor").getEditedPostContent() + added;
      return globalThis.wp.apiFetch({ path: `/wp/v2/pages/${id}`, method: "POST", data: { content } });
    }, [pages.contact.id, added]);
    await visit("/contact/");
    assert.deepEqual(await visitor.locator("body script:not([src]), [onload]").allTextContents(), ["document.body.dataset.ran = 1 < 2"]);
    assert.equal(await visitor.locator("[onclick]").count(), 1);
  });

  await t.test("old addresses redirect, and the social tags step aside for an SEO plugin", async () => {
    for (const [old, now] of [["/bakery/about.html", "/about/"], ["/bakery/", "/"], ["/bakery/blog/rye.html", "/blog/rye/"]]) {
      assert.equal((await fetch(site.url + old)).url, site.url + now);
    }
    assert.match(await site.get("/about/"), /<meta name="description" content="About at Crumb">\n<meta property="og:title" content="About \| Crumb">/);
    site.plugin("seo.php", "define('WPSEO_VERSION', '1');");
    assert.doesNotMatch(await site.get("/about/"), /og:title|"description"/);
  });

  await t.test("a theme from a changed source updates untouched pages and keeps every edit", async () => {
    await install("Closed on Mondays.");
    const about = await site.get("/about/");
    for (const text of ["Closed on Mondays.", "harbour, daily", ">Prices</a>"]) assert.ok(about.includes(text), text);
    assert.match(await site.get("/contact/"), /Write to us today/);
    assert.match(await site.get("/blog/"), /Spelt on Sundays/);
  });

  assert.equal(site.log(), "");
});
