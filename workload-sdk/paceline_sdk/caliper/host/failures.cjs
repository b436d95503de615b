// Calling the user's JavaScript, and telling the worker of each way in which it can fail.
"use strict";

const { inspect } = require("node:util");
const channel = require("./channel.cjs");
const { definitionOf, placeOf, shortened, stackOf } = require("./places.cjs");

/** A failure that is already put in words. `reason` is one of the worker's reasons. */
class Failure extends Error {
  /**
   * @param {string} reason
   * @param {string} message
   * @param {unknown} [cause]
   */
  constructor(reason, message, cause) {
    super(message, { cause });
    this.reason = reason;
  }
}

/** @param {unknown} error */
function describe(error) {
  if (error instanceof Error) {
    return `${error.name}: ${error.message}`;
  }
  return typeof error === "string" ? error : inspect(error, { breakLength: Infinity });
}

/**
 * @param {string} what The call, such as "init of the connector".
 * @param {unknown} error
 * @param {unknown} [method] Its definition is named if the error has no place.
 * @param {string} [reason]
 */
function blame(what, error, method, reason = "WorkloadFailed") {
  if (error instanceof Failure) {
    return error;
  }
  const place = placeOf(error) ?? definitionOf(method);
  return new Failure(reason, `${what} failed${place ? ` at ${place}` : ""} with ${describe(error)}`, error);
}

/** @param {Failure} failure */
function report(failure) {
  channel.send(["failed", failure.reason, shortened(failure.message), shortened(stackOf(failure.cause))]);
  channel.flush();
}

/**
 * Tells the worker what runs from now on, so that it can name that if it hangs.
 * @param {string} what
 */
function announce(what) {
  channel.send(["calling", what]);
  channel.flush();
}

/**
 * @param {string} owner What messages call the object.
 * @param {any} object
 * @param {string} name
 */
function titleOf(owner, object, name) {
  const definition = definitionOf(object?.[name]);
  return `${name} of ${owner}${definition ? ` (${definition})` : ""}`;
}

/**
 * Calls a method outside the measured part of a round, and waits for it.
 * @param {string} owner
 * @param {any} object
 * @param {string} name
 * @param {unknown[]} values
 * @returns {Promise<any>}
 */
async function call(owner, object, name, ...values) {
  requireMethod(owner, object, name);
  announce(titleOf(owner, object, name));
  try {
    return await object[name](...values);
  } catch (error) {
    throw blame(`${name} of ${owner}`, error, object[name]);
  }
}

/**
 * @param {string} owner
 * @param {any} object
 * @param {string} name
 */
function requireMethod(owner, object, name) {
  if (typeof object?.[name] !== "function") {
    throw new Failure("InvalidModule", `${owner} has no function ${name}: define it`);
  }
}

function watchProcess() {
  process.on("uncaughtException", (error) => report(blame("a callback", error)));
  process.on("unhandledRejection", (error) => report(blame("a promise that nothing awaits", error)));
  process.on("exit", (code) => {
    const here = new Error(`process.exit(${code})`);
    const message = `${placeOf(here) ?? "the JavaScript"} called ${here.message}: return, or throw an error`;
    report(new Failure("WorkloadFailed", message, here));
  });
  // The worker gets this signal too, and needs Node until the round's last requests have ended.
  process.on("SIGTERM", () => {});
}

module.exports = { Failure, announce, blame, call, describe, report, requireMethod, titleOf, watchProcess };
