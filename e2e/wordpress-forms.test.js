// No message is lost, whatever the form looks like.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import { convert } from "./support/apps.js";
import { eventually } from "./support/backends.js";
import { openBrowser } from "./support/browser.js";
import { catchMail } from "./support/mail.js";
import { sandbox } from "./support/trimsail.js";
import { logIn, startWordPress } from "./support/wordpress.js";

/** A form as component libraries draw one: no names, and buttons in the place of fields. */
const APP = `
  app.innerHTML = \`<h1>Book</h1><form>
    <input placeholder="Full name"><div><label>Phone *</label><input></div>
    <div><label>Urgent?</label><button type="button" id="urgent" style="width:40px;height:20px;position:relative"><span style="position:absolute;top:0px;left:0px;width:16px;height:16px"></span></button></div>
    <div><label>Time</label><div id="times"><button type="button" class="on">Morning</button><button type="button" class="">Evening</button></div></div>
    <button type="button" role="combobox" id="service">Service</button>
    <button type="button" aria-haspopup="dialog" id="day">Day</button>
    <input type="file" aria-label="Photo"><button type="button" id="send">Request</button></form>
    <div><input type="email" placeholder="Your email"><button>Subscribe</button></div>
    <div><p id="slide">Slide 0</p><div><button id="back">Back</button><button id="on">On</button></div></div>
    <svg aria-haspopup="menu" id="burger" width="20" height="20"></svg><button id="scheme">Colours</button><p id="late">Unset</p>\`;
  scheme.onclick = () => {
    localStorage.setItem("scheme", (document.documentElement.dataset.scheme = document.documentElement.dataset.scheme === "dark" ? "light" : "dark"));
    late.textContent = "Set";
  };
  document.documentElement.dataset.scheme = "light";
  let shown = 0;
  for (const [button, step] of [[back, -1], [on, 1]]) button.onclick = () => (slide.textContent = "Slide " + (shown = Math.min(2, Math.max(0, shown + step))));
  document.addEventListener("click", ({ target }) => target === burger && (popup("Opening hours")(), (document.documentElement.className = "dark")));
  const popup = (html) => () => document.getElementById("popup") ?? document.body.insertAdjacentHTML("beforeend", '<div id="popup" role="dialog">' + html + "</div>");
  service.onclick = popup('<p role="option">Repair</p><p role="option">Fitting</p>');
  day.onclick = popup("<table><tr>" + Array.from({ length: 30 }, (_, day) => "<td>" + (day + 1)).join("") + "</table>");
  addEventListener("keydown", () => document.getElementById("popup")?.remove());
  urgent.onclick = () => (urgent.firstChild.style.left = urgent.firstChild.style.left === "0px" ? "22px" : "0px");
  for (const time of times.children) time.onclick = () => [...times.children].forEach((other) => (other.className = other === time ? "on" : ""));`;

