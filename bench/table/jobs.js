// The table's rows: each job, as every interface spells it.
import { readdirSync } from "node:fs";
import { join } from "node:path";

/**
 * @typedef {import("./inputs.js").Inputs} Inputs
 * @typedef {(name: string, parameters: Record<string, unknown>) => Promise<Record<string, any>>} Call
 * @typedef {object} Ways
 * @property {string[]} [cli]
 * @property {number} [status] The exit status of `cli`, if it is not 0.
 * @property {(call: Call) => Promise<unknown>} [mcp]
 * @property {string} [watch] A folder of images to drop into a watched one.
 * @property {boolean} [hub] Whether the MCP calls are also made against a hub.
 * @property {[string, unknown[][]]} [sharp] A folder, and the steps of sharp.js.
 * @property {string} [jampack] A site.
 * @typedef {(inputs: Inputs, output: string) => Ways} Job
 */

/**
 * @param {"photos" | "screens" | "single" | "animation"} folder
 * @param {{ format: string, quality?: number, lossless?: boolean }} settings
 * @param {object} options sharp's.
 * @returns {Job}
 */
const convert = (folder, settings, options) => (inputs, output) => {
  const flags = Object.entries(settings).flatMap(([name, value]) => (value === true ? [`--${name}`] : [`--${name}`, `${value}`]));
  return {
    cli: ["convert", inputs[folder], "-o", output, "--allow-larger", ...flags],
    mcp: (call) => call("convert_images", { input: inputs[folder], output, allow_larger: true, ...settings }),
    sharp: [inputs[folder], [[settings.format, options]]],
  };
};

/** @type {(folder: "png" | "tiff") => Job} */
const shrink = (folder) => (inputs, output) => {
  const width = Math.min(inputs.scale.single, 1920);
  return {
    cli: ["convert", inputs[folder], "-o", output, "--quality", "80", "--max-width", `${width}`],
    mcp: (call) => call("convert_images", { input: inputs[folder], output, quality: 80, max_width: width }),
    sharp: [inputs[folder], [["webp", { quality: 80 }, width]]],
  };
};

/** `format: auto` tries both formats, so the peer does. */
const BOTH = [["webp", { quality: 82 }], ["avif", { quality: 50 }]];

const SET_WIDTHS = [480, 960, 1600];

/**
 * Three widths in AVIF and WebP. Without a quality, trimsail chooses and sharp uses its defaults.
 * @type {(quality?: number) => Job}
 */
const set = (quality) => ({ camera }, output) => {
  /** @type {(width: number) => unknown[][]} */
  const steps = (width) => [
    ["avif", { quality: quality ?? 50, effort: 3 }, { width, withoutEnlargement: true }],
    ["webp", { quality: quality ?? 80 }, { width, withoutEnlargement: true }],
  ];
  return {
    cli: ["convert", camera, "-o", output, "--widths", SET_WIDTHS.join(), "--format", "avif,webp", "--quality", `${quality ?? "auto"}`],
    mcp: (call) => call("convert_images", { input: camera, output, widths: SET_WIDTHS, format: "avif,webp", quality }),
    sharp: [camera, SET_WIDTHS.flatMap(steps)],
  };
};

/** @type {(call: Call, path: string, outDir: string) => Promise<unknown>} */
async function theme(call, path, outDir) {
  const { jobId } = await call("wpconvert_convert_folder", { path });
  while ((await call("wpconvert_check_status", { jobId })).status !== "done") await new Promise((wake) => setTimeout(wake, 10));
  await call("wpconvert_create_preview", { jobId });
  return call("wpconvert_download_result", { jobId, outDir });
}

/** Rows whose time does not depend on an input are run once. @type {Record<string, Job>} */
export const FIXED_JOBS = {
  "`status`, `get_status`": () => ({ cli: ["status"], mcp: (call) => call("get_status", {}) }),
  "`quota`, `wpconvert_quota`": () => ({ cli: ["quota"], mcp: (call) => call("wpconvert_quota", {}), hub: true }),
  "`jobs`": () => ({ cli: ["jobs"] }),
  "`wpconvert_plans`": () => ({ mcp: (call) => call("wpconvert_plans", {}), hub: true }),
  "`wpconvert_connect_status`": () => ({ mcp: (call) => call("wpconvert_connect_status", {}), hub: true }),
};

