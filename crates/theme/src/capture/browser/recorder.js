// Puts each state that the explorer finds into the model, and learns how it stands to the others.
import { kinOf, labelOf } from "./controls.js";
import { record } from "./difference.js";
import { isPinned } from "./scrolling.js";
import { lineOf } from "./states.js";
import { inPairs, mark } from "./tree.js";

/** @import {Gesture} from "./controls.js" */
/** @import {Edit} from "./difference.js" */
/** @import {Effect} from "./effects.js" */
/** @import {Head} from "./head.js" */
/** @import {State, States} from "./states.js" */
/** @import {Model, Tree} from "./tree.js" */

/**
 * @typedef {object} Trial One click on a control.
 * @property {State} from
 * @property {Tree} control
 * @property {Model} model The control's.
 * @property {Effect} effect
 * @property {Set<string>} sheets The page's sheets before it.
 */

/** @typedef {Pick<State, "tree" | "edits" | "controls" | "overlay">} Sighting */
/** @typedef {Pick<State, "enter" | "leave">} Way */

export class Recorder {
  /** @type {Set<string>} */
  #names = new Set();
  /** @type {Map<string, Gesture[]>} By the shape of an overlay, what closes it. */
  #dismissals = new Map();
  #states;
  #head;

  /**
   * @param {States} states
   * @param {Head} head
   */
  constructor(states, head) {
    this.#states = states;
    this.#head = head;
  }

  /** @type {(trial: Trial, sighting: Sighting, way: Way, rival?: State) => Promise<State>} */
  async add({ from, control, model, effect, sheets }, sighting, way, rival) {
    this.#head.gather(this.#states.stage.document, sheets);
    const state = { ...sighting, ...way, parent: from, id: "" };
    const twin = this.#twinOf(state);
    if (twin) {
      state.id = twin.id;
      state.edits.forEach(({ tree }, index) => inPairs(tree, twin.edits[index].tree, (one, other) => (one.model = other.model)));
    } else {
      rival ??= await this.#rivalOf(state);
      state.id = (rival ? `${groupOf(rival)}.` : "") + this.name(labelOf(control));
      record(state.edits, state.id, model);
    }
    // A choice of colours.
    if (effect.stores && state.edits.some(({ tree }) => /^(html|body)$/.test(tree.tag))) model.marks.remembers = "";
    this.#states.known.set(state.tree.key, state);
    return state;
  }

  /**
   * Marks on a control what else closes its menu or dialog: a link in it, Escape, or a click elsewhere.
   * @type {(model: Model, state: State) => Promise<void>}
   */
  async markDismissal(model, state) {
    if (!state.leave.length) return;
    const { live } = state.enter[0].control;
    if (state.overlay || (model.marks.toggles && (live.closest("nav, header") || isPinned(live)))) mark(model, "dismiss", "link");
    if (!state.overlay) return;
    let gestures = this.#dismissals.get(state.overlay.shape);
    if (!gestures) {
      this.#dismissals.set(state.overlay.shape, (gestures = []));
      for (const gesture of /** @type {const} */ (["escape", "outside"])) {
        if (!(await this.#states.reach(state))) break;
        const { tree } = await this.#states.take({ ...state.enter[0], gesture });
        if (tree.key === state.parent?.tree.key) gestures.push(gesture);
      }
    }
    mark(model, "dismiss", ...gestures);
  }

  /**
   * A name that this page has not used. The same control gets the same one on every page, so headers stay alike.
   * @param {string} label
   */
  name(label) {
    const stem =
      label
        .toLowerCase()
        .match(/[\p{L}\p{N}]+/gu)
        ?.slice(0, 4)
        .join("_") ?? "state";
    let name = stem;
    for (let count = 2; this.#names.has(name); count++) name = `${stem}_${count}`;
    this.#names.add(name);
    return name;
  }

  /**
   * The same dialog, opened before from another tab.
   * @param {State} state
   */
  #twinOf(state) {
    const line = lineOf(state.parent);
    const summary = (/** @type {Edit[]} */ edits) =>
      edits.map((edit) => edit.kind + (edit.kind === "add" ? edit.tree.key : "")).join();
    const isTwin = (/** @type {State} */ other) =>
      other.overlay?.isModal && summary(other.edits) === summary(state.edits) && state.edits.some(({ kind }) => kind === "add");
    const isWithinReach = (/** @type {State} */ other) =>
      other.parent && line.includes(other.parent) && !line.some((outer) => groupOf(outer) === groupOf(other));
    return [...this.#states.known.values()].find((other) => isTwin(other) && isWithinReach(other));
  }

  /**
   * An earlier state that cannot be on beside the new one, as with tabs and with most accordions.
   * @type {(state: State) => Promise<State | undefined>}
   */
  async #rivalOf({ parent, tree, edits, overlay, enter: [step] }) {
    const siblings = [...this.#states.known.values()].filter((state) => state.parent === parent);
    const removed = (/** @type {Edit[]} */ list) => list.filter((edit) => edit.kind === "remove").map((edit) => edit.tree.model);
    const overlapping = siblings.find((state) => removed(state.edits).some((model) => removed(edits).includes(model)));
    if (overlapping || !step || overlay?.isModal) return overlapping;

    const kin = kinOf(step.control.live);
    const neighbour = siblings.findLast(
      (state) => state.leave.length && !state.overlay?.isModal && kinOf(state.enter[0].control.live) === kin,
    );
    if (!neighbour || !(await this.#states.reach(neighbour))) return undefined;
    const both = await this.#states.take(step);
    if (both.tree.key === tree.key) return neighbour;
    if (both.tree.key !== neighbour.tree.key) await this.#states.take(step);
    return undefined;
  }
}

/** @param {State} state */
const groupOf = (state) => state.id.split(".")[0];
