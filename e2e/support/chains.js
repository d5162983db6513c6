// Random chains of sharp's calls, and the small pictures that they are run on. A seed always gives the same chain.
import sharp from "sharp";

/** Mulberry32, with ways to pick from it. */
export function dice(seed) {
  const next = () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const between = (least, most) => least + Math.floor(next() * (most - least + 1));
  return { next, between, chance: (share) => next() < share, of: (...choices) => choices[between(0, choices.length - 1)] };
}

/** Waves of colour that no flip or turn maps onto themselves, in frames that differ. */
export function waves(width, height, channels, frames = 1) {
  const pixels = Buffer.alloc(width * height * frames * channels);
  for (let at = 0; at < pixels.length; at++) {
    const [channel, place] = [at % channels, Math.floor(at / channels)];
    const [x, y, frame] = [(place % width) / width, (Math.floor(place / width) % height) / height, Math.floor(place / width / height)];
    const isAlpha = channels % 2 === 0 && channel === channels - 1;
    pixels[at] = isAlpha ? Math.min(255, 90 + 300 * x) : 70 + 70 * x + 40 * y + 55 * Math.sin((3 + channel) * x + (5 - channel) * y + 2 * channel + frame);
  }
  return { pixels, raw: { width, height: height * frames, channels, pageHeight: frames > 1 ? height : undefined } };
}

const drawn = (...layout) => {
  const { pixels, raw } = waves(...layout);
  return sharp(pixels, { raw });
};

