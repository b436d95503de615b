// k6's side of the comparison in benchmarks/journey.py.
import http from "k6/http";
import { Counter } from "k6/metrics";

// Like the other tools' users, each keeps its cookies. The name tag gives each step its own series.
export const options = { discardResponseBodies: true, noCookiesReset: true, systemTags: ["name"] };

const base = __ENV.URL.replace(/\/$/, "");
const failures = new Counter("failures");
const login = { tags: { name: "login" }, responseType: "text" };
const add = { tags: { name: "add" }, headers: { "Content-Type": "application/json" } };
const view = { tags: { name: "view" }, responseType: "text" };
const item = JSON.stringify({ item: 7 });

export default function () {
  let response = http.post(`${base}/login`, { user: "ann", password: "open sesame" }, login);
  if (response.status !== 200) return failures.add(1);
  const cart = `${base}/carts/${response.json("cart.id")}`;
  if (http.post(cart, item, add).status !== 201) return failures.add(1);
  response = http.get(cart, view);
  if (response.status !== 200 || response.json("total") !== 1) failures.add(1);
}

export function handleSummary({ metrics }) {
  const failed = metrics.failures ? metrics.failures.values.count : 0;
  return { stdout: JSON.stringify({ operations: metrics.iterations.values.count, failed }) + "\n" };
}
