// The global `paceline`. paceline.d.ts describes it, and the Python worker does its work.
"use strict";

const channel = require("./channel.cjs");
const { placeOf } = require("./places.cjs");
const { currentCall } = require("./requests.cjs");
const values = require("./values.cjs");

// The worker refuses a larger sample, but only an error that is thrown here has the caller's line.
const LARGEST_SAMPLE = 1e30;

/** @param {Omit<Paceline.Context, "operation" | "metrics" | "publish" | "stop">} given */
function install(given) {
  /** @type {Map<string, (value: number) => void>} */
  const recorders = new Map();

  /** @param {string} method */
  function requireRound(method) {
    if (!given.artifacts) {
      throw new Error(`paceline.${method} works only in a round, from initializeWorkloadModule on`);
    }
  }

  /**
   * @param {string} kind
   * @param {string} name
   * @param {Paceline.MetricOptions} [options]
   */
  function recorder(kind, name, { unit, better } = {}) {
    const key = `${kind} ${name} ${unit} ${better}`;
    const known = recorders.get(key);
    if (known) {
      return known;
    }
    requireRound("metrics");
    const id = recorders.size;
    const least = kind === "counter" ? 0 : -LARGEST_SAMPLE;
    channel.send(["metric", id, kind, name, unit, better, placeOf(new Error())]);
    /** @param {number} value */
    const record = (value) => {
      const number = typeof value === "bigint" ? Number(value) : value;
      if (typeof number !== "number" || !(number >= least && number <= LARGEST_SAMPLE)) {
        const allowed = `a number from ${least} to ${LARGEST_SAMPLE}`;
        throw new TypeError(`the ${kind} ${name} takes ${allowed}, not the ${typeof value} ${String(value)}`);
      }
      channel.send(["sample", id, number, currentCall()?.id]);
    };
    recorders.set(key, record);
    return record;
  }

  globalThis.paceline = {
    ...values.frozen(given),
    get operation() {
      return currentCall()?.operation;
    },
    metrics: {
      counter(name, options) {
        const record = recorder("counter", name, options);
        return { add: (amount = 1) => record(amount) };
      },
      gauge: (name, options) => ({ set: recorder("gauge", name, options) }),
      distribution: (name, options) => ({ record: recorder("distribution", name, options) }),
    },
    publish(key, value) {
      requireRound("publish");
      channel.send(["publish", String(key), values.encode(value, `outputs.${key}`), placeOf(new Error())]);
    },
    stop() {
      requireRound("stop");
      channel.send(["stop"]);
    },
  };
}

module.exports = { install };
