// Dialogs, drawers and drop-down lists: what a state lays over the page.
import { isPinned } from "./scrolling.js";
import { textOf } from "./tree.js";

/** @import {Edit} from "./difference.js" */
/** @import {Tree} from "./tree.js" */

/**
 * @typedef {object} Overlay
 * @property {string} shape The same for dialogs that one component draws.
 * @property {boolean} isModal Whether it covers the whole window.
 * @property {boolean} coversControl
 */

const ANNOUNCEMENTS = "[role=status], [role=alert], [aria-live], [data-sonner-toast], [data-swipe-direction]";

/**
 * Whether the edit puts a notice in a corner of the window.
 * @param {Edit} edit
 */
export function isToast({ kind, tree }) {
  const { live } = tree;
  return (
    kind === "add" &&
    Boolean(textOf(tree) && (live.closest(ANNOUNCEMENTS) || live.querySelector(ANNOUNCEMENTS))) &&
    isPinned(live)
  );
}

/**
 * What `edits` lay over the page, if anything. The page must be in their state.
 *
 * Completes the edits with what no snapshot shows.
 * @type {(edits: Edit[], control: Element) => Overlay | undefined}
 */
export function measureOverlay(edits, control) {
  const { documentElement, body } = control.ownerDocument;
  const anchor = control.getBoundingClientRect();
  /** @type {Tree[]} */
  const floating = [];
  for (const edit of edits) {
    const { live, style, look } = edit.tree;
    if (edit.kind === "remove") continue;
    // The sheet that locks the page's scrolling goes when the dialog does, and so is not in the head.
    if (edit.kind === "change" && "data-scroll-locked" in look && getComputedStyle(body).overflow === "hidden") {
      edit.change.style = { .../** @type {object} */ (edit.change.style), overflow: "hidden" };
    }
    const isPortal = edit.kind === "add" && edit.parent.tag === "body";
    if (isPortal && /\dpx/.test(`${style.transform} ${style.top}`))
      edit.offset = Math.round(live.getBoundingClientRect().left - anchor.left);
    if (isPortal || /^(fixed|absolute)$/.test(getComputedStyle(live).position)) floating.push(edit.tree);
  }
  if (!floating.some(textOf)) return undefined;
  const fillsWindow = (/** @type {Tree} */ { live }) =>
    getComputedStyle(live).position === "fixed" &&
    live.clientHeight >= documentElement.clientHeight * 0.95 &&
    live.clientWidth >= documentElement.clientWidth * 0.95;
  const isModal = floating.some(fillsWindow);
  const topmost = control.ownerDocument.elementFromPoint(anchor.x + anchor.width / 2, anchor.y + anchor.height / 2);
  const shape = floating
    .flatMap((part) => [part, ...part.children])
    .map((part) => part.look.class)
    .join();
  return { shape, isModal, coversControl: isModal && !control.contains(topmost) };
}
