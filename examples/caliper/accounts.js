"use strict";

const crypto = require("node:crypto");

/** The key of the nth account. It depends only on the shared seed, so any worker can work it out. */
module.exports.accountKey = (seed, n) =>
  "0x" + crypto.createHash("sha256").update(`${seed}/${n}`).digest("hex");
