// Tries each control of the page, and marks in the model what it does: where it leads, or which state it switches.
import { controlsIn, isVisible, kinOf, labelOf, PICKERS } from "./controls.js";
import { compare, record } from "./difference.js";
import { Head } from "./head.js";
import { lineOf } from "./states.js";
import { descendants, mark, textOf } from "./tree.js";

/** @import {Edit} from "./difference.js" */
/** @import {Effect} from "./effects.js" */
/** @import {Notes} from "./notes.js" */
/** @import {State, States, Step} from "./states.js" */
/** @import {Model, Tree} from "./tree.js" */

/** At each width. */
const MAX_TRIALS = 150;
/** Of states within states, such as an accordion in a tab. */
const MAX_DEPTH = 2;
/** Of the slides that one button turns through. */
const MAX_CYCLE = 10;
const MAX_WAYS_BACK = 6;
/** A scroll that ends this near an element was meant for it. The gap is for a fixed header. */
const SCROLL_GAP = 160;

/** @typedef {{from: State, control: Tree, effect: Effect, sheets: Set<string>}} Trial */

export class Explorer {
  /** @type {Set<Model | undefined>} Controls whose work is known. */
  #settled = new Set();
  /** @type {Set<Model | undefined>} Controls that did nothing so far, as the tab that is already chosen. */
  #idle = new Set();
  /** @type {Set<string>} Of controls that need the app. Their twins on other cards are not tried. */
  #lostShapes = new Set();
  /** @type {Set<string>} */
  #names = new Set();
  #states;
  #head;
  #notes;

  /**
   * @param {States} states
   * @param {Head} head
   * @param {Notes} notes
   */
  constructor(states, head, notes) {
    this.#states = states;
    this.#head = head;
    this.#notes = notes;
  }

