// Reads a JSON array of flowcharts on standard input, and prints what
// Mermaid's own parser makes of each. Packages come from PLANLANE_NODE_MODULES.
import { createRequire } from "node:module";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const require = createRequire(join(process.env.PLANLANE_NODE_MODULES, "index.js"));

// Mermaid cleans labels with DOMPurify, which needs a window when it loads.
globalThis.window = new (require("jsdom").JSDOM)().window;
globalThis.document = window.document;
const { default: mermaid } = await import(pathToFileURL(require.resolve("mermaid")));

const results = [];
for (const source of await json(process.stdin)) {
  try {
    await mermaid.parse(source);
    const { db } = await mermaid.mermaidAPI.getDiagramFromText(source);
    const nodes = db.getData().nodes.filter((node) => !node.isGroup);
    results.push({ nodes: nodes.length, edges: db.getEdges().length });
  } catch (error) {
    results.push({ error: error.message });
  }
}
console.log(JSON.stringify(results));