/** @type {Record<string, Job>} */
export const JOBS = {
  "Photos to WebP, `auto`": convert("photos", { format: "webp" }, { quality: 80 }),
  "Photos to WebP at 80": convert("photos", { format: "webp", quality: 80 }, { quality: 80 }),
  "Photos to AVIF, `auto`": convert("photos", { format: "avif" }, { quality: 50 }),
  "Photos to AVIF at 50": convert("photos", { format: "avif", quality: 50 }, { quality: 50 }),
  "Photos to JPEG at 80": convert("photos", { format: "jpeg", quality: 80 }, { quality: 80, mozjpeg: true }),
  "Photos to PNG": convert("photos", { format: "png" }, {}),
  "Screenshots to WebP, `auto`": convert("screens", { format: "webp" }, { quality: 80 }),
  "Screenshots to lossless WebP": convert("screens", { format: "webp", lossless: true }, { lossless: true }),
  "Screenshots to PNG": convert("screens", { format: "png" }, {}),
  "A GIF to WebP, `auto`": convert("animation", { format: "webp" }, { quality: 80 }),
  "One photo to WebP at 80": convert("single", { format: "webp", quality: 80 }, { quality: 80 }),
  "Four photos in one PNG, shrunk": shrink("png"),
  "Four photos in one TIFF, shrunk": shrink("tiff"),
  "Camera files to square thumbnails": ({ camera }, output) => ({
    cli: ["convert", camera, "-o", output, "--quality", "80", "--width", "300", "--height", "300"],
    mcp: (call) => call("convert_images", { input: camera, output, quality: 80, width: 300, height: 300 }),
    sharp: [camera, [["webp", { quality: 80 }, { width: 300, height: 300 }]]],
  }),
  "Camera files to three widths in AVIF and WebP, `auto`": set(),
  "Camera files to three widths in AVIF and WebP at 60": set(60),
  "`watch`, photos": ({ photos }) => ({ watch: photos }),
  "`scan`, photos": ({ photos }) => ({ cli: ["scan", photos], mcp: (call) => call("scan_images", { path: photos }), sharp: [photos, []] }),
  "`optimize`, one photo": ({ photo, single }, output) => ({
    cli: ["optimize", photo, "-o", output],
    mcp: (call) => call("optimize_image", { image: { path: photo } }),
    sharp: [single, BOTH],
  }),
  "`variants`, six of one photo": ({ photo, single, scale }, output) => {
    const widths = [1, 2, 3, 4, 5, 6].map((step) => Math.round((scale.single * step) / 6));
    return {
      cli: ["variants", photo, "-o", output, "--widths", widths.join()],
      mcp: (call) => call("generate_responsive_variants", { image: { path: photo }, widths }),
      sharp: [single, widths.map((width) => ["webp", { quality: 82 }, width])],
    };
  },
  "`compare`, one photo": ({ photo }) => ({
    cli: ["compare", photo, photo],
    // A file is no smaller than itself, so it is rejected.
    status: 1,
    mcp: (call) => call("compare_image_versions", { original: { path: photo }, candidate: { path: photo } }),
  }),
  "`optimize_page_images`, up to 20 photos": ({ photos }) => ({
    mcp: (call) => call("optimize_page_images", { items: readdirSync(photos).slice(0, 20).map((name) => ({ image: { path: join(photos, name) } })) }),
  }),
  "`analyze_page_images`": ({ scale }) => ({
    mcp: (call) => call("analyze_page_images", { images: Array.from({ length: scale.count }, (_, at) => ({ url: `/${at}.jpg`, bytes: 3e5 })) }),
  }),
  "`audit`, static": ({ site }) => ({ cli: ["audit", site, "--mode", "static", "--offline"], mcp: (call) => call("analyze_url_images", { path: site }) }),
  "`audit`, in a browser": ({ site }) => ({
    cli: ["audit", site, "--mode", "browser", "--offline"],
    mcp: (call) => call("analyze_url_images", { path: site, mode: "browser" }),
  }),
  "`optimize_url_images`": ({ site }) => ({ mcp: (call) => call("optimize_url_images", { path: site }) }),
  "`site`": ({ site }, output) => ({
    cli: ["site", site, "-o", output, "--offline"],
    mcp: (call) => call("optimize_site", { path: site, output }),
    jampack: site,
  }),
  "`repo`, the plan for the site's folder": ({ site }) => ({ cli: ["repo", site], mcp: (call) => call("optimize_repo", { path: site }) }),
  "`theme`; the tools from folder to preview and download": ({ site }, output) => ({
    cli: ["theme", site, "--output", `${output}.zip`],
    mcp: (call) => theme(call, site, output),
    hub: true,
  }),
};
