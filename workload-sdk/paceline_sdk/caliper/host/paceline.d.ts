// What Paceline offers to a Caliper module or connector, as the global `paceline`.
// Under Caliper itself there is no such global, so code for both writes `globalThis.paceline?.…`.

declare namespace Paceline {
  /** JSON. An integer beyond Number.MAX_SAFE_INTEGER is a bigint. */
  type Json = null | boolean | number | bigint | string | Json[] | { [key: string]: Json };
  type JsonObject = { [key: string]: Json };

  type Address = { host: string; port: number; ports: Record<string, number> };

  interface Context {
    /** The parameters that all workers share. It is also the last argument of initializeWorkloadModule. */
    readonly workerParameters: Readonly<JsonObject>;
    /** The systems that the run has started, by name. */
    readonly systems: Record<string, Address & { members: Address[] }>;
    /** The caches that the round mounts, by name. `path` is null if a system holds the data. */
    readonly caches: Record<string, { path: string | null; parameters: JsonObject; outputs: JsonObject }>;
    /** What earlier rounds published: `outputs[label][workerIndex][key]`. */
    readonly outputs: Record<string, JsonObject[]>;
    /** This worker's own folder. The files in it are kept with the run. Undefined outside a round. */
    readonly artifacts: string | undefined;
    /** The call of submitTransaction that is running this code. Undefined outside such a call. */
    readonly operation: Operation | undefined;
    readonly metrics: Metrics;
    /** Stores a value in the result, and for later rounds. */
    publish(key: string, value: Json): void;
    /** Makes no further calls of submitTransaction on this worker. */
    stop(): void;
  }

  interface Operation {
    /** Unique in the round. If each call sends one request, `txNumber: n` gives exactly 0 to n-1. */
    readonly index: number;
    /** The name that the call's next requests are counted under, to give them figures of their own. */
    name: string | undefined;
    /** The virtual user, in a round with `users`. `state` lasts from one of its calls to the next. */
    readonly user: { index: number; state: Record<string, any> } | undefined;
  }

  interface MetricOptions {
    unit?: string;
    better?: "higher" | "lower";
  }

  /** The first call with a name creates the metric, and later ones return it. */
  interface Metrics {
    counter(name: string, options?: MetricOptions): { add(amount?: number): void };
    gauge(name: string, options?: MetricOptions): { set(value: number): void };
    distribution(name: string, options?: MetricOptions): { record(value: number): void };
  }

  /** What Paceline adds to Caliper's WorkloadModuleInterface. */
  interface WorkloadModule {
    /** Optional. Called before any round, with `this.roundArguments` set. Change the object in place. */
    prepareWorkerParameters?(workerParameters: JsonObject): Promise<void> | void;
    initializeWorkloadModule(
      workerIndex: number,
      totalWorkers: number,
      roundIndex: number,
      roundArguments: any,
      sutAdapter: any,
      sutContext: any,
      workerParameters: Readonly<JsonObject>,
    ): Promise<void>;
  }
}

declare var paceline: Paceline.Context;
