// Turns a control that leaves the page, or scrolls it, into a link.
import { isVisible } from "./controls.js";
import { descendants } from "./tree.js";

/** @import {Effect} from "./effects.js" */
/** @import {Model, Tree} from "./tree.js" */

/** A scroll that ends this near an element was meant for it. The gap is for a fixed header. */
const SCROLL_GAP = 160;

/**
 * Marks where the control leads, and tells whether it leads anywhere.
 * @param {Tree} control
 * @param {Effect} effect
 * @param {Tree} page
 * @param {() => string} newId For the target of a scroll, if it has none.
 */
export function markLink({ model, live }, { url, inNewTab, goesBack, scroll }, page, newId) {
  if (!model) return false;
  if (goesBack) {
    model.marks.back = "";
  } else if (url) {
    if (!/^(https?|mailto|tel|sms):$/.test(url.protocol)) return false;
    const isAnchor = url.hash && url.href.split("#")[0] === live.ownerDocument.URL.split("#")[0];
    Object.assign(model.marks, { href: isAnchor ? url.hash : url.href }, inNewTab && { target: "_blank" });
  } else if (scroll === 0) {
    model.marks.href = "#top";
  } else {
    const target = scroll === undefined ? undefined : targetOf(scroll, page);
    if (!target) return false;
    model.marks.href = `#${(target.attributes.id ||= newId())}`;
  }
  return true;
}

/** @type {(scroll: Element | number, page: Tree) => Model | undefined} */
function targetOf(scroll, page) {
  const nodes = [...descendants(page)];
  if (typeof scroll !== "number") return nodes.find((node) => node.live === scroll)?.model;
  const gap = (/** @type {Tree} */ { live }) => Math.abs(live.getBoundingClientRect().top - scroll);
  const places = nodes.filter((node) => (node.attributes.id || node.tag === "section") && isVisible(node.live));
  return places.filter((node) => gap(node) <= SCROLL_GAP).sort((one, other) => gap(one) - gap(other))[0]?.model;
}
