// JSON that passes between Python and JavaScript unchanged. A large integer travels as a text that starts
// with a random mark, and is a bigint here. `values.py` is the other side.
"use strict";

const [MARK] = process.argv.splice(2, 1);

/** A value cannot be written as JSON. */
class NotJson extends TypeError {}

/** @param {string} text */
function decode(text) {
  return JSON.parse(text, (_, value) =>
    typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

/**
 * @param {unknown} value
 * @param {string} name What an error calls the value.
 */
function encode(value, name) {
  return JSON.stringify(checked(value, name, []));
}

/**
 * @param {unknown} value
 * @param {string} path
 * @param {unknown[]} parents
 * @returns {unknown}
 */
function checked(value, path, parents) {
  if (typeof value === "bigint") {
    return MARK + value;
  }
  if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) {
    return value;
  }
  if (parents.includes(value)) {
    throw new NotJson(`${path} contains itself, which JSON cannot hold: store a copy`);
  }
  const within = [...parents, value];
  if (Array.isArray(value)) {
    return Array.from(value, (item, index) => checked(item, `${path}[${index}]`, within));
  }
  if (typeof value === "object" && [Object.prototype, null].includes(Object.getPrototypeOf(value))) {
    const entries = Object.entries(value);
    return Object.fromEntries(entries.map(([key, item]) => [key, checked(item, `${path}.${key}`, within)]));
  }
  const what = value === undefined || typeof value === "number" ? value : `a ${value.constructor?.name}`;
  throw new NotJson(`${path} is ${what}, which JSON cannot hold: use text, numbers, arrays and objects`);
}

/**
 * @template T
 * @param {T} value
 * @returns {T}
 */
function frozen(value) {
  if (typeof value === "object" && value !== null) {
    Object.values(Object.freeze(value)).forEach(frozen);
  }
  return value;
}

module.exports = { NotJson, decode, encode, frozen };
