import { imagetools } from "vite-imagetools";

export default { plugins: [imagetools({ cache: { enabled: false } })], build: { assetsInlineLimit: 0 } };
