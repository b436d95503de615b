"use strict";

const crypto = require("node:crypto");
const { WorkloadModuleBase } = require("@hyperledger/caliper-core");
const { accountKey } = require("./accounts");

class Query extends WorkloadModuleBase {
  async initializeWorkloadModule(index, total, round, roundArguments, adapter, context, workerParameters) {
    await super.initializeWorkloadModule(index, total, round, roundArguments, adapter, context);
    this.seed = workerParameters.seed;
    this.accounts = paceline.outputs.open[0].opened;
  }

  async submitTransaction() {
    const args = [accountKey(this.seed, crypto.randomInt(this.accounts))];
    await this.sutAdapter.sendRequests({ contract: "accounts", verb: "balanceOf", args, readOnly: true });
  }
}

module.exports.createWorkloadModule = () => new Query();
