// What differs between two snapshots, and how that goes into the model as a state.
import { declarations, inPairs, makeModel, mark, words } from "./tree.js";

/** @import {Model, Tree} from "./tree.js" */

/**
 * New values of attributes, with null for none. `class` lists `+added` and `-removed`, and `style` has only the
 * properties that differ, so that the owner's own classes and styles stay.
 * @typedef {Record<string, string | null | Record<string, string>>} Change
 */

/**
 * An `offset` is that of a drop-down list from its control's left edge.
 * @typedef {{kind: "change", tree: Tree, change: Change} | {kind: "remove", tree: Tree} |
 *   {kind: "add", tree: Tree, parent: Tree, previous?: Tree, offset?: number}} Edit
 */

/** An element that gets another of these is replaced, so that both stay where they are relinked and edited. */
const ADDRESSES = ["src", "srcset", "href", "poster"];

/**
 * The edits that make `after` of `before`. What the two share gets the same model.
 * @param {Tree} before
 * @param {Tree} after
 * @param {(tree: Tree) => boolean} mayBeRemade Whether a new element may stand for this one of `before`.
 */
export function compare(before, after, mayBeRemade) {
  /** @type {Edit[]} */
  const edits = [];

  /** @type {(old: Tree, now: Tree) => number} */
  function likeness(old, now) {
    const isSame = old.live === now.live;
    if (old.key === now.key) return isSame ? 6 : 4;
    if (old.tag !== now.tag || old.tag === "#text") return 0;
    if (old.tag !== "body" && ownContent(old) !== ownContent(now)) return 0;
    if (isSame) return 5;
    return mayBeRemade(old) ? 1 + Number(old.look.class === now.look.class) : 0;
  }

  /** @type {(old: Tree, now: Tree) => void} */
  function visit(old, now) {
    if (old.key === now.key) return inPairs(old, now, (one, other) => (other.model = one.model));
    now.model = old.model;
    const change = changeOf(old, now);
    if (Object.keys(change).length) edits.push({ kind: "change", tree: now, change });
    const partners = align(old.children, now.children, likeness);
    const kept = new Set(partners.values());
    for (const tree of old.children) if (!kept.has(tree) && tree.tag !== "#text") edits.push({ kind: "remove", tree });
    now.children.forEach((tree, index) => {
      const partner = partners.get(tree);
      if (partner) visit(partner, tree);
      else if (tree.tag !== "#text") edits.push({ kind: "add", tree, parent: now, previous: now.children[index - 1] });
    });
  }

  visit(before, after);
  return edits;
}

/** @param {Tree} tree */
function ownContent({ children, attributes, style }) {
  const texts = children.filter((child) => child.tag === "#text").map((child) => child.text);
  return JSON.stringify([
    texts,
    ADDRESSES.map((name) => attributes[name]),
    Object.values(style).filter((value) => value.includes("url(")),
  ]);
}

/**
 * The most alike pairing that keeps both orders, from each new child to its old one.
 * @type {(olds: Tree[], nows: Tree[], likeness: (old: Tree, now: Tree) => number) => Map<Tree, Tree>}
 */
function align(olds, nows, likeness) {
  const best = Array.from({ length: olds.length + 1 }, () => new Uint32Array(nows.length + 1));
  for (let i = olds.length - 1; i >= 0; i--) {
    for (let j = nows.length - 1; j >= 0; j--) {
      best[i][j] = Math.max(best[i + 1][j], best[i][j + 1], best[i + 1][j + 1] + likeness(olds[i], nows[j]));
    }
  }
  const partners = new Map();
  for (let i = 0, j = 0; i < olds.length && j < nows.length;) {
    const score = likeness(olds[i], nows[j]);
    if (score && best[i][j] === best[i + 1][j + 1] + score) partners.set(nows[j++], olds[i++]);
    else if (best[i][j] === best[i + 1][j]) i++;
    else j++;
  }
  return partners;
}

/** @type {(one: Record<string, string>, other: Record<string, string>) => string[]} */
const differing = (one, other) => Object.keys({ ...one, ...other }).filter((name) => one[name] !== other[name]);

/** @type {(old: Tree, now: Tree) => Change} */
function changeOf(old, now) {
  /** @type {Change} */
  const change = Object.fromEntries(differing(old.look, now.look).map((name) => [name, now.look[name] ?? null]));
  if ("class" in change) {
    /** @type {(sign: string, one: Tree, other: Tree) => string[]} */
    const only = (sign, one, other) =>
      words(one.look.class)
        .filter((name) => !words(other.look.class).includes(name))
        .map((name) => sign + name);
    change.class = [...only("-", old, now), ...only("+", now, old)].join(" ");
  }
  const declared = declarations(now.attributes.style);
  const style = differing(old.style, now.style).map((name) => {
    const value = declared[name] ?? "";
    // A panel that was measured as it opened would cut off its text at another width, or after an edit.
    const wasMeasured = parseFloat(value) > 0 && value.endsWith("px") && !parseFloat(old.style[name]);
    return [name, (wasMeasured && { height: "auto", "max-height": "none" }[name]) || value];
  });
  if (style.length) change.style = Object.fromEntries(style);
  return change;
}

/**
 * Notes in the model what happens in `state`, which `control` switches.
 * @type {(edits: Edit[], state: string, control?: Model) => void}
 */
export function record(edits, state, control) {
  for (const edit of edits) {
    const { model } = edit.kind === "add" ? edit.parent : edit.tree;
    if (!model) continue;
    if (edit.kind === "change") model.changes[state] = edit.change;
    if (edit.kind === "remove") mark(model, "unless", state);
    if (edit.kind !== "add") continue;
    const added = makeModel(edit.tree, model);
    mark(added, "if", state);
    if (control && edit.parent.tag === "body") added.owner = control;
    if (edit.offset !== undefined) added.marks.portal = String(edit.offset);
    model.children.splice(placeAfter(model, edit.previous?.model, state), 0, added);
  }
}

/**
 * What a state adds comes after what it replaces.
 * @type {(parent: Model, previous: Model | undefined, state: string) => number}
 */
function placeAfter({ children }, previous, state) {
  let place = previous ? children.indexOf(previous) + 1 : 0;
  while (words(children[place]?.marks.unless).includes(state)) place++;
  return place;
}
