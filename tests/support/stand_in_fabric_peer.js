// A stand-in for a Fabric peer's gateway. It answers a query that the client's key has signed, and endorses
// nothing. Arguments: the client's certificate, and the port.
"use strict";

const crypto = require("node:crypto");
const fs = require("node:fs");
const grpc = require("@grpc/grpc-js");
const { gateway, peer } = require("@hyperledger/fabric-protos");

const [certificate, port] = process.argv.slice(2);
const key = new crypto.X509Certificate(fs.readFileSync(certificate)).publicKey;
const server = new grpc.Server();

server.addService(gateway.GatewayService, {
  evaluate({ request }, respond) {
    const signed = request.getProposedTransaction();
    if (!crypto.verify("sha256", signed.getProposalBytes_asU8(), key, signed.getSignature_asU8())) {
      return respond({ code: grpc.status.PERMISSION_DENIED, details: "wrong signature" });
    }
    respond(null, new gateway.EvaluateResponse().setResult(new peer.Response().setStatus(200)));
  },
  endorse: (_, respond) => respond({ code: grpc.status.ABORTED, details: "failed to endorse transaction" }),
});
server.bindAsync(`127.0.0.1:${port}`, grpc.ServerCredentials.createInsecure(), () => {});
