"use strict";

const crypto = require("node:crypto");
const { WorkloadModuleBase } = require("@hyperledger/caliper-core");
const { accountKey } = require("./accounts");

class Open extends WorkloadModuleBase {
  // This runs once, before any round. Every worker of every round gets the object.
  async prepareWorkerParameters(workerParameters) {
    workerParameters.seed ??= crypto.randomBytes(8).readBigUInt64BE();
  }

  async initializeWorkloadModule(index, total, round, roundArguments, adapter, context, workerParameters) {
    await super.initializeWorkloadModule(index, total, round, roundArguments, adapter, context);
    this.seed = workerParameters.seed;
    this.opened = 0;
  }

  async submitTransaction() {
    const args = [accountKey(this.seed, paceline.operation.index), this.roundArguments.amount];
    const status = await this.sutAdapter.sendRequests({ contract: "accounts", verb: "open", args });
    if (status.IsCommitted()) {
      this.opened++;
      paceline.metrics.distribution("gas", { better: "lower" }).record(status.GetResult().gasUsed);
    }
  }

  async cleanupWorkloadModule() {
    paceline.publish("opened", this.opened);
  }
}

module.exports.createWorkloadModule = () => new Open();