  /**
   * Tries the controls of `root`, then those of each state that they lead to.
   * @param {State} root
   */
  async explore(root) {
    const { known } = this.#states;
    const earlier = new Set(known.values());
    let trials = 0;
    /** @param {State} state */
    const visit = async (state) => {
      if (!(await this.#states.reach(state))) return;
      for (const control of this.#untriedIn(state)) {
        if (trials++ < MAX_TRIALS && (await this.#states.reach(state))) await this.#try(state, control);
        else this.#notes.lose("untried", labelOf(control));
      }
    };
    await visit(root);
    // The map grows on the way.
    for (const state of known.values()) if (!earlier.has(state) && state.leave.length) await visit(state);
  }

  /**
   * Tries the controls that scrolling brought, for where they lead.
   * @type {(root: State, parts: Tree[]) => Promise<void>}
   */
  async exploreLinks(root, parts) {
    for (const control of parts.flatMap((part) => controlsIn(part, this.#states.stage))) {
      if (this.#settled.has(control.model) || this.#idle.has(control.model)) continue;
      this.#settled.add(control.model);
      this.#markLink(root, control, (await this.#states.take({ control, gesture: "click" })).effect);
    }
  }

  /** @param {State} state */
  #untriedIn(state) {
    const touched = state.edits.filter((edit) => edit.kind !== "remove" && !/^(html|body)$/.test(edit.tree.tag));
    const isTouched = (/** @type {Tree} */ { live }) => touched.some(({ tree }) => tree.live.contains(live) || live.contains(tree.live));
    const controls = controlsIn(state.tree, this.#states.stage).filter(({ model }) => model && !this.#settled.has(model));
    return controls.filter((control) => !this.#idle.has(control.model) || isTouched(control));
  }

  /** @type {(from: State, control: Tree) => Promise<void>} */
  async #try(from, control) {
    const { stage, known } = this.#states;
    const model = /** @type {Model} */ (control.model);
    const shape = `${kinOf(control.live)} ${control.look.class} ${labelOf(control)}`;
    const lose = () => {
      this.#lostShapes.add(shape);
      this.#settled.add(model);
      this.#notes.lose("control", labelOf(control));
    };
    if (control.live.matches(PICKERS) || this.#lostShapes.has(shape)) return lose();

    const sheets = Head.sheets(stage.document);
    const { effect, tree } = await this.#states.take({ control, gesture: "click" });
    const [trial, there] = [{ from, control, effect, sheets }, known.get(tree.key)];
    const isBack = there !== undefined && lineOf(from).includes(there);
    if ((effect.url || isBack) && this.#markLink(from, control, effect)) {
      this.#settled.add(model);
    } else if (there === from) {
      if (effect.needsApp || effect.url) lose();
      else if (stage.effects.handlesHover(control.live) && (await this.#tryHover(trial))) this.#settled.add(model);
      else this.#idle.add(model);
    } else if (isBack) {
      this.#markClosing(model, from, there);
      this.#idle.add(model);
    } else if (await this.#follow(trial, tree)) {
      this.#settled.add(model);
      this.#notes.replay(labelOf(control));
    } else lose();
  }

  /** @type {(from: State, control: Tree, effect: Effect) => boolean} */
  #markLink(from, { model }, { url, inNewTab, scroll }) {
    if (!model) return false;
    if (url) {
      if (!/^(https?|mailto|tel|sms):$/.test(url.protocol)) return false;
      const isAnchor = url.hash && url.href.split("#")[0] === this.#states.stage.page.location.href.split("#")[0];
      Object.assign(model.marks, { href: isAnchor ? url.hash : url.href }, inNewTab && { target: "_blank" });
      return true;
    }
    const id = scroll === undefined ? undefined : scroll === 0 ? "top" : this.#idAt(from, scroll);
    if (id) model.marks.href = `#${id}`;
    return Boolean(id);
  }

  /**
   * The id of the element that a scroll was for. It gets one if it has none.
   * @type {(from: State, scroll: Element | number) => string | undefined}
   */
  #idAt(from, scroll) {
    const gap = (/** @type {Tree} */ { live }) => Math.abs(live.getBoundingClientRect().top - Number(scroll));
    const nodes = [...descendants(from.tree)];
    const places = nodes.filter((node) => node.attributes.id || node.tag === "section");
    const near = typeof scroll === "number" ? places.filter((node) => gap(node) <= SCROLL_GAP && isVisible(node.live)) : [];
    const model = (nodes.find((node) => node.live === scroll) ?? near.sort((a, b) => gap(a) - gap(b))[0])?.model;
    return model && (model.attributes.id ||= this.#name("section"));
  }

  /** @type {(model: Model, from: State, to: State | undefined) => void} */
  #markClosing(model, from, to) {
    const left = lineOf(from).filter((state) => !lineOf(to).includes(state));
    mark(model, "closes", ...left.map((state) => state.id));
  }

  /**
   * Learns what a control does that has changed the page into `first`. Tells whether that can be replayed.
   * @type {(trial: Trial, first: Tree) => Promise<boolean>}
   */
  async #follow(trial, first) {
    const { from, control } = trial;
    const { known } = this.#states;
    const model = /** @type {Model} */ (control.model);
    /** @type {Step} */
    const click = { control, gesture: "click" };
    const trees = [first];
    let last = first;
    while (control.live.isConnected && isVisible(control.live) && trees.length <= MAX_CYCLE) {
      last = (await this.#states.take(click)).tree;
      if (last.key === from.tree.key || trees.some((tree) => tree.key === last.key)) break;
      trees.push(last);
    }
    const isTooDeep = lineOf(from).length > MAX_DEPTH;

    if (last.key === from.tree.key) {
      if (isTooDeep) return false;
      const editLists = trees.map((tree) => this.#compare(trial, tree));
      /** @type {State[]} */
      const cycle = [];
      for (const [turn, tree] of trees.entries()) {
        const way = { enter: Array(turn + 1).fill(click), leave: Array(trees.length - turn).fill(click) };
        const rival = cycle[0] ?? trees.map(({ key }) => known.get(key)).find(Boolean);
        cycle.push(known.get(tree.key) ?? (await this.#add(trial, { tree, edits: editLists[turn], ...way }, rival)));
      }
      mark(model, "toggles", ...cycle.map((state) => state.id));
      if (cycle.length === 1) await this.#markDismissal(model, cycle[0]);
      return true;
    }

    if (last.key !== first.key) return false;
    const state = known.get(last.key) ?? (isTooDeep ? undefined : await this.#addWithWayBack(trial, last));
    if (!state?.parent || !lineOf(from).includes(state.parent)) return false;
    this.#markClosing(model, from, state.parent);
    mark(model, "opens", state.id, ...trees.flatMap((tree) => known.get(tree.key)?.id ?? []));
    await this.#markDismissal(model, state);
    return true;
  }

  /**
   * For a state that the control only opens. Without a way back it is a cart or a counter, which a replay would fake,
   * unless the control has made way: for nothing, as a cookie notice does, or for more to read.
   * @type {(trial: Trial, tree: Tree) => Promise<State | undefined>}
   */
  async #addWithWayBack(trial, tree) {
    const { from, control, effect } = trial;
    const edits = this.#compare(trial, tree);
    /** @type {Step[]} */
    const enter = [{ control, gesture: "click" }];
    const hasMadeWay = !control.live.isConnected || !isVisible(control.live);
    for (const step of this.#waysBack(trial, tree)) {
      if (step.gesture === "click" && !step.control.live.isConnected) continue;
      if ((await this.#states.take(step)).tree.key !== from.tree.key) continue;
      const state = await this.#add(trial, { tree, edits, enter, leave: [step] });
      if (step.gesture === "click" && step.control.model) mark(step.control.model, "closes", state.id);
      return state;
    }
    const added = edits.filter((edit) => edit.kind === "add").map((edit) => textOf(edit.tree)).join("");
    if (!hasMadeWay || (added && (effect.needsApp || added.length < 200))) return undefined;
    if (!added && control.model) control.model.marks.remembers = "";
    return this.#add(trial, { tree, edits, enter, leave: [] });
  }

  /**
   * What may undo a click, likeliest first: the tab that was chosen, Escape, and a new button without text.
   * @type {(trial: Trial, tree: Tree) => Step[]}
   */
  #waysBack({ from, control }, tree) {
    const before = new Map([...descendants(from.tree)].map((node) => [node.model, node.key]));
    /** @param {Tree} other */
    const rank = (other) => {
      const [isIdle, isChanged] = [this.#idle.has(other.model), before.get(other.model) !== other.key];
      if (other.model) return isChanged ? 0 : isIdle ? 4 : this.#settled.has(other.model) ? Infinity : 5;
      return /^$|close|back|cancel|less|[×✕]/i.test(textOf(other)) ? 2 : 3;
    };
    const others = controlsIn(tree, this.#states.stage).filter((other) => other.live !== control.live && rank(other) < Infinity);
    /** @type {[number, Step][]} */
    const ways = others.map((other) => [rank(other), { control: other, gesture: "click" }]);
    ways.push([1, { control, gesture: "escape" }]);
    return ways.sort(([one], [other]) => one - other).slice(0, MAX_WAYS_BACK).map(([, step]) => step);
  }

  /**
   * A menu that opens under the pointer. Any other effect of pointing is decoration.
   * @param {Trial} trial
   */
  async #tryHover(trial) {
    const { from, control } = trial;
    const links = () => [...control.live.ownerDocument.links].filter((link) => isVisible(link) && link.checkVisibility({ opacityProperty: true })).length;
    const linksBefore = links();
    /** @type {Step[]} */
    const [enter, leave] = [{ control, gesture: "hover" }, { control, gesture: "unhover" }];
    const { tree } = await this.#states.take(enter);
    const edits = this.#compare(trial, tree);
    const isMenu = links() > linksBefore || edits.some((edit) => edit.kind === "add" && edit.tree.live.querySelector("button"));
    const isUndone = (await this.#states.take(leave)).tree.key === from.tree.key;
    if (!isMenu || !isUndone || !control.model) return false;
    const state = this.#states.known.get(tree.key) ?? (await this.#add(trial, { tree, edits, enter: [enter], leave: [leave] }));
    mark(control.model, "hovers", state.id);
    this.#notes.replay(labelOf(control));
    return true;
  }

  /** @type {(trial: Trial, tree: Tree) => Edit[]} */
  #compare({ from, control }, tree) {
    // Some apps make their header anew at every click.
    return compare(from.tree, tree, (old) => old !== control && [...descendants(old)].includes(control));
  }

  /**
   * Puts a new state into the model.
   * @type {(trial: Trial, found: Omit<State, "id">, rival?: State) => Promise<State>}
   */
  async #add({ from, control, effect, sheets }, found, rival) {
    this.#head.gather(this.#states.stage.document, sheets);
    rival ??= await this.#rivalOf(from, found);
    const name = this.#name(labelOf(control));
    const state = { ...found, id: rival ? `${rival.id.split(".")[0]}.${name}` : name, parent: from };
    record(state.edits, state.id);
    this.#states.known.set(state.tree.key, state);
    for (const edit of state.edits) {
      if (edit.kind === "add" && edit.parent.tag === "body" && edit.tree.model) edit.tree.model.owner = control.model;
      // A choice of colours.
      if (effect.stores && /^(html|body)$/.test(edit.tree.tag) && control.model) control.model.marks.remembers = "";
    }
    return state;
  }

  /**
   * An earlier state that cannot be on beside the new one, as with tabs and with most accordions.
   * @type {(from: State, found: Omit<State, "id">) => Promise<State | undefined>}
   */
  async #rivalOf(from, { tree, edits, enter: [step] }) {
    const siblings = [...this.#states.known.values()].filter((state) => state.parent === from);
    const removed = (/** @type {Edit[]} */ list) => list.filter((edit) => edit.kind === "remove").map((edit) => edit.tree.model);
    const overlapping = siblings.find((state) => removed(state.edits).some((model) => removed(edits).includes(model)));
    if (overlapping) return overlapping;
    const kin = kinOf(step.control.live);
    const neighbour = siblings.findLast((state) => state.leave.length && kinOf(state.enter[0].control.live) === kin);
    if (!neighbour || !(await this.#states.reach(neighbour))) return undefined;
    const both = await this.#states.take(step);
    if (both.tree.key === tree.key) return neighbour;
    if (both.tree.key !== neighbour.tree.key) await this.#states.take(step);
    return undefined;
  }

  /**
   * For what floats above the page: how it lies beside its control, and what else closes it.
   * @type {(model: Model, state: State) => Promise<void>}
   */
  async #markDismissal(model, state) {
    const parts = state.edits.filter((edit) => edit.kind !== "remove" && textOf(edit.tree)).map((edit) => edit.tree);
    if (!state.leave.length || !(await this.#states.reach(state))) return;
    const floats = (/** @type {Tree} */ { live }) => /^(fixed|absolute)$/.test(getComputedStyle(live).position);
    if (!parts.some((part) => part.model?.owner || floats(part))) return;

    const { control } = state.enter[0];
    const { body } = this.#states.stage.document;
    const bodyModel = state.tree.children[0].model;
    // The sheet that locks the page's scrolling goes when the dialog does, and so is not in the head.
    if (bodyModel && "data-scroll-locked" in state.tree.children[0].look && getComputedStyle(body).overflow === "hidden") {
      const change = (bodyModel.changes[state.id] ??= {});
      change.style = { .../** @type {object} */ (change.style), overflow: "hidden" };
    }
    for (const { model: popup, live, style } of parts) {
      if (!popup?.owner || !/\dpx/.test(`${style.transform} ${style.top}`)) continue;
      const [box, anchor] = [live.getBoundingClientRect(), control.live.getBoundingClientRect()];
      popup.marks.portal = String(Math.round(box.left - anchor.left));
    }
    for (const gesture of /** @type {const} */ (["escape", "outside"])) {
      if (!(await this.#states.reach(state))) return;
      if ((await this.#states.take({ control, gesture })).tree.key === state.parent?.tree.key) mark(model, "dismiss", gesture);
    }
  }

  /**
   * A name that this page has not used. The same control gets the same one on every page, so headers stay alike.
   * @param {string} label
   */
  #name(label) {
    const stem = label.toLowerCase().match(/[\p{L}\p{N}]+/gu)?.slice(0, 4).join("_") ?? "state";
    let name = stem;
    for (let count = 2; this.#names.has(name); count++) name = `${stem}_${count}`;
    this.#names.add(name);
    return name;
  }
}
