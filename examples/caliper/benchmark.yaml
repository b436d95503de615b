# Caliper's Ethereum connector and two JavaScript modules, against a chain that the run starts.
# One worker opens accounts, and four query them. It needs Node 20 or later, with npm.
#   paceline run examples/caliper
apiVersion: paceline.dev/v1alpha1
kind: Benchmark
metadata: {name: accounts}
spec:
  caliper:
    networkConfig: network.json
    packages: ["@hyperledger/caliper-core@0.6.0", "@hyperledger/caliper-ethereum@0.6.0", web3@1.3.0]
  workers: {number: 4}
  systems:
    - name: chain
      image: node:22-slim
      port: 8545
      # anvil signs for its own first account, so the network file needs no key. Without a block time,
      # some transactions would wait for ever for a next block.
      command: [npx, --yes, "@foundry-rs/anvil@1.7.1", --host, $(system.bind), --port, $(system.port), --block-time, "1"]
  rounds:
    - label: open
      requiredWorkers: 1
      txNumber: 100
      rateControl: {type: fixed-rate, opts: {tps: 25}}
      workload: {module: open.js, arguments: {amount: 1000}}
      thresholds: [failed == 0]
    - label: query
      txNumber: 600
      rateControl: {type: fixed-rate, opts: {tps: 150}}
      workload: {module: query.js}
      thresholds: [failed == 0]
