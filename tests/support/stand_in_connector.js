// A stand-in for a Caliper connector. Each request says how it is to end.
"use strict";

const { CaliperUtils, ConfigUtil, ConnectorBase, TxStatus } = require("@hyperledger/caliper-core");

const logger = CaliperUtils.getLogger("stand-in");

class StandIn extends ConnectorBase {
  constructor(workerIndex) {
    super(workerIndex, "stand-in");
    this.network = CaliperUtils.parseYaml(CaliperUtils.resolvePath(ConfigUtil.get("caliper-networkconfig")));
    this.calls = [];
  }

  async init() {
    this.calls.push("init");
  }

  async installSmartContract() {
    this.calls.push("install");
  }

  async prepareWorkerArguments(number) {
    const common = { setUp: this.calls, by: this.workerIndex, number, key: this.network.privateKey };
    return Array.from({ length: number }, (_, index) => ({ index, ...common }));
  }

  async getContext(round, prepared) {
    this.calls.push("getContext");
    return { round, prepared, number: this.calls.length };
  }

  async releaseContext(context) {
    this.calls.push(`releaseContext ${context.number}`);
  }

  async _sendSingleRequest(request) {
    const status = new TxStatus();
    if (request.hangs) {
      await new Promise(() => {});
    }
    if (request.ms) {
      await CaliperUtils.sleep(request.ms);
    }
    if (request.throws) {
      throw new RangeError(request.throws);
    }
    if (request.logs) {
      logger.error("Failed tx 7");
      logger.error(new Error(request.logs));
    }
    if (request.says) {
      status.SetErrMsg(2, request.says);
    }
    if (request.fails || request.logs || request.says) {
      status.SetStatusFail();
    } else {
      status.SetStatusSuccess(request.endedAt);
    }
    return status;
  }
}

module.exports.StandIn = StandIn;
module.exports.ConnectorFactory = async (workerIndex) => new StandIn(workerIndex);