test("a captured booking form", async (t) => {
  const box = sandbox(t);
  mkdirSync(box.path("site"));
  writeFileSync(box.path("site/index.html"), `<!doctype html><title>Book</title><div id="app"></div><script src="/app.js"></script>`);
  writeFileSync(box.path("site/app.js"), APP);
  const radios = `<input type="radio" name="rating" value="good"><input type="radio" name="reply" value="no" checked>`;
  writeFileSync(box.path("site/poll.html"), `<!doctype html><title>Poll</title><h1>How was it?</h1><form>${radios}<textarea name="comment"></textarea><button>Vote</button></form>`);
  const order = `<input name="Name, in full" aria-label="Name" required><input name="cake[size]" aria-label="Size" required><input name="later" required hidden>
    <label><input type="checkbox" name="agree[]" required>Agree</label><input type="file" name="sketch" aria-label="Sketch" required>`;
  writeFileSync(box.path("site/order.html"), `<!doctype html><title>Order</title><h1>Order</h1><form>${order}<button disabled onclick="location.assign('about:blank')">Order</button></form>`);
  const [site, browser] = await Promise.all([startWordPress(t, { server: "nginx" }), openBrowser(t), convert(box, "site")]);
  await site.install(box.path("theme.zip"));
  const mails = await catchMail(t, site);
  const [owner, visitor] = [await logIn(browser, site), await browser.newPage()];
  visitor.setDefaultTimeout(90_000);
  site.plugin("busy.php", "add_filter('trimsail_form_limit', fn() => 20);");
  await visitor.goto(`${site.url}/`);

  await t.test("the recipient and the thanks are set in wp-admin", async () => {
    await owner.goto(`${site.url}/wp-admin/edit.php?post_type=trimsail_entry&page=trimsail_forms`);
    await owner.getByLabel("Send entries to").fill("desk@example.com, van@example.com");
    await owner.getByLabel("Thank-you message").fill("We <b>will</b> call.");
    await owner.getByRole("button", { name: "Save Changes" }).click();
    await owner.getByText("Settings saved").waitFor();
  });

  await t.test("an empty message and a missing required field are refused, by the server too", async () => {
    await visitor.getByRole("button", { name: "Request" }).click();
    assert.equal(await visitor.locator(":focus").getAttribute("name"), "phone");
    const url = await visitor.locator("form").getAttribute("action");
    const hidden = { "trimsail-token": (await (await fetch(url)).json()).token, "trimsail-homepage": "" };
    for (const fields of [{ full_name: " ", phone: "" }, { full_name: "Someone", phone: "" }, { full_name: "Someone" }]) {
      const body = new URLSearchParams({ ...hidden, ...fields, urgent: "No" });
      assert.equal((await fetch(url, { method: "POST", body })).status, 400);
    }
  });

  await t.test("every value arrives under its label, with the file", async () => {
    await visitor.getByPlaceholder("Full name").fill("Someone");
    await visitor.locator("[name=phone]").fill("555 0100");
    await visitor.locator("#urgent").click();
    await visitor.getByRole("button", { name: "Evening" }).click();
    await visitor.locator("select").selectOption("Fitting");
    await visitor.locator("[type=date]").fill("2031-05-04");
    await visitor.getByLabel("Photo").setInputFiles({ name: "leak.txt", mimeType: "text/plain", buffer: Buffer.from("drip") });
    await visitor.getByRole("button", { name: "Request" }).click();
    await visitor.getByText("We <b>will</b> call.").waitFor();
    assert.deepEqual(mails.map(({ to }) => to), [["desk@example.com", "van@example.com"]]);
    const lines = ["full_name: Someone", "phone: 555 0100", "urgent: Yes", "time: Evening", "service: Fitting", "day: 2031-05-04"];
    assert.ok(mails[0].text.includes(lines.join("\n\n")) && mails[0].text.includes("leak.txt"), mails[0].text);
    await owner.goto(`${site.url}/wp-admin/edit.php?post_type=trimsail_entry`);
    assert.doesNotMatch(await owner.locator("#wpbody-content .wrap").innerText(), /Published/);
    const link = await owner.getByRole("link", { name: "leak.txt" }).getAttribute("href");
    assert.equal(await (await owner.request.get(link)).text(), "drip");
    assert.notEqual((await fetch(link)).status, 200);
  });

  await t.test("a field and a button without a form are received", async () => {
    await visitor.getByPlaceholder("Your email").fill("someone@example.com");
    await visitor.keyboard.press("Enter");
    await visitor.getByText("will").nth(1).waitFor();
    assert.match(mails[1].text, /your_email: someone@example.com/);
  });

  await t.test("a message arrives from a cached page, and when the site's script leaves the page at once", async () => {
    const subscribe = async (address) => {
      await visitor.getByPlaceholder("Your email").fill(address);
      await visitor.getByRole("button", { name: "Subscribe" }).click();
      await eventually(() => mails.some(({ text }) => text.includes(address)));
    };
    await visitor.route(`${site.url}/`, async (route) => {
      const response = await route.fetch();
      await route.fulfill({ response, body: (await response.text()).replaceAll(/(?<=name="trimsail-token" value=")\w+/g, "expired") });
    });
    await visitor.reload();
    await subscribe("cached@example.com");
    await visitor.unrouteAll();
    await visitor.reload();
    await visitor.evaluate("addEventListener('click', () => location.assign('about:blank'))");
    await subscribe("leaving@example.com");
    await visitor.waitForURL("about:blank");
    await visitor.goto(site.url);
  });

  await t.test("a carousel stops at its ends, and an icon opens its menu", async () => {
    for (const [name, slide] of [["Back", 0], ["On", 1], ["On", 2], ["On", 2], ["Back", 1], ["Back", 0]]) {
      await visitor.getByRole("button", { name, exact: true }).click();
      assert.equal(await visitor.getByText(/^Slide/).innerText(), `Slide ${slide}`);
    }
    await visitor.locator("#burger").click();
    await visitor.getByText("Opening hours").waitFor();
  });

  await t.test("a switch between light and dark works, though the app never returns to its first state", async () => {
    for (const scheme of ["dark", "light", "dark"]) {
      await visitor.getByRole("button", { name: "Colours" }).click();
      await visitor.reload();
      assert.equal(await visitor.locator("html").getAttribute("data-scheme"), scheme);
    }
  });

  await t.test("a chosen radio button is a message, and a preset one is not", async () => {
    await visitor.goto(`${site.url}/poll.html`);
    const url = await visitor.locator("form").getAttribute("action");
    const untouched = { "trimsail-token": (await (await fetch(url)).json()).token, "trimsail-homepage": "", reply: "no", comment: "" };
    const send = async (fields) => (await fetch(url, { method: "POST", body: new URLSearchParams(fields) })).status;
    assert.deepEqual([await send(untouched), await send({ ...untouched, rating: "good" })], [400, 200]);
  });

  await t.test("a large message arrives before the site's script leaves the page, and a hidden field is not required", async () => {
    await visitor.goto(`${site.url}/order.html`);
    const url = await visitor.locator("form").getAttribute("action");
    const body = new URLSearchParams({ "trimsail-token": (await (await fetch(url)).json()).token, "trimsail-homepage": "", "Name, in full": "Someone" });
    const { message } = await (await fetch(url, { method: "POST", body, headers: { accept: "application/json" } })).json();
    assert.equal(message, "Please fill in: cake size, later, agree, sketch.");

    await visitor.getByLabel("Name").fill("Someone");
    // The source disables the button, and a visitor has to learn what is missing.
    assert.ok(await visitor.getByRole("button", { name: "Order" }).isEnabled());
    await visitor.getByLabel("Size").fill("Three tiers");
    await visitor.getByLabel("Agree").check();
    await visitor.getByLabel("Sketch").setInputFiles({ name: "cake.txt", mimeType: "text/plain", buffer: Buffer.alloc(1 << 20, "x") });
    await visitor.getByRole("button", { name: "Order" }).click();
    await visitor.waitForURL("about:blank");
    assert.equal(mails.filter(({ text }) => text.includes("Three tiers") && text.includes("cake.txt")).length, 1);
  });

  assert.equal(site.log(), "");
});
