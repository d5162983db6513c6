// Tries each control of the page, and marks in the model what it does: where it leads, or which state it switches.
import { controlsIn, isVisible, kinOf, labelOf, PICKERS } from "./controls.js";
import { compare } from "./difference.js";
import { markChoices, markPicker } from "./fields.js";
import { Head } from "./head.js";
import { markLink } from "./links.js";
import { isToast, measureOverlay } from "./overlay.js";
import { Recorder } from "./recorder.js";
import { lineOf } from "./states.js";
import { descendants, mark, textOf } from "./tree.js";

/** @import {Notes} from "./notes.js" */
/** @import {Sighting, Trial} from "./recorder.js" */
/** @import {State, States, Step} from "./states.js" */
/** @import {Model, Tree} from "./tree.js" */

/** Of states within states, such as an accordion in a tab. */
const MAX_DEPTH = 3;
/** Of the slides that one button turns through. */
const MAX_CYCLE = 10;
const MAX_WAYS_BACK = 6;
/** The rest of a long row of cards waits until the page's other controls have had their turn. */
const FIRST_OF_A_KIND = 12;
/** Less than this is a confirmation, and no content. */
const MIN_REVEALED_LETTERS = 200;

export class Explorer {
  /** @type {Set<Model | undefined>} Controls whose work is known. */
  #settled = new Set();
  /** @type {Set<Model | undefined>} Controls that have opened nothing so far, as the tab that is already chosen. */
  #idle = new Set();
  /** @type {Set<string>} Of controls that need the app. Their twins on other cards are not tried. */
  #lostShapes = new Set();
  /** @type {Map<string, State>} The colour schemes that a switch turns on, by the key under which the app stores its choice. */
  #schemes = new Map();
  #states;
  #notes;
  #recorder;

  /**
   * @param {States} states
   * @param {Head} head
   * @param {Notes} notes
   */
  constructor(states, head, notes) {
    this.#states = states;
    this.#notes = notes;
    this.#recorder = new Recorder(states, head);
  }

