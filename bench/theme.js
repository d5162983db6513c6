// How long `trimsail theme` takes on sites of 10, 100 and 1,000 pages without images.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { binary, median, scratch, timed } from "./measure.js";

const RUNS = 5;

/** @type {(count: number, make: (index: number) => string) => string} */
const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join("\n");

/**
 * A page of about 30 kB and 500 elements, with links to 70 others.
 * @type {(number: number, pages: number) => string}
 */
function page(number, pages) {
  const link = (/** @type {number} */ index) => `/section-${(index % pages) % 10}/page-${index % pages}.html`;
  const card = (/** @type {number} */ index) => `
    <div class="col" data-index="${index}"><article class="card">
      <h2><i class="icon"></i> Card ${index} of page ${number}</h2>
      <p>${"Some words that <em>fill</em> a line of the card. ".repeat(3)}</p>
      <a class="button" href="${link(number + index)}">${"Read more about it ".repeat(4)}</a>
    </article></div>`;
  return `<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Page ${number}</title>
    <link rel="stylesheet" href="/site.css"></head><body>
    <nav><ul>${repeat(10, (index) => `<li><a href="${link(index)}">Page ${index}</a></li>`)}</ul></nav>
    <main>${repeat(60, card)}</main><script src="/site.js"></script></body></html>`;
}

/** @param {number} pages */
async function measure(pages) {
  const site = join(scratch, `site-${pages}`);
  for (let number = 0; number < pages; number++) {
    mkdirSync(join(site, `section-${number % 10}`), { recursive: true });
    writeFileSync(join(site, number ? `section-${number % 10}/page-${number}.html` : "index.html"), page(number, pages).replaceAll("/section-0/page-0.html", "/"));
  }
  writeFileSync(join(site, "site.css"), repeat(5000, (index) => `.rule-${index} { margin: ${index}px; color: #1a6fb0 }`));
  writeFileSync(join(site, "site.js"), repeat(3000, (index) => `function step${index}() { return "step ${index}"; }`));
  const runs = [];
  for (let run = 0; run < RUNS; run++) runs.push(await timed(binary, ["theme", site, "--output", `${site}.zip`, "--quiet"]));
  const seconds = median(runs.map((run) => run.seconds));
  console.log(`pages=${pages} seconds=${seconds.toFixed(3)} peak=${Math.round(Math.max(...runs.map((run) => run.peak)) / 2 ** 20)}MiB`);
  return seconds;
}

const [ten, hundred, thousand] = [await measure(10), await measure(100), await measure(1000)];
const holds = ten < 1 && thousand / hundred <= 12;
console.log(`1000/100=${(thousand / hundred).toFixed(1)} ${holds ? "PASS" : "FAIL"} (10 pages under 1 s, ratio at most 12)`);
process.exitCode = holds ? 0 : 1;
