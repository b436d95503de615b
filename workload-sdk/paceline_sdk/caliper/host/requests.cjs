// Following a connector's requests: which call made each one, when it ended, and why it failed.
//
// As in Caliper, the connector's events say what counts. They do not say which request has ended, so that is
// worked out from the asynchronous context and from the TxStatus.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const channel = require("./channel.cjs");
const { describe } = require("./failures.cjs");

/**
 * One call of submitTransaction.
 * @typedef {object} Call
 * @property {number} id
 * @property {Paceline.Operation} operation
 * @property {number} [returned] When it returned. It may have left a promise behind that sends later.
 *
 * @typedef {object} Request
 * @property {number} id It is 0 for a request outside the round, which is not counted.
 * @property {number} created On the clock that a TxStatus uses.
 * @property {Scope} scope
 *
 * The asynchronous context of a call, or of a part of it.
 * @typedef {object} Scope
 * @property {Call} [call]
 * @property {unknown} [logged] The latest error that was logged in it.
 */

// Fabric's connectors put the transaction's arguments, which may be many kilobytes, before the reason.
const FABRICS_PREAMBLE = /^Failed to perform .*?\],\s+with error: /s;
const LONGEST_REASON = 2000;

/** @type {AsyncLocalStorage<Scope>} */
const scopes = new AsyncLocalStorage();
/** @type {Set<Request>} The requests that txsFinished is to end, oldest first. */
const open = new Set();
let latestId = 0;
let isMeasuring = false;

/** @param {boolean} value */
function setMeasuring(value) {
  isMeasuring = value;
}

function currentCall() {
  return scopes.getStore()?.call;
}

/**
 * @param {any} connector
 * @param {any} core
 */
function follow(connector, core) {
  /** @type {Request | undefined} */
  let justSubmitted;
  let endedAlready = 0;
  connector.on("txsSubmitted", (/** @type {number} */ count) => {
    const scope = scopes.getStore() ?? {};
    for (let made = 0; made < count; made++) {
      open.add((justSubmitted = { id: isMeasuring ? ++latestId : 0, created: Date.now(), scope }));
      if (isMeasuring) {
        const [call, now] = [scope.call, channel.now()];
        channel.send(["sent", latestId, call?.id, now, now - (call?.returned ?? now), call?.operation.name]);
      }
    }
  });
  connector.on("txsFinished", (/** @type {any} */ results) => {
    for (const status of Array.isArray(results) ? results : [results]) {
      if (endedAlready > 0) {
        endedAlready--;
      } else {
        endOneOf(status);
      }
    }
  });
  const { sendRequests, _sendSingleRequest: sendSingle } = connector;
  if (String(sendRequests) !== String(core.ConnectorBase.prototype.sendRequests)) {
    connector.sendRequests = (/** @type {unknown[]} */ ...given) =>
      scopes.run({ call: currentCall() }, () => sendRequests.apply(connector, given));
    return;
  }
  // ConnectorBase reports a batch only when all of it has ended. Here each request ends by itself, so that a
  // slow one does not time out the others, and each has its own scope for what the connector logs.
  connector._sendSingleRequest = (/** @type {unknown[]} */ ...given) => {
    const request = justSubmitted;
    if (!request || !open.delete(request)) {
      return sendSingle.apply(connector, given);
    }
    return scopes.run((request.scope = { call: request.scope.call }), async () => {
      let status;
      try {
        return (status = await sendSingle.apply(connector, given));
      } catch (error) {
        request.scope.logged = error;
        throw error;
      } finally {
        endedAlready++;
        end(request, status);
      }
    });
  };
}

/**
 * Ends the open request that a status is most likely for: one of the same scope, made at the status' time.
 * @param {any} status
 */
function endOneOf(status) {
  const scope = scopes.getStore();
  const created = status?.GetTimeCreate?.() ?? 0;
  let best;
  let least = Infinity;
  for (const request of open) {
    const distance = Math.abs(request.created - created) + (request.scope === scope ? 0 : 2 ** 50);
    if (distance < least) {
      [best, least] = [request, distance];
    }
    if (least === 0) {
      break;
    }
  }
  if (best) {
    open.delete(best);
    end(best, status);
  }
}

/**
 * @param {Request} request
 * @param {any} status
 */
function end(request, status) {
  if (request.id === 0) {
    return;
  }
  // A connector may date the end back. Its clock has whole milliseconds, so a difference of 1 means nothing.
  const age = Date.now() - (status?.GetTimeFinal?.() || Infinity);
  const ended = channel.now() - (age > 1 ? (age - 1) * 1e6 : 0);
  channel.send(["ended", request.id, ended, status?.IsCommitted?.() ? null : reasonOf(request, status)]);
}

/**
 * @param {Request} request
 * @param {any} status
 */
function reasonOf(request, status) {
  if (typeof status?.IsCommitted !== "function" && request.scope.logged === undefined) {
    return "the connector gave no TxStatus";
  }
  const given = [status?.GetErrMsg?.() ?? []].flat().filter(Boolean);
  const cause = given.at(-1) ?? request.scope.logged ?? "";
  const text = cause instanceof Error ? cause.message : describe(cause);
  return text.replace(FABRICS_PREAMBLE, "").slice(0, LONGEST_REASON);
}

/**
 * Caliper's Ethereum and Fabric connectors give the reason for a failure only to their logger.
 * @param {any} logger Caliper's one winston logger, which all the named ones write to.
 */
function listenTo(logger) {
  const log = logger.log;
  logger.log = (/** @type {any[]} */ ...given) => {
    const scope = scopes.getStore();
    if (scope && given[0] === "error" && !(scope.logged instanceof Error)) {
      scope.logged = given[1];
    }
    return log.apply(logger, given);
  };
}

module.exports = { currentCall, follow, listenTo, scopes, setMeasuring };