  /**
   * Tries the controls of `root`, then those of each state that they lead to.
   * @param {State} root
   */
  async explore(root) {
    const done = new Set(this.#states.known.values());
    if (!(await this.#states.reach(root))) return;
    root.controls = controlsIn(root.tree, this.#states.stage);
    await this.#tryAll(root);
    for (;;) {
      const due = [...this.#states.known.values()].filter((state) => !done.has(state) && state.leave.length);
      // A dialog can be closed already, so what is in it matters less than what is in a tab.
      const next = due.find((state) => !state.overlay?.isModal) ?? due[0];
      if (!next) return;
      done.add(next);
      await this.#tryAll(next);
    }
  }

  /**
   * Tries the controls that scrolling brought, for where they lead.
   * @type {(root: State, parts: Tree[]) => Promise<void>}
   */
  async exploreLinks(root, parts) {
    for (const control of parts.flatMap((part) => controlsIn(part, this.#states.stage))) {
      if (this.#settled.has(control.model) || this.#idle.has(control.model)) continue;
      this.#settled.add(control.model);
      const { effect } = await this.#states.take({ control, gesture: "click" });
      markLink(control, effect, root.tree, () => this.#recorder.name("section"));
    }
  }

  /** @param {State} state */
  async #tryAll(state) {
    // An idle control gets another try where the state has changed it, or something in or around it.
    const edited = state.edits
      .filter(({ kind, tree }) => kind !== "remove" && !/^(html|body)$/.test(tree.tag))
      .map(({ tree }) => tree);
    const within = new Set(edited.flatMap((tree) => [...descendants(tree)]));
    const isTouched = (/** @type {Tree} */ control) => [...descendants(control)].some((node) => within.has(node));
    const isDue = (/** @type {Tree} */ control) =>
      control.model &&
      !this.#settled.has(control.model) &&
      (!this.#idle.has(control.model) || isTouched(control)) &&
      !closes(control, state);
    const kinds = [...Map.groupBy(state.controls.filter(isDue), ({ live }) => kinOf(live)).values()];
    const waiting = new Set(kinds.flatMap((kind) => kind.slice(FIRST_OF_A_KIND)));
    for (const control of [...state.controls.filter((control) => isDue(control) && !waiting.has(control)), ...waiting]) {
      if (!this.#states.isSpent && (await this.#states.reach(state))) await this.#try(state, control);
      else if (!this.#idle.has(control.model)) this.#notes.lose("untried", labelOf(control));
    }
  }

  /** @type {(from: State, control: Tree) => Promise<void>} */
  async #try(from, control) {
    const shape = `${kinOf(control.live)} ${control.look.class} ${labelOf(control)}`;
    const { rootClasses } = this.#states;
    let verdict = this.#lostShapes.has(shape) ? "lost" : await this.#judge(from, control);
    if (rootClasses !== this.#states.rootClasses && (await this.#states.reach(from))) verdict = await this.#judge(from, control);
    (verdict === "idle" ? this.#idle : this.#settled).add(control.model);
    if (verdict === "replayed") this.#notes.replay(labelOf(control));
    if (verdict !== "lost") return;
    this.#lostShapes.add(shape);
    this.#notes.lose("control", labelOf(control));
  }

  /** @type {(from: State, control: Tree) => Promise<"replayed" | "idle" | "lost">} */
  async #judge(from, control) {
    const { stage, known } = this.#states;
    const model = /** @type {Model} */ (control.model);
    if (control.live.matches(PICKERS) && !control.live.matches("form [role=combobox]")) return "lost";

    const sheets = Head.sheets(stage.document);
    const { effect, tree } = await this.#states.take({ control, gesture: "click" });
    if (control.live.closest("form") && markPicker(model, control.live)) {
      await this.#states.take({ control, gesture: "escape" });
      return "replayed";
    }
    if (control.live.matches(PICKERS)) return "lost";
    if (this.#markSchemeSwitch(model, effect)) return "replayed";
    // That is the browser following an `href="#"`.
    if (effect.url?.href === Reflect.get(control.live, "href")) delete effect.url;
    const [trial, there] = [{ from, control, model, effect, sheets }, known.get(tree.key)];
    const isBack = there !== undefined && lineOf(from).includes(there);
    // A tab may scroll too, and is still a tab.
    const mayBeLink = effect.url || effect.goesBack || isBack;
    if (mayBeLink && markLink(control, effect, from.tree, () => this.#recorder.name("section"))) return "replayed";
    if (there === from) {
      if (effect.needsApp || effect.url) return "lost";
      return stage.effects.handlesHover(control.live) && (await this.#tryHover(trial)) ? "replayed" : "idle";
    }
    // Another language would put every text into the page twice.
    if (tree.look.lang !== from.tree.look.lang) {
      await this.#states.take({ control, gesture: "click" });
      return "lost";
    }
    if (isBack) {
      markClosing(model, from, there);
      return "idle";
    }
    if (!there && (await this.#addColourScheme(trial, tree))) return "replayed";
    const isChoice = control.live.closest("form") && fieldsOf(tree) === fieldsOf(from.tree) && textOf(tree) === textOf(from.tree);
    if (!(await this.#follow(trial, tree))) return "lost";
    if (isChoice) markChoices(model);
    return "replayed";
  }

  /**
   * Clicks on until the page repeats itself, to tell a toggle or a carousel from a control that only opens.
   * Tells whether the control can be replayed.
   * @type {(trial: Trial, first: Tree) => Promise<boolean>}
   */
  async #follow(trial, first) {
    const { from, control, model } = trial;
    const { known } = this.#states;
    /** @type {Step} */
    const click = { control, gesture: "click" };
    const sightings = [this.#sight(trial, first)];
    // It would tell the visitor of a booking or a saving that never took place.
    if (sightings[0].edits.some(isToast) && !sightings[0].overlay?.isModal) return false;
    let last = first;
    while (isVisible(control.live) && !sightings[0].overlay?.coversControl && sightings.length <= MAX_CYCLE) {
      const { tree: now, effect } = await this.#states.take(click);
      last = now;
      // An app stores nothing for a click that leads to the choice that it has stored already.
      trial.effect.stores ??= effect.stores;
      if (last.key === from.tree.key || sightings.some(({ tree }) => tree.key === last.key)) break;
      sightings.push(this.#sight(trial, last));
    }
    // A play button would only change its icon.
    if (trial.effect.plays && sightings.length === 1 && last.key === from.tree.key && !sightings[0].overlay) return false;
    const isTooDeep = lineOf(from).length > MAX_DEPTH;

    if (last.key === from.tree.key) {
      if (isTooDeep) return false;
      const found = () => sightings.flatMap(({ tree }) => known.get(tree.key) ?? []);
      for (const [turn, sighting] of sightings.entries()) {
        const way = { enter: Array(turn + 1).fill(click), leave: Array(sightings.length - turn).fill(click) };
        if (!known.has(sighting.tree.key)) await this.#recorder.add(trial, sighting, way, found()[0]);
      }
      mark(model, "toggles", ...found().map((state) => state.id));
      if (sightings.length === 1 && trial.effect.stores && hasOtherColours(first, from.tree)) this.#schemes.set(trial.effect.stores, found()[0]);
      if (sightings.length === 1) await this.#recorder.markDismissal(model, found()[0]);
      return true;
    }

    if (last.key === sightings.at(-2)?.tree.key && (await this.#addSchemeSwitch(trial, sightings.slice(-2)))) return true;
    if (last.key !== first.key) return !isTooDeep && last.key === sightings.at(-1)?.tree.key && this.#addSlides(trial, sightings);
    const latest = sightings.length > 1 ? this.#sight(trial, last) : sightings[0];
    const state = known.get(last.key) ?? (isTooDeep ? undefined : await this.#addWithWayBack(trial, latest));
    if (!state?.parent || !lineOf(from).includes(state.parent)) return false;
    markClosing(model, from, state.parent);
    mark(model, "opens", ...sightings.flatMap(({ tree }) => known.get(tree.key)?.id ?? []));
    await this.#recorder.markDismissal(model, state);
    return true;
  }

  /**
   * A carousel that has just reached its end, if a button beside the control leads back through the same slides.
   * @type {(trial: Trial, slides: Sighting[]) => Promise<boolean>}
   */
  async #addSlides(trial, slides) {
    const { from, control, model } = trial;
    const row = control.live.parentElement?.parentElement;
    const others = slides[slides.length - 1].controls.filter(({ live }) => live !== control.live && row?.contains(live));
    const back = others.find((other) => kinOf(other.live) === kinOf(control.live));
    if (!back || slides.length > MAX_CYCLE) return false;
    /** @type {Step[]} */
    const [next, previous] = [control, back].map((one) => ({ control: one, gesture: "click" }));
    for (const { tree } of [from, ...slides.slice(0, -1)].reverse()) {
      if ((await this.#states.take(previous)).tree.key !== tree.key) return false;
    }
    /** @type {State[]} */
    const states = [];
    for (const [turn, slide] of slides.entries()) {
      const way = { enter: Array(turn + 1).fill(next), leave: Array(turn + 1).fill(previous) };
      states.push(this.#states.known.get(slide.tree.key) ?? (await this.#recorder.add(trial, slide, way, states[0])));
    }
    mark(model, "advances", ...states.map(({ id }) => id));
    if (back.model) mark(back.model, "retreats", ...states.map(({ id }) => id));
    this.#settled.add(back.model);
    return true;
  }

  /**
   * For a state that the control only opens. Without a way back it is a cart or a counter, which a replay would fake,
   * unless the control has made way: for nothing, as a cookie notice does, or for more to read.
   * @type {(trial: Trial, sighting: Sighting) => Promise<State | undefined>}
   */
  async #addWithWayBack(trial, sighting) {
    const { from, control, model, effect } = trial;
    /** @type {Step[]} */
    const enter = [{ control, gesture: "click" }];
    const hasMadeWay = !isVisible(control.live);
    const isInHeader = [...descendants(from.tree)].some(
      (node) => /^(nav|header)$/.test(node.tag) && [...descendants(node)].includes(control),
    );
    for (const step of this.#waysBack(trial, sighting)) {
      if (step.gesture === "click" && !step.control.live.isConnected) continue;
      const { tree } = await this.#states.take(step);
      const isOnlyRootChanged = tree.key !== from.tree.key && tree.children[0].key === from.tree.children[0].key;
      if (isOnlyRootChanged && sighting.overlay && this.#states.rootClasses === undefined) {
        this.#states.holdRoot(from.tree.attributes.class ?? "");
        return undefined;
      }
      if (tree.key !== from.tree.key) continue;
      const state = await this.#recorder.add(trial, sighting, { enter, leave: [step] });
      if (step.gesture === "click" && step.control.model) mark(step.control.model, "closes", state.id);
      // A burger that a cross takes the place of.
      if (hasMadeWay && isInHeader) mark(model, "dismiss", "link");
      return state;
    }
    const added = sighting.edits.map((edit) => (edit.kind === "add" ? textOf(edit.tree) : "")).join("");
    if (!hasMadeWay || (added && (effect.needsApp || added.length < MIN_REVEALED_LETTERS))) return undefined;
    if (!added && effect.stores) model.marks.remembers = "";
    return this.#recorder.add(trial, sighting, { enter, leave: [] });
  }

  /**
   * What may undo a click, likeliest first: the tab that was chosen, Escape, and a new button without text.
   * @type {(trial: Trial, sighting: Sighting) => Step[]}
   */
  #waysBack({ from, control }, { controls, overlay }) {
    const before = new Map(from.controls.map((other) => [other.model, other.key]));
    /** @param {Tree} other */
    const rank = (other) => {
      const isNew = !before.has(other.model);
      if (isNew) return /^$|close|back|cancel|less|[×✕]/i.test(textOf(other)) ? 2 : 3;
      if (overlay?.isModal) return Infinity;
      if (before.get(other.model) !== other.key) return 0;
      return this.#idle.has(other.model) ? 4 : this.#settled.has(other.model) ? Infinity : 5;
    };
    const others = controls.filter((other) => other.live !== control.live && rank(other) < Infinity);
    /** @type {[number, Step][]} */
    const ways = others.map((other) => [rank(other), { control: other, gesture: "click" }]);
    ways.push([1, { control, gesture: "escape" }]);
    return ways
      .sort(([one], [other]) => one - other)
      .slice(0, MAX_WAYS_BACK)
      .map(([, step]) => step);
  }

  /**
   * A switch between light and dark in an app that never returns to how it first drew itself, because its components
   * start with different ideas of the scheme. The page as it loaded stands for the one of the `pair` that it resembles.
   * @type {(trial: Trial, pair: Sighting[]) => Promise<boolean>}
   */
  async #addSchemeSwitch(trial, pair) {
    const { from, model, effect } = trial;
    const others = pair.filter(({ tree }) => hasOtherColours(tree, from.tree));
    if (!effect.stores || others.length !== 1) return false;
    const state = await this.#recorder.add(trial, others[0], { enter: [], leave: [] });
    this.#schemes.set(effect.stores, state);
    mark(model, "toggles", state.id);
    return true;
  }

  /**
   * While the classes of `<html>` are held, a second switch, such as a phone's, is known only by the key that it stores.
   * @type {(model: Model, effect: Trial["effect"]) => boolean}
   */
  #markSchemeSwitch(model, { stores = "" }) {
    const scheme = this.#schemes.get(stores);
    if (!scheme || this.#states.rootClasses === undefined || model.attributes["aria-haspopup"]) return false;
    mark(model, "toggles", scheme.id);
    model.marks.remembers = "";
    return true;
  }

  /**
   * An item of a menu that closes the menu and leaves the page in other colours. The other items undo that.
   * @type {(trial: Trial, tree: Tree) => Promise<boolean>}
   */
  async #addColourScheme(trial, tree) {
    const { from, control, model, effect } = trial;
    const { parent } = from;
    if (!parent || !effect.stores || control.live.isConnected || textOf(tree) !== textOf(parent.tree)) return false;
    if (!hasOtherColours(tree, parent.tree)) return false;
    const sighting = { tree, edits: compare(parent.tree, tree, () => true), controls: [] };
    const state = await this.#recorder.add({ ...trial, from: parent }, sighting, { enter: [], leave: [] });
    for (const item of model.parent?.children ?? []) mark(item, "closes", state.id);
    mark(model, "opens", state.id);
    markClosing(model, from, parent);
    return true;
  }

  /**
   * A menu that opens under the pointer. Any other effect of pointing is decoration.
   * @param {Trial} trial
   */
  async #tryHover(trial) {
    const { from, control, model } = trial;
    const choices = () => {
      const all = [...control.live.ownerDocument.querySelectorAll("a, button")];
      return all.filter((choice) => choice.checkVisibility({ opacityProperty: true, visibilityProperty: true })).length;
    };
    const choicesBefore = choices();
    /** @type {Step[]} */
    const [enter, leave] = [
      { control, gesture: "hover" },
      { control, gesture: "unhover" },
    ];
    const sighting = this.#sight(trial, (await this.#states.take(enter)).tree);
    const isMenu = choices() > choicesBefore && sighting.edits.length > 0;
    if ((await this.#states.take(leave)).tree.key !== from.tree.key || !isMenu) return false;
    const state =
      this.#states.known.get(sighting.tree.key) ??
      (await this.#recorder.add(trial, sighting, { enter: [enter], leave: [leave] }));
    mark(model, "hovers", state.id);
    return true;
  }

  /**
   * Takes down what can only be seen while the page is as `tree` has it.
   * @type {(trial: Trial, tree: Tree) => Sighting}
   */
  #sight({ from, control }, tree) {
    // Some apps make their header anew at every click.
    const edits = compare(from.tree, tree, (old) => old !== control && [...descendants(old)].includes(control));
    return { tree, edits, controls: controlsIn(tree, this.#states.stage), overlay: measureOverlay(edits, control.live) };
  }
}

/**
 * Apps keep their colour scheme in the attributes of `<html>`.
 * @type {(one: Tree, other: Tree) => boolean}
 */
const hasOtherColours = (one, other) => JSON.stringify(one.look) !== JSON.stringify(other.look);

/** @param {Tree} tree */
const fieldsOf = (tree) =>
  [...descendants(tree)].flatMap(({ tag, key }) => (/^(input|select|textarea)$/.test(tag) ? key : [])).join();

/** @type {(model: Model, from: State, to: State | undefined) => void} */
function markClosing(model, from, to) {
  const left = lineOf(from).filter((state) => !lineOf(to).includes(state));
  mark(model, "closes", ...left.map((state) => state.id));
}

/** @type {(control: Tree, state: State) => boolean} */
const closes = (control, state) => state.leave.some((step) => step.gesture === "click" && step.control === control);
