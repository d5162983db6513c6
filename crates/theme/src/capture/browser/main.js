// Captures one route: as it loads on a desktop, as it scrolls, on a phone, and in the states that its controls lead to.
import { compare, record } from "./difference.js";
import { Explorer } from "./explorer.js";
import { Head } from "./head.js";
import { Writer } from "./html.js";
import { Notes } from "./notes.js";
import { recordScrolling, revealAll } from "./scrolling.js";
import { Stage } from "./stage.js";
import { States } from "./states.js";
import { descendants, makeModel } from "./tree.js";

/** @import {State} from "./states.js" */
/** @import {Tree} from "./tree.js" */

const DESKTOP = 1280;
const PHONE = 390;
/** Where apps that measure the window switch to their wide layout. */
const BREAKPOINTS = [480, 600, 640, 768, 900, 1024, 1200];
const USUAL_BREAKPOINT = 768;

/**
 * `crawl.rs` writes the job and reads the answer.
 * @param {{address: string, base: string, isFront: boolean, unknownText: string | null, replayScript: string}} job
 */
export async function capture({ address, base, isFront, unknownText, replayScript }) {
  // A page may try to break out of its frame.
  /** @type {PageWindow} */ (window).navigation.addEventListener("navigate", (event) => event.preventDefault());
  const stage = await Stage.load(address, DESKTOP);
  const { location, baseURI, compatMode } = stage.document;
  const writer = new Writer(base, baseURI);
  const path = writer.localized(location.href);
  const text = textOf(stage.document, path);
  const hasMoved = routeOf(path) !== routeOf(writer.localized(address));
  if (!text || text === unknownText || (hasMoved && !isFront)) return { path, text };
  // React Router leaves the address alone at first, and others add an empty route.
  writer.hashPrefix ||= /^#!?\//.exec(location.hash)?.[0] ?? "";

  const shown = await revealAll(stage);
  const desktop = rootState(stage.snapshot(), "");
  const model = makeModel(desktop.tree);
  for (const node of descendants(model)) Object.assign(node.attributes, shown.get(node.first.live));
  const [head, notes] = [new Head(stage.document, writer.output), new Notes()];
  notes.survey(stage, desktop.tree);
  for (const host of head.scriptHosts) notes.lose("script", host);

  const states = new States(stage, address, DESKTOP);
  const explorer = new Explorer(states, head, notes);
  states.known.set(desktop.tree.key, desktop);
  await explorer.explore(desktop);
  if (await states.reach(desktop)) await explorer.exploreLinks(desktop, await recordScrolling(states.stage, desktop.tree));
  await notes.watchMotion(states.stage);

  await states.load(PHONE);
  head.gather(states.stage.document, new Set());
  await explorer.explore(await phoneState(states, desktop));

  const html = writer.write(model, head.elements, {
    doctype: compatMode === "BackCompat" ? "" : "<!DOCTYPE html>",
    script: replayScript,
  });
  const { links, hashPrefix } = writer;
  return { path, text, html, hashPrefix, links: [...links], replayed: [...notes.replayed], lost: [...notes.lost.values()] };
}

/** @param {string} path */
const routeOf = (path) => path.replace(/[?#].*/, "").replace(/(\/index)?\.html?$|\/$/, "");

/**
 * What the page shows, apart from its own address, which a 404 page may repeat. Empty if it shows nothing.
 * @type {(document: Document, path: string) => string}
 */
function textOf({ body, images }, path) {
  const name = decodeURI(routeOf(path)).split("/").slice(1).join("/");
  const text = body.innerText.trim().toWellFormed();
  return (name ? text.replaceAll(`/${name}`, "") : text) + "🖼".repeat(images.length);
}

/** @type {(tree: Tree, id: string) => State} */
const rootState = (tree, id) => ({ id, tree, edits: [], controls: [], enter: [], leave: [] });

/**
 * Most apps leave the phone's layout to CSS. What the others draw differently becomes a state named `below-768`.
 * @type {(states: States, desktop: State) => Promise<State>}
 */
async function phoneState(states, desktop) {
  const { stage } = states;
  const tree = stage.snapshot();
  if (tree.key === desktop.tree.key) return desktop;
  const distance = (/** @type {Tree} */ one, /** @type {Tree} */ other) => compare(one, other, () => true).length;
  let breakpoint = USUAL_BREAKPOINT;
  for (const width of BREAKPOINTS) {
    const wider = (await stage.resize(width + 1)).tree;
    if (distance(desktop.tree, wider) >= distance(tree, wider)) continue;
    breakpoint = width;
    break;
  }
  await stage.resize(PHONE);
  const phone = rootState(tree, `below-${breakpoint}`);
  record(
    compare(desktop.tree, tree, () => true),
    phone.id,
  );
  states.known.set(tree.key, phone);
  return phone;
}
