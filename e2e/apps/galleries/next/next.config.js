import { dirname } from "node:path";

export default {
  output: "standalone",
  images: { formats: ["image/avif", "image/webp"] },
  // After its default of seven seconds, a busy machine would serve the original.
  experimental: { imgOptTimeoutInSeconds: 600 },
  turbopack: { root: dirname(import.meta.dirname) },
};
