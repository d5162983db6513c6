// A small site with all that an owner expects to take over: a header, a menu, a blog and forms.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { project } from "./trimsail.js";

const STYLE = `:root { --primary: #9c3d10 } body { margin: 0; font-family: Georgia, serif; color: #2b2118 }
  body > header { display: flex; gap: 2rem; padding: 1rem; background: #f6ead8 } nav ul { display: flex; gap: 1rem; margin: 0; list-style: none }
  a { color: var(--primary) } .here { font-weight: bold } main { max-width: 40rem; margin: auto } footer { padding: 1rem; background: #f6ead8 }
  .cards { display: grid; grid-template-columns: 1fr 1fr } .card { margin: 4px; padding: 8px; border: 2px solid var(--primary) }
  svg { width: 1em; height: 1em } form > * { display: block } form > :last-child { margin-top: 1rem }`;
const ICON = `<svg viewBox="0 0 8 8"><circle cx="4" cy="4" r="3"></circle></svg>`;
const POSTS = [
  ["rye", "Rye, at last", "March 9, 2024", "It took us three winters to get the crust right."],
  ["oven", "Our new oven", "January 2, 2024", "Four tonnes of brick came in through the window."],
];

/** Writes the site to `folder`. `news` is said on the front page and the About page. */
export function writeBakery(folder, news = "Open from six.") {
  const link = (path, [url, name]) => `<li><a href="/bakery/${url}"${path.startsWith(url) ? ' class="here"' : ""}>${name}</a></li>`;
  const links = [["index.html", "Home"], ["about.html", "About"], ["blog/", "Blog"], ["contact.html", "Contact"]];
  const page = (path, title, main) => {
    const html = `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>${title} | Crumb</title>
      <meta name="description" content="${title} at Crumb"><meta property="og:title" content="${title} | Crumb">
      <link rel="stylesheet" href="/bakery/site.css"></head><body>
      <header><strong>Crumb</strong><nav><ul>${links.map((item) => link(path, item)).join("\n")}</ul></nav>
      <form role="search"><input type="search" aria-label="Search the site"></form></header>
      <main><h1>${title}</h1>${main}</main>
      <footer><p>Baked by the harbour</p></footer></body></html>`;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), html);
  };
  const prose = "<p>We mix at midnight, shape at three and light the oven when the first boats go out to sea.</p>".repeat(2);
  page("index.html", "Bread", `<section><h2>Today</h2><div class="note" data-kind="hours">${news}</div><img src="/bakery/loaf.png" width="80" alt="A loaf"></section>`);
  page("about.html", "About", `${prose}<p>${news}</p>`);
  page(
    "contact.html",
    "Contact",
    `<p class="[&>svg]:inline" style="--gap: 1px; translate: 0 0">${ICON} Write to us</p><div>${ICON}</div><script>document.body.dataset.ran = 1 < 2</script>
    <form><label>Name <input id="name"></label><label>Email <input type="email" required></label><select name="topic"><option>Bread</option></select>
    <label for="text">Message</label><textarea id="text"></textarea><button onclick="void 0">Send</button></form>`,
  );
  const card = ([slug, title, date, lead]) => `<article class="card"><img src="${slug}.png" width="40" alt="${title}"><h2><a href="${slug}.html">${title}</a></h2><small>On ${date}</small><p>${lead}</p></article>`;
  page("blog/index.html", "Blog", `<div class="cards">\n${POSTS.map(card).join("\n")}\n</div>`);
  for (const [slug, title, date] of POSTS) page(`blog/${slug}.html`, title, `<p class="date">${date}</p>${prose}`);
  writeFileSync(join(folder, "site.css"), STYLE);
  for (const name of ["loaf", "blog/rye", "blog/oven"]) cpSync(join(project, "examples/images/logo.png"), join(folder, `${name}.png`));
}