const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="150" height="101"><linearGradient id="a" x2="1" y2="0.6">
  <stop stop-color="#d63"/><stop offset="1" stop-color="#37c"/></linearGradient><rect width="150" height="101" fill="url(#a)"/></svg>`;

/** Each source by its name: the bytes, and the options to open them with. */
export async function sources() {
  const turned = (orientation) => drawn(203, 131, 3).withMetadata({ orientation }).jpeg({ quality: 95 }).toBuffer();
  const { pixels, raw } = waves(97, 120, 4);
  return {
    jpeg: [await drawn(803, 533, 3).jpeg({ quality: 95 }).toBuffer()],
    greyJpeg: [await drawn(161, 99, 1).toColourspace("b-w").jpeg({ quality: 95 }).toBuffer()],
    wideGamut: [await drawn(140, 90, 3).withIccProfile("p3").png().toBuffer()],
    sideways: [await turned(6)],
    mirrored: [await turned(2)],
    transposed: [await turned(7)],
    png: [await drawn(120, 171, 3).png().toBuffer()],
    translucent: [await drawn(133, 100, 4).png().toBuffer()],
    greyAlpha: [await drawn(100, 77, 2).toColourspace("b-w").png().toBuffer()],
    bordered: [await drawn(90, 70, 3).extend({ top: 9, left: 20, right: 4, bottom: 13, background: "white" }).png().toBuffer()],
    webp: [await drawn(255, 171, 3).webp({ quality: 95 }).toBuffer()],
    avif: [await drawn(128, 90, 3).avif({ quality: 90, effort: 0 }).toBuffer()],
    tiff: [await drawn(111, 80, 3).tiff({ compression: "lzw" }).toBuffer()],
    gif: [await drawn(90, 61, 3, 3).gif({ delay: [50, 120, 80], dither: 0 }).toBuffer(), { animated: true }],
    animatedWebp: [await drawn(81, 70, 4, 4).webp({ lossless: true, delay: 40, loop: 3 }).toBuffer(), { pages: -1 }],
    svg: [Buffer.from(SVG), { density: 100 }],
    raw: [pixels, { raw }],
  };
}

const colour = (roll) => roll.of("white", "#c03", "rgba(20, 90, 200, 0.5)", { r: 9, g: 200, b: 80 }, { r: 0, g: 0, b: 0, alpha: 0 });
const side = (roll) => roll.between(24, 260);

function resize(roll) {
  const [width, height] = roll.of([side(roll)], [undefined, side(roll)], [side(roll), side(roll)], [side(roll), side(roll)]);
  return [width, height, {
    fit: roll.of(...Object.keys(sharp.fit)),
    position: roll.of(...Object.keys(sharp.gravity), ...Object.keys(sharp.position)),
    background: colour(roll),
    kernel: roll.chance(0.2) ? roll.of(...Object.keys(sharp.kernel)) : undefined,
    withoutEnlargement: roll.chance(0.3),
    withoutReduction: roll.chance(0.1),
    fastShrinkOnLoad: roll.chance(0.8),
  }];
}

function overlay(roll) {
  const { pixels, raw } = waves(roll.between(5, 12), roll.between(5, 12), roll.of(3, 4));
  const place = roll.chance(0.5) ? { gravity: roll.of(...Object.keys(sharp.gravity)) } : { left: roll.between(0, 20), top: roll.between(0, 20) };
  return [[{ input: pixels, raw, tile: roll.chance(0.5), blend: roll.of("over", "over", "atop", "dest-over", "dest-in", "xor"), ...place }]];
}

/** The arguments of each method. */
const SHAPES = {
  resize,
  autoOrient: () => [],
  rotate: (roll) => roll.of([], [90], [180], [-90], [roll.between(-80, 80), { background: colour(roll) }]),
  flip: () => [],
  flop: () => [],
  extract: (roll) => [{ left: roll.between(0, 15), top: roll.between(0, 15), width: roll.between(20, 50), height: roll.between(20, 50) }],
  extend: (roll) => [{ top: roll.between(0, 9), left: roll.between(1, 30), background: colour(roll), extendWith: roll.of("background", "copy", "mirror", "repeat") }],
  flatten: (roll) => [{ background: roll.of("white", "#777") }],
};

const FILTERS = {
  blur: (roll) => roll.of([], [0.3 + 4 * roll.next()]),
  sharpen: (roll) => roll.of([], [{ sigma: 0.5 + roll.next() }]),
  median: (roll) => [roll.of(3, 4, 5)],
  gamma: (roll) => roll.of([1.5], [1.2, 2]),
  negate: (roll) => [{ alpha: roll.chance(0.5) }],
  normalise: () => [],
  threshold: (roll) => [roll.between(60, 200), { greyscale: roll.chance(0.5) }],
  modulate: (roll) => [{ brightness: 0.6 + 0.6 * roll.next(), saturation: roll.next(), hue: roll.between(-180, 180) }],
  tint: (roll) => [roll.of("#c84", "#48c")],
  greyscale: () => [],
  linear: (roll) => [0.5 + roll.next(), roll.between(-30, 30)],
  recomb: () => [[[0.4, 0.5, 0.1], [0.3, 0.5, 0.1], [0.2, 0.4, 0.1]]],
  convolve: () => [{ width: 3, height: 3, kernel: [1, 2, 0, 0, 4, 0, 0, 0, 3] }],
  composite: overlay,
  removeAlpha: () => [],
  ensureAlpha: (roll) => [roll.of(1, 0.5)],
  extractChannel: (roll) => [roll.between(0, 3)],
  toColourspace: () => ["b-w"],
};

const OUTPUTS = [
  [], ["raw"], ["raw"], ["png"], ["png"], ["jpeg", { quality: 95, chromaSubsampling: "4:4:4" }], ["webp", { lossless: true }], ["webp", { quality: 95 }],
  ["avif", { quality: 90, effort: 0 }], ["gif", { effort: 1 }], ["tiff", { compression: "deflate" }],
];

/** Whether sharp's own result is at fault, or the package refuses the chain. docs/sharp.md lists these. */
function isKnownToDiffer(source, calls) {
  const has = (...names) => calls.some(([name]) => names.includes(name));
  const hasArguments = (method, test) => calls.some(([name, ...given]) => name === method && test(...given));
  const isTranslucent = (options) => String(options?.background).startsWith("rgba");
  const contains = hasArguments("resize", (_, __, { fit }) => fit === "contain");
  const isTurned = hasArguments("rotate", (degrees) => degrees !== undefined);
  const hasAlpha = /translucent|Alpha|animated|svg|raw/.test(source) || calls.some((call) => isTranslucent(call.at(-1)) || call.at(-1)?.background?.alpha === 0);
  const isGrey = source.startsWith("grey") || has("greyscale");
  return [
    /gif|animated/.test(source) && (has("flip", "normalise", "tiff") || isTurned || calls.at(-1)?.[0] === "avif"),
    has("convolve", "recomb", "sharpen", "blur", "composite") && has("gamma", "negate", "tiff"),
    has("threshold") && hasAlpha,
    has("extract") && has("extend"),
    contains && (isTurned || hasArguments("resize", (_, __, { withoutReduction }) => withoutReduction)),
    hasArguments("rotate", (_, options) => isTranslucent(options)),
    isGrey && calls.some((call) => isTranslucent(call.at(-1))),
  ].includes(true);
}

/** A chain for the source of this name, as a list of methods, each with its arguments after it. */
export function chain(roll, source) {
  const calls = [...(source === "bordered" ? [["trim"]] : []), ...anyChain(roll)];
  return isKnownToDiffer(source, calls) ? chain(roll, source) : calls;
}

function anyChain(roll) {
  const some = (methods, count) => Array.from({ length: count }, () => roll.of(...Object.keys(methods))).map((name) => [name, ...methods[name](roll)]);
  const shapes = some(SHAPES, roll.between(0, 3));
  if (roll.chance(0.6)) shapes.splice(roll.between(0, shapes.length), 0, ["resize", ...resize(roll)]);
  return [...shapes, ...some(FILTERS, roll.between(0, 2)), roll.of(...OUTPUTS)].filter((call) => call.length > 0);
}
