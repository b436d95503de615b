// The Node process that hosts one Caliper connector and one workload module for a Python worker.
//
// The worker decides when to call submitTransaction, and keeps all figures. It asks for one command at a
// time, and gets a reply or a failure. `node_process.py` is the other side.
"use strict";

// These two take their arguments out of process.argv, in this order, before Caliper reads it.
const channel = require("./channel.cjs");
const values = require("./values.cjs");

const context = require("./context.cjs");
const { Failure, blame, call, report, requireMethod, titleOf, watchProcess } = require("./failures.cjs");
const { load, loadCore } = require("./loading.cjs");
const { roots } = require("./places.cjs");
const { RateControl } = require("./rate-control.cjs");
const requests = require("./requests.cjs");

/** @typedef {import("./loading.cjs").Source} Source */

const CONNECTOR = "the connector";

/** @type {{name: string, module: any, connector: any, context: any, users?: number, pace?: RateControl}} */
let round;
/** @type {Map<number, Paceline.Operation["user"]>} */
const users = new Map();

/**
 * @param {Source} source
 * @param {number} workerIndex
 */
async function createConnector(source, workerIndex) {
  try {
    return await call(`${CONNECTOR} ${source.name}`, load(source), "ConnectorFactory", workerIndex);
  } catch (error) {
    if (error instanceof Failure && error.message.endsWith("Fabric binding packages")) {
      error.message += ": run `npm install @hyperledger/fabric-gateway @grpc/grpc-js` in the workspace";
    }
    throw error;
  }
}

/** @param {Source} source */
async function createModule(source) {
  const module = await call(source.name, load(source), "createWorkloadModule");
  requireMethod(source.name, module, "submitTransaction");
  return module;
}

/** @type {Record<string, (given: any) => unknown>} */
const commands = {
  start(given) {
    roots.push(...given.roots);
    context.install(given.context);
    return process.versions.node;
  },

  readNetwork({ name, path }) {
    const { CaliperUtils } = loadCore();
    try {
      // As in Caliper, a JSON file is read as YAML, and a date becomes text.
      return JSON.stringify(CaliperUtils.parseYaml(path) ?? null);
    } catch (error) {
      // The lines after the first quote the file, which may hold keys.
      const cause = /** @type {Error} */ (error).message.split("\n")[0].replace(/^Failed to parse.*?: /, "");
      throw new Failure("InvalidModule", `the network file ${name} cannot be read: ${cause}`);
    }
  },

  useNetwork({ path }) {
    const { ConfigUtil } = loadCore();
    ConfigUtil.set(ConfigUtil.keys.NetworkConfig, path);
    return null;
  },

  async check({ module, rateController }) {
    await createModule(module);
    if (rateController) {
      requireMethod(rateController.name, load(rateController), "createRateController");
    }
    return null;
  },

  async prepare({ module: source, roundArguments, parameters }) {
    const module = await createModule(source);
    if (module.prepareWorkerParameters === undefined) {
      return parameters;
    }
    module.roundArguments = roundArguments;
    const returned = await call(source.name, module, "prepareWorkerParameters", parameters);
    if (returned?.constructor === Object && returned !== parameters) {
      const problem = "returned an object, which would be lost: change its argument in place";
      throw new Failure("InvalidParameters", `prepareWorkerParameters of ${source.name} ${problem}`);
    }
    return parameters;
  },

  async setUp(given) {
    const connector = await createConnector(given.connector, -1);
    if (given.init) {
      await call(CONNECTOR, connector, "init");
    }
    if (given.install) {
      await call(CONNECTOR, connector, "installSmartContract");
    }
    const prepared = await call(CONNECTOR, connector, "prepareWorkerArguments", given.workers);
    return Array.from({ length: given.workers }, (_, index) => JSON.stringify(prepared?.[index] ?? null));
  },

  async initialize(given) {
    const { index, total, roundIndex, roundArguments, module: source } = given;
    const core = loadCore();
    const connector = await createConnector(given.connector, given.connectorIndex);
    requireMethod(CONNECTOR, connector, "on");
    requests.follow(connector, core);
    requests.listenTo(/** @type {any} */ (globalThis).caliper.logger);
    const module = await createModule(source);
    const workerArgs = JSON.parse(given.workerArgs);
    const getContext = () => call(CONNECTOR, connector, "getContext", roundIndex, workerArgs);
    // Caliper also takes a second context for the round, and the module keeps the first.
    const first = await getContext();
    const forModule = [index, total, roundIndex, roundArguments, connector, first, paceline.workerParameters];
    await call(source.name, module, "initializeWorkloadModule", ...forModule);
    await call(CONNECTOR, connector, "releaseContext", first);
    round = { name: source.name, module, connector, context: await getContext(), users: given.users };
    if (given.rateController) {
      const content = { ...given.testMessage, workerArgs };
      round.pace = await RateControl.create(given.rateController, content, index, connector);
    }
    const prototype = Object.getPrototypeOf(connector);
    const sender = prototype.sendRequests === core.ConnectorBase.prototype.sendRequests;
    return {
      submit: titleOf(source.name, module, "submitTransaction"),
      send: titleOf(CONNECTOR, prototype, sender ? "_sendSingleRequest" : "sendRequests"),
    };
  },

  async cleanUp() {
    requests.setMeasuring(false);
    await round.pace?.end();
    await call(round.name, round.module, "cleanupWorkloadModule");
    if (round.context) {
      await call(CONNECTOR, round.connector, "releaseContext", round.context);
    }
    return null;
  },
};

/**
 * @param {string} name
 * @param {string} text
 */
async function carryOut(name, text) {
  try {
    const reply = await commands[name](values.decode(text));
    channel.send(["reply", values.encode(reply, "workerParameters")]);
  } catch (error) {
    const unfit = error instanceof values.NotJson;
    report(unfit ? new Failure("InvalidParameters", error.message) : blame("the JavaScript", error));
  }
}

/** @param {number} index */
function userOf(index) {
  if (round.users && !users.has(index % round.users)) {
    users.set(index % round.users, { index: index % round.users, state: {} });
  }
  return round.users ? users.get(index % round.users) : undefined;
}

/** @param {import("./requests.cjs").Call} made */
async function submit(made) {
  try {
    await round.module.submitTransaction();
    made.returned = channel.now();
    channel.send(["returned", made.id]);
  } catch (error) {
    report(blame(`submitTransaction of ${round.name}`, error, round.module.submitTransaction));
  }
}

Error.stackTraceLimit = 30;
// Node queues what a full pipe does not take, and that would be lost when the worker ends this process.
for (const stream of [process.stdout, process.stderr]) {
  /** @type {any} */ (stream)._handle?.setBlocking?.(true);
}
watchProcess();
channel.listen(([kind, first, second]) => {
  if (kind === "call") {
    const made = { id: first, operation: { index: second, name: undefined, user: userOf(second) } };
    requests.scopes.run({ call: made }, submit, made);
  } else if (kind === "pace") {
    round.pace?.apply();
  } else if (kind === "ping") {
    channel.send(["pong", channel.now()]);
  } else if (kind === "measure") {
    requests.setMeasuring(true);
  } else {
    carryOut(first, second);
  }
});
