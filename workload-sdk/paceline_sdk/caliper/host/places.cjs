// Finding the file and the line of the user's JavaScript, for messages.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const FRAME = /^\s+at (?:async )?(?:.*?\()?(?:file:\/\/)?(\/.+?):(\d+):\d+\)?$/;
// A syntax error's stack starts with its place.
const SYNTAX_ERROR = /^(\/.+):(\d+)\n/;

/** @type {string[]} */
const roots = [];

/**
 * Shows paths from the workspace on, since a worker's own folder means nothing to the user.
 * @param {string} text
 */
function shortened(text) {
  const relative = roots.reduce((shown, root) => shown.replaceAll(root + path.sep, ""), text);
  return relative.replace(/(?<![^\s('"])\/[^\s()'"]*?\/node_modules\//g, "node_modules/");
}

/**
 * The stack without the frames of Node and of this host.
 * @param {unknown} error
 */
function stackOf(error) {
  const lines = String(/** @type {Error | undefined} */ (error)?.stack ?? "").split("\n");
  /** @param {string} line */
  const isShown = (line) => !line.includes(__dirname) && (!/^\s+at /.test(line) || FRAME.test(line));
  return lines.filter(isShown).join("\n");
}

/**
 * Where an error was thrown: in the user's own files if the stack has any, and otherwise in a package.
 * @param {unknown} error
 * @returns {string | undefined}
 */
function placeOf(error) {
  const stack = stackOf(error);
  const matches = [stack.match(SYNTAX_ERROR), ...stack.split("\n").map((line) => line.match(FRAME))];
  const frames = matches.filter((match) => match !== null);
  const frame = frames.find(([, file]) => !isInPackage(file)) ?? frames[0];
  return frame && shortened(`${frame[1]}:${frame[2]}`);
}

/**
 * Where a function is defined. A promise that is pending has no stack, so this is all that can be said of a
 * call that hangs. The sources are searched because V8 tells a function's file only to a debugger, and
 * attaching one would cost more and slow the code that is measured.
 * @param {unknown} method
 * @returns {string | undefined}
 */
function definitionOf(method) {
  if (typeof method !== "function") {
    return undefined;
  }
  const source = Function.prototype.toString.call(method);
  const loaded = Object.keys(require.cache).filter((file) => !file.startsWith(__dirname));
  const own = loaded.filter((file) => !isInPackage(file));
  const connectors = loaded.filter((file) => isInPackage(file) && /caliper|connector/i.test(shortened(file)));
  for (const file of [...own, ...connectors].filter((each) => /\.[cm]?js$/.test(each))) {
    const text = fs.readFileSync(file, "utf8");
    const position = text.indexOf(source);
    if (position >= 0) {
      return shortened(`${file}:${text.slice(0, position).split("\n").length}`);
    }
  }
  return undefined;
}

/** @param {string} file */
function isInPackage(file) {
  return file.includes(`${path.sep}node_modules${path.sep}`);
}

module.exports = { definitionOf, placeOf, roots, shortened, stackOf };
