// A blog as a generator builds one: a paged listing, an archive by year, tag pages, redirect stubs, a feed, a search index and a translation.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { project } from "./trimsail.js";

const STYLE = `body { margin: 0; color: #eee; background: #111; font-family: sans-serif } .panel { max-width: 40rem; margin: auto; color: #222; background: #fff }
  .card { border: 1px solid } .cover img { width: 100px } .pagination { display: flex; gap: 1rem } .current { font-weight: bold }`;
const POSTS = [
  { slug: "gales", title: "Gales", day: "Mar 9 2024", author: "Skipper", tags: ["Weather"], hasCover: true },
  { slug: "knots", title: "Knots", day: "Feb 5 2024", author: "Bosun", tags: ["Rope", "Weather"] },
  { slug: "tides", title: "Tides", day: "Jan 2 2024", author: "Skipper", tags: ["Weather"], hasCover: true },
];

export function writeJournal(folder) {
  const write = (path, text) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  };
  const page = (path, title, main, lang = "en") =>
    write(
      `${path}index.html`,
      `<!doctype html><html lang="${lang}"><meta charset="utf-8"><title>${title} | Logbook</title><link rel="stylesheet" href="/site.css"><link rel="icon" href="/icon.png">
      <header><nav><a href="/">Home</a> <a href="/about/">About</a></nav></header><main class="panel">${main}</main><footer><p>Kept aboard</p></footer>`,
    );
  const cover = ({ slug, hasCover }) => (hasCover ? `<div class="cover"><img src="/p/${slug}/${slug}.png" alt="Cover"></div>` : "");
  const byline = ({ author, day }) => `<p class="meta">By ${author} on ${day}</p>`;
  const card = (post) => `<article class="card">${cover(post)}<h2><a href="/p/${post.slug}/">${post.title}</a></h2>${byline(post)}</article>`;
  const cards = (posts) => `<div class="list">${posts.map(card).join("\n")}</div>`;
  const prose = (title) => `<p>All that we know of ${title}, written down on a long night at anchor, with the lamp swinging.</p>`.repeat(2);

  page("", "Home", `${cards(POSTS.slice(0, 2))}<nav class="pagination"><span class="current">1</span> <a href="/page/2/">2</a> <a href="/page/2/">Next</a></nav>`);
  page("page/2/", "Home", `${cards(POSTS.slice(2))}<nav class="pagination"><a href="/">Back</a> <a href="/">1</a> <span class="current">2</span></nav>`);
  write("start/index.html", `<!doctype html><meta http-equiv="refresh" content="0; url=/about/">`);
  page("about/", "About", `<h1>About</h1>${prose("us")}`);
  page("ja/about/", "私たち", `<h1>私たち</h1>${prose("私たち").repeat(3)}`, "ja");
  page("years/", "Years", `<h1>Years</h1><h2 id="year">2024</h2>${cards(POSTS)}`);
  for (const [path, lang, words] of [["404.html", "en", "Adrift"], ["ja/404.html", "ja", "漂流中"]]) {
    write(path, `<!doctype html><html lang="${lang}"><meta charset="utf-8"><title>404</title><h1>${words}</h1>`);
  }
  for (const tag of ["Weather", "Rope"]) page(`tags/${tag.toLowerCase()}/`, tag, `<h1>${tag}</h1>${cards(POSTS.filter(({ tags }) => tags.includes(tag)))}`);
  for (const post of POSTS) {
    const tags = post.tags.map((tag) => `<a href="/tags/${tag.toLowerCase()}/">${tag}</a>`).join(" ");
    const related = `<aside><h2>After ${post.title}</h2>${cards(POSTS.filter((other) => other !== post))}</aside>`;
    page(`p/${post.slug}/`, post.title, `<article>${cover(post)}<h1>${post.title}</h1>${byline(post)}<div class="text">${prose(post.title)}</div><div class="terms">${tags}</div></article>${related}`);
    if (post.hasCover) cpSync(join(project, "examples/images/logo.png"), join(folder, `p/${post.slug}/${post.slug}.png`));
  }
  write("search/index.json", JSON.stringify(POSTS.map(({ slug, title }) => ({ title, permalink: `/p/${slug}/`, content: `Of ${title}` }))));
  write("site.css", STYLE);
  write("index.xml", `<?xml version="1.0"?><rss version="2.0"><channel><item><title>Gales</title></item></channel></rss>`);
  cpSync(join(project, "examples/images/logo.png"), join(folder, "icon.png"));
}
