// Loading caliper-core, connectors, modules and rate controllers, as the workspace's own files would.
"use strict";

const { createRequire } = require("node:module");
const path = require("node:path");
const { Failure, announce, blame } = require("./failures.cjs");
const { placeOf } = require("./places.cjs");

const CORE = "@hyperledger/caliper-core";
/** @type {Record<string, string>} */
const VERSIONS = { [CORE]: "0.6.0", "@hyperledger/caliper-ethereum": "0.6.0", web3: "1.3.0" };

/**
 * A file or a package to load.
 * @typedef {object} Source
 * @property {string} name As the user wrote it.
 * @property {string} request What to give to `require`: an absolute path, or a package's name.
 */

/** @param {Source} source */
function load({ name, request }) {
  announce(`loading ${name}`);
  try {
    return createRequire(path.join(process.cwd(), "package.json"))(request);
  } catch (error) {
    throw whyNotLoaded(name, request, error);
  }
}

/**
 * @param {string} name
 * @param {string} request
 * @param {any} error
 */
function whyNotLoaded(name, request, error) {
  const missing = error?.code === "MODULE_NOT_FOUND" && error.message.match(/find module '(.+?)'/)?.[1];
  if (!missing) {
    return blame(`loading ${name}`, error, undefined, "InvalidModule");
  }
  const needed = missing === request ? "" : `, which ${placeOf(error) ?? name} requires,`;
  if (/^[./]/.test(missing)) {
    const advice = "check its path, and for a cluster add it to include";
    return new Failure("InvalidModule", `the file ${missing}${needed} does not exist: ${advice}`);
  }
  const found = missing.split("/", missing.startsWith("@") ? 2 : 1).join("/");
  const wanted = found in VERSIONS ? `${found}@${VERSIONS[found]}` : found;
  const advice = `run \`npm install ${wanted}\` in the workspace, or add ${wanted} to caliper.packages`;
  return new Failure("InvalidModule", `the package ${missing}${needed} is not installed: ${advice}`);
}

/** @param {string} [file] A file of the package, if not its index. */
function loadCore(file) {
  return load({ name: CORE, request: file ? `${CORE}/${file}` : CORE });
}

module.exports = { load, loadCore };
