// Running a rate controller of the user's own, as Caliper does. Each time that it returns, the worker may
// make one call.
"use strict";

const channel = require("./channel.cjs");
const { blame, call, report, requireMethod } = require("./failures.cjs");
const { load, loadCore } = require("./loading.cjs");

class RateControl {
  /**
   * @param {import("./loading.cjs").Source} source
   * @param {any} content The content of Caliper's TestMessage.
   * @param {number} workerIndex
   * @param {any} connector
   */
  static async create(source, content, workerIndex, connector) {
    const TestMessage = loadCore("lib/common/messages/testMessage");
    const Statistics = loadCore("lib/common/core/transaction-statistics-collector");
    const statistics = new Statistics(workerIndex, content.testRound, content.label);
    connector.on("txsSubmitted", (/** @type {number} */ count) => statistics.txSubmitted(count));
    connector.on("txsFinished", (/** @type {unknown} */ results) => statistics.txFinished(results));
    const message = new TestMessage("paceline", [], content);
    const exported = load(source);
    requireMethod(source.name, exported, "createRateController");
    // A controller may read the round's start time in its constructor, so that runs after the barrier.
    return new RateControl(source.name, () => {
      statistics.activate();
      return exported.createRateController(message, statistics, workerIndex);
    });
  }

  /**
   * @param {string} name
   * @param {() => any} create
   */
  constructor(name, create) {
    this.name = name;
    this.create = create;
    /** @type {any} */
    this.controller = undefined;
  }

  async apply() {
    try {
      await (this.controller ??= this.create()).applyRateControl();
      channel.send(["allowed"]);
    } catch (error) {
      report(blame(`the rate controller ${this.name}`, error, this.controller?.applyRateControl));
    }
  }

  async end() {
    if (this.controller) {
      await call(this.name, this.controller, "end");
    }
  }
}

module.exports = { RateControl };
