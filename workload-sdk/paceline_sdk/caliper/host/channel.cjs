// The two pipes to the Python worker. Each line is a JSON list of messages, and each message is a list that
// starts with its kind. Standard output is not used, so it is free for the user's code.
"use strict";

const fs = require("node:fs");
const net = require("node:net");

const [input, output] = process.argv.splice(2, 2).map(Number);
// Code that never yields to the event loop must not pile up messages without end.
const MOST_WAITING = 1000;

/** @type {unknown[][]} */
let waiting = [];

/** Writes at once. The write blocks, so that nothing is lost if the process exits next. */
function flush() {
  if (waiting.length > 0) {
    const line = JSON.stringify(waiting) + "\n";
    waiting = [];
    try {
      fs.writeFileSync(output, line);
    } catch {
      end();
    }
  }
}

/** @param {unknown[]} message */
function send(message) {
  const count = waiting.push(message);
  if (count === 1) {
    setImmediate(flush);
  } else if (count >= MOST_WAITING) {
    flush();
  }
}

/** @param {(message: any[]) => void} handle */
function listen(handle) {
  let rest = "";
  const pipe = new net.Socket({ fd: input, readable: true, writable: false }).setEncoding("utf8");
  pipe.on("data", (text) => {
    const lines = (rest + text).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      JSON.parse(line).forEach(handle);
    }
  });
  pipe.on("close", end);
}

/** The worker has gone. A connector may leave sockets open and handlers on exit, so neither is waited for. */
function end() {
  process.kill(process.pid, "SIGKILL");
}

/** The monotonic clock, in nanoseconds. */
function now() {
  return Number(process.hrtime.bigint());
}

module.exports = { flush, listen, now, send };
