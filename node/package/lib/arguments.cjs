"use strict";
// Checks what callers pass. Programs match on the form of sharp's messages, so these have the same form.
const { addon } = require("./addon.cjs");

/**
 * What an argument must be. `read` gives the value to keep, where that is not the argument itself.
 * @typedef {{ expected: string, test: (value: any) => boolean, read?: (value: any, name: string) => any }} Rule
 */

/** @param {unknown} value */
const defined = (value) => value !== undefined && value !== null;

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
const isObject = (value) => typeof value === "object" && value !== null;

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
const isPlainObject = (value) => Object.prototype.toString.call(value) === "[object Object]";

/**
 * @param {string} name
 * @param {string} expected
 * @param {unknown} value
 */
function invalid(name, expected, value) {
  const shown = isPlainObject(value) ? "[object Object]" : String(value).slice(0, 100);
  return new Error(`Expected ${expected} for ${name} but received ${shown} of type ${typeof value}`);
}

/** @param {string} feature */
const unsupported = (feature) => new Error(`${feature} is not supported by @trimsail/sharp`);

/**
 * @param {string} name
 * @param {unknown} value
 * @param {Rule} rule
 */
function check(name, value, rule) {
  if (!rule.test(value)) throw invalid(name, rule.expected, value);
  return rule.read ? rule.read(value, name) : value;
}

/**
 * The options that are given and have a rule, each checked. As in sharp, other names are passed over, since callers
 * give one object to every format.
 * @param {unknown} options
 * @param {Record<string, Rule>} rules
 * @param {string} [prefix] For the names in messages.
 * @returns {Record<string, any>}
 */
function pick(options, rules, prefix = "") {
  if (!isObject(options)) return {};
  const given = Object.entries(rules).filter(([name]) => defined(options[name]));
  return Object.fromEntries(given.map(([name, rule]) => [name, check(prefix + name, options[name], rule)]));
}

/** @type {(min: number, max: number, expected?: string) => Rule} */
const integer = (min, max, expected = `integer between ${min} and ${max}`) => ({
  expected,
  test: (value) => Number.isInteger(value) && value >= min && value <= max,
});

/** @type {(min: number, max: number, expected?: string) => Rule} */
const number = (min, max, expected = `number between ${min} and ${max}`) => ({
  expected,
  test: (value) => Number.isFinite(value) && value >= min && value <= max,
});

/** @type {(values: unknown[], expected?: string) => Rule} */
const oneOf = (values, expected = `one of: ${values.join(", ")}`) => ({ expected, test: (value) => values.includes(value) });

/** @type {Rule} */
const boolean = { expected: "boolean", test: (value) => typeof value === "boolean" };
/** @type {Rule} */
const string = { expected: "string", test: (value) => typeof value === "string" && value !== "" };
/** @type {Rule} */
const object = { expected: "object", test: isObject };
/** @type {Rule} */
const plainObject = { expected: "plain object", test: isPlainObject };

/**
 * `rule`, for an option of sharp's that this package has only with these values.
 * @type {(rule: Rule, ...values: unknown[]) => Rule}
 */
const only = (rule, ...values) => ({
  ...rule,
  read(value, name) {
    if (!values.includes(value)) throw unsupported(`${name}: ${value}`);
    return value;
  },
});

/** @param {Record<string, any>} colour */
function cssOf(colour) {
  const { h, s, l, v, w, b } = colour;
  if (defined(l) && defined(h)) return `hsl(${h} ${s}% ${l}%)`;
  if (defined(v)) return `hsv(${h} ${s}% ${v}%)`;
  return defined(w) ? `hwb(${h} ${w}% ${b}%)` : undefined;
}

/**
 * Red, green, blue and opacity from 0 to 255, from CSS or from an object such as `{ r, g, b, alpha }`.
 * @type {Rule}
 */
const colour = {
  expected: "object or string",
  test: (value) => isObject(value) || (typeof value === "string" && value.length >= 3 && value.length <= 200),
  read(value, name) {
    if (typeof value === "string") {
      const parsed = addon.parseColour(value);
      if (!parsed) throw new Error(`Unable to parse color from string: ${value}`);
      return parsed;
    }
    const css = cssOf(value);
    const [red, green, blue, opacity] = Array.isArray(value) ? value : [value.r, value.g, value.b, value.alpha];
    const samples = css ? (addon.parseColour(css) ?? []) : [red, green, blue];
    const all = { red: samples[0], green: samples[1], blue: samples[2], alpha: 255 * (opacity ?? 1) };
    const finite = number(-Infinity, Infinity, "number");
    return Object.entries(all).map(([part, sample]) => Math.round(Math.min(Math.max(check(`${name}.${part}`, sample, finite), 0), 255)));
  },
};

module.exports = {
  boolean, check, colour, defined, integer, invalid, isObject, isPlainObject, number, object, oneOf, only, pick, plainObject, string, unsupported,
};
