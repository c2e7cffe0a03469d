// `heapcensus mcp` on a real JVM, with the protocol's own SDK as the client.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after, before, test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const { HEAPCENSUS_BUILD: build, HEAPCENSUS_JAVA: java } = process.env;
let jvm;

before(async () => {
  jvm = spawn(java, ["-cp", `${build}/fixtures`, "Store"]);
  await once(jvm.stdout, "data");
});

after(() => jvm.stdin.end());

async function connect(context, ...words) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: `${build}/heapcensus`, args: ["mcp", ...words] }));
  context.after(() => client.close());
  const ask = async (name, given = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: { ...(name === "list" ? {} : { target: String(jvm.pid) }), ...given } });
    return `${isError ? "ERROR " : ""}${content[0].text}`;
  };
  return { client, ask };
}

const SETTINGS = { sql: "SELECT key, value FROM entries(static('Store.SETTINGS'))" };

test("an assistant gets from a pid to the contents of the leak", async (context) => {
  const { ask } = await connect(context, "--values");
  assert.match(await ask("list"), new RegExp(`${jvm.pid} .* Store`));
  assert.match(await ask("suspects"), /Store\$Tenant\.pending holds/);
  assert.match(await ask("memory"), /heap: live objects/);
  const [, id] = (await ask("objects", { class: "ArrayDeque", top: 1 })).match(/ArrayDeque (0x\w+) with 4,000/);
  assert.match(await ask("inspect", { id, page: 2 }), /Entries: 21 to 40 of 4,000/);
  assert.match(await ask("query", { sql: `SELECT field(value_id, 'kind') FROM entries('${id}')` }), /webhook[^]*page 2 has more rows/);
  assert.match(await ask("query", SETTINGS), /db\.password +\(masked\)/);

  const first = await ask("histogram", { top: 200 });
  assert.ok(first.length < 8100 && first.endsWith("ask again with page 2)\n"));
  assert.doesNotMatch(await ask("histogram", { top: 200, page: 2 }), /^ERROR|Counted/);
});

test("a caller can neither lift the mask, nor arm, nor write", async (context) => {
  const { client, ask } = await connect(context);
  const { tools } = await client.listTools();
  assert.deepEqual(tools.filter(({ name }) => ["dump", "gc", "stop"].includes(name)), []);
  for (const { name, inputSchema } of tools) {
    const needed = { class: "Store$Job", id: "Store", ...SETTINGS };
    const given = Object.fromEntries(Object.entries(needed).filter(([key]) => inputSchema.required.includes(key)));
    const answer = await ask(name, given);
    assert.equal(answer.startsWith("ERROR"), name === "sites", `${name}: ${answer}`);
    assert.doesNotMatch(answer, /eu-west|tenant-3|hunter/);
  }
  for (const given of [{ values: true }, { secrets: true }, { file: "x" }, { interval: "1s" }]) {
    assert.match(await ask("suspects", given), /^ERROR suspects does not take/);
  }
  assert.match(await ask("count", { class: "Store,interval=1s" }), /^ERROR no loaded class/);
  assert.match(await ask("inspect"), /^ERROR inspect needs 'id'/);
  assert.match(await ask("suspects", { target: "-" }), /^ERROR/);
  await assert.rejects(client.callTool({ name: "dump", arguments: {} }), /no such tool/);
  await client.ping();
});
