import { dirname } from "node:path";

export default { output: "standalone", images: { formats: ["image/avif", "image/webp"] }, turbopack: { root: dirname(import.meta.dirname) } };
