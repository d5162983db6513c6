import { eleventyImageTransformPlugin } from "@11ty/eleventy-img";

export default function (config) {
  config.addPlugin(eleventyImageTransformPlugin, { formats: ["avif", "webp", "auto"], widths: [64, 128], sharpOptions: { animated: true } });
  config.setOutputDirectory("dist");
}
