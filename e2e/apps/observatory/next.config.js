import { dirname } from "node:path";

export default { output: "export", images: { unoptimized: true }, turbopack: { root: dirname(import.meta.dirname) } };
