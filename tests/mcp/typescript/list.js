// Reads cases on stdin, and prints for each why a TypeScript client does not list it whole.
import { readFileSync } from "node:fs";
import { Client as Client2 } from "@modelcontextprotocol/client";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";

const CALLS = {
  "tools/list": "listTools",
  "prompts/list": "listPrompts",
  "resources/list": "listResources",
  "resources/templates/list": "listResourceTemplates",
};

function serving(results) {
  return {
    async start() {},
    async close() {
      this.onclose?.();
    },
    async send({ id, method }) {
      if (id === undefined) return;
      setImmediate(() => this.onmessage({ jsonrpc: "2.0", id, result: results[method] }));
    },
  };
}

async function refusal(Client, options, { results, method, key }) {
  const client = new Client({ name: "test", version: "1" }, options);
  await client.connect(serving(results));
  try {
    const listed = await client[CALLS[method]](undefined, { timeout: 5000 });
    return listed[key].length < results[method][key].length ? "drops an entry" : "";
  } catch (error) {
    return String(error.message);
  } finally {
    await client.close();
  }
}

const answers = {};
for (const [name, each] of Object.entries(JSON.parse(readFileSync(0, "utf8")))) {
  answers[name] = each.stateless
    ? { "TypeScript 2": await refusal(Client2, { versionNegotiation: { mode: "auto" } }, each) }
    : {
        "TypeScript 1": await refusal(Client1, {}, each),
        "TypeScript 2": await refusal(Client2, {}, each),
      };
}
console.log(JSON.stringify(answers));
