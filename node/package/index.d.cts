// The types of what this package offers. A method or option that throws "not supported" has no type here.
import type { EventEmitter } from "node:events";
import type { Duplex } from "node:stream";

/** An object in which each name stands for itself, such as `sharp.fit`. */
type Named<Name extends string> = { [Key in Name]: Key };
/** Options may also be given as `undefined`. */
type Optional<Fields> = { [Key in keyof Fields]?: Fields[Key] | undefined };
type Callback<Results extends unknown[]> = (error: Error | null, ...results: Results) => void;
type Compass = "north" | "northeast" | "east" | "southeast" | "south" | "southwest" | "west" | "northwest" | "centre" | "center";
type Side = "top" | "right top" | "right" | "right bottom" | "bottom" | "left bottom" | "left" | "left top";
type Ways = { file: boolean; buffer: boolean; stream: boolean };

declare const sharp: sharp.SharpConstructor;

declare namespace sharp {
  interface SharpConstructor {
    /** With no input, the image is written to it as a stream, or made by `create`. */
    (options?: SharpOptions): Sharp;
    (input: SharpInput | undefined, options?: SharpOptions): Sharp;
    new (options?: SharpOptions): Sharp;
    new (input: SharpInput | undefined, options?: SharpOptions): Sharp;

    readonly blend: Named<Exclude<Blend, `color-${string}`>> & { "color-dodge": "colour-dodge"; "color-burn": "colour-burn" };
    readonly colourspace: ColourspaceEnum;
    readonly colorspace: ColourspaceEnum;
    readonly fit: FitEnum;
    readonly format: FormatEnum;
    readonly gravity: GravityEnum;
    readonly kernel: KernelEnum;
    readonly position: Record<Side, number>;
    readonly strategy: StrategyEnum;
    /** `trimsail` is this package's version. The others name releases whose behaviour it follows. */
    readonly versions: Record<"trimsail" | "sharp" | "vips" | "heif", string>;
    /** Emits `change` with the number of unfinished images. */
    readonly queue: EventEmitter;

    /** Nothing is cached, so the limits are only remembered. */
    cache(options?: boolean | CacheOptions): CacheResult;
    /** The most threads for one image. 0 asks for one on each core. */
    concurrency(threads?: number): number;
    counters(): SharpCounters;
    /** Always true: vector instructions cannot be turned off. */
    simd(wanted?: boolean): boolean;
    /** Refuses formats by the names of libvips's operations, such as `VipsForeignLoadTiff`. */
    block(options: { operation: string[] }): void;
    unblock(options: { operation: string[] }): void;
  }

  /** One image and what is to be done with it. Operations run in a fixed order, whatever the order of the calls. */
  interface Sharp extends Duplex {
    clone(): Sharp;
    timeout(options: TimeoutOptions): this;

    /** Reads the input's header, and takes no account of operations. */
    metadata(): Promise<Metadata>;
    metadata(callback: Callback<[metadata: Metadata]>): this;
    stats(): Promise<Stats>;
    stats(callback: Callback<[stats: Stats]>): this;

    resize(options: ResizeOptions): this;
    resize(width?: number | null, height?: number | null, options?: ResizeOptions): this;
    extend(margins: number | ExtendOptions): this;
    extract(region: Region): this;
    trim(options?: TrimOptions | number): this;
    /** Clockwise. With no angle, it is `autoOrient`. */
    rotate(degrees?: number, options?: RotateOptions): this;
    autoOrient(): this;
    flip(flip?: boolean): this;
    flop(flop?: boolean): this;
    composite(overlays: OverlayOptions[]): this;

    sharpen(options?: SharpenOptions): this;
    median(size?: number): this;
    blur(sigma?: number | boolean | BlurOptions): this;
    dilate(width?: number): this;
    erode(width?: number): this;
    convolve(kernel: Kernel): this;
    clahe(options: ClaheOptions): this;
    gamma(gamma?: number, gammaOut?: number): this;
    negate(options?: boolean | NegateOptions): this;
    normalise(options?: NormaliseOptions): this;
    normalize(options?: NormaliseOptions): this;
    threshold(level?: number | boolean, options?: ThresholdOptions): this;
    linear(factor?: number | number[] | null, offset?: number | number[] | null): this;
    recomb(matrix: Matrix3x3 | Matrix4x4): this;
    modulate(options: ModulateOptions): this;
    tint(colour?: Color): this;
    greyscale(greyscale?: boolean): this;
    grayscale(grayscale?: boolean): this;
    toColourspace(colourspace: "srgb" | "b-w"): this;
    toColorspace(colorspace: "srgb" | "b-w"): this;
    pipelineColourspace(colourspace: "srgb"): this;
    pipelineColorspace(colorspace: "srgb"): this;

    flatten(options?: boolean | FlattenOptions): this;
    unflatten(): this;
    removeAlpha(): this;
    ensureAlpha(opacity?: number): this;
    extractChannel(channel: 0 | 1 | 2 | 3 | "red" | "green" | "blue" | "alpha"): this;
    joinChannel(images: SharpInput | SharpInput[], options?: SharpOptions): this;

    keepExif(): this;
    withExif(exif: Exif): this;
    withExifMerge(exif: Exif): this;
    withDensity(dotsPerInch: number): this;
    keepIccProfile(): this;
    /** `profile` is `srgb`, `p3` or a file's path. */
    withIccProfile(profile: string, options?: WithIccProfileOptions): this;
    keepXmp(): this;
    withXmp(xmp: string): this;
    keepMetadata(): this;
    withMetadata(options?: WriteableMetadata): this;

    /** A format that is only read, or not known, throws. */
    toFormat(format: keyof FormatEnum | "avif" | "heic" | "jpg" | "jpe" | "tif" | AvailableFormatInfo, options?: FormatOptions): this;
    jpeg(options?: JpegOptions): this;
    png(options?: PngOptions): this;
    webp(options?: WebpOptions): this;
    gif(options?: GifOptions): this;
    tiff(options?: TiffOptions): this;
    avif(options?: AvifOptions): this;
    heif(options: HeifOptions): this;
    raw(options?: RawOptions): this;

    toBuffer(options: { resolveWithObject: true }): Promise<{ data: Buffer<ArrayBuffer>; info: OutputInfo }>;
    toBuffer(options?: { resolveWithObject?: false }): Promise<Buffer<ArrayBuffer>>;
    toBuffer(callback: Callback<[data: Buffer<ArrayBuffer>, info: OutputInfo]>): this;
    /** The bytes can be transferred to a worker. */
    toUint8Array(): Promise<{ data: Uint8Array<ArrayBuffer>; info: OutputInfo }>;
    /** Unless a format was chosen, the extension picks it. */
    toFile(path: string): Promise<OutputInfo>;
    toFile(path: string, callback: Callback<[info: OutputInfo]>): this;
  }

  type FitEnum = Named<"contain" | "cover" | "fill" | "inside" | "outside">;
  type KernelEnum = Named<"nearest" | "linear" | "cubic" | "mitchell" | "lanczos2" | "lanczos3" | "mks2013" | "mks2021">;
  type ColourspaceEnum = Named<"multiband" | "b-w" | "cmyk" | "srgb"> & { bw: "b-w" };
  type GravityEnum = Record<Compass, number>;
  type StrategyEnum = Record<"entropy" | "attention", number>;
  /** Each entry says whether its format is read and written. */
  type FormatEnum = Record<
    | "jpeg" | "png" | "webp" | "tiff" | "gif" | "svg" | "heif" | "jxl" | "raw"
    | "magick" | "openslide" | "dz" | "ppm" | "fits" | "pdf" | "vips" | "jp2" | "rad" | "dcraw",
    AvailableFormatInfo
  >;
  type AvailableFormatInfo = { id: string; input: Ways & { fileSuffix?: string[] }; output: Ways & { alias?: string[] } };

  type Blend =
    | "clear" | "source" | "over" | "in" | "out" | "atop" | "dest" | "dest-over" | "dest-in" | "dest-out" | "dest-atop" | "xor"
    | "add" | "saturate" | "multiply" | "screen" | "overlay" | "darken" | "lighten" | "hard-light" | "soft-light"
    | "colour-dodge" | "color-dodge" | "colour-burn" | "color-burn" | "difference" | "exclusion";
  /** A point of the compass, by name or by its number in `sharp.gravity`. */
  type Gravity = Compass | number;
  type Channels = 1 | 2 | 3 | 4;
  /** Samples run from 0 to 255, and `alpha` from 0 to 1. */
  type RGBA = { r: number; g: number; b: number; alpha?: number | undefined };
  /** A string is read as CSS. */
  type Color = string | RGBA | ({ h: number; alpha?: number } & ({ s: number; l: number } | { s: number; v: number } | { w: number; b: number }));
  type Colour = Color;
  type Region = Record<"left" | "top" | "width" | "height", number>;

  /** A file's path, or its bytes. */
  type SharpInput = string | ArrayBufferLike | Exclude<NodeJS.TypedArray, BigInt64Array | BigUint64Array>;
  type FailOnOptions = "none" | "truncated" | "error" | "warning";
  type SharpOptions = Optional<{
    autoOrient: boolean;
    /** Dots per inch at which SVG is drawn. */
    density: number;
    ignoreIcc: boolean;
    /** `false` or 0 lifts the limit. */
    limitInputPixels: number | boolean;
    /** Reads every frame, as `pages: -1` does. */
    animated: boolean;
    pages: number;
    page: number;
    raw: CreateRaw;
    create: Create;
    failOn: FailOnOptions;
    limitInputChannels: number | boolean;
    unlimited: boolean;
    sequentialRead: boolean;
  }>;
  type Raw = { width: number; height: number; channels: Channels };
  type CreateRaw = Raw & Optional<{ premultiplied: boolean; pageHeight: number }>;
  type Noise = { type: "gaussian" } & Optional<{ mean: number; sigma: number }>;
  type Create = Raw & Optional<{ pageHeight: number }> & ({ background: Color } | { noise: Noise });

  type ResizeOptions = Optional<{
    width: number | null;
    height: number | null;
    fit: keyof FitEnum;
    /** Any string is let through, since callers pass on their own users' settings. */
    position: Gravity | Side | keyof StrategyEnum | (string & {});
    background: Color;
    kernel: keyof KernelEnum;
    withoutEnlargement: boolean;
    withoutReduction: boolean;
    fastShrinkOnLoad: boolean;
  }>;
  type ExtendWith = "background" | "copy" | "repeat" | "mirror";
  type ExtendOptions = Optional<Record<"top" | "right" | "bottom" | "left", number> & { background: Color; extendWith: ExtendWith }>;
  type TrimOptions = Optional<{ background: Color; threshold: number; lineArt: boolean; margin: number }>;
  type RotateOptions = Optional<{ background: Color }>;
  type OverlayOptions = SharpOptions & { input: SharpInput | { create: Create } } &
    Optional<{ blend: Blend; gravity: Gravity; left: number; top: number; tile: boolean; premultiplied: boolean }>;

  type SharpenOptions = { sigma: number } & Optional<Record<"m1" | "m2" | "x1" | "y2" | "y3", number>>;
  type BlurOptions = { sigma: number } & Optional<{ minAmplitude: number; precision: "integer" | "float" | "approximate" }>;
  type Kernel = { width: number; height: number; kernel: number[] } & Optional<{ scale: number; offset: number }>;
  type ClaheOptions = { width: number; height: number } & Optional<{ maxSlope: number }>;
  type NegateOptions = Optional<{ alpha: boolean }>;
  type NormaliseOptions = Optional<{ lower: number; upper: number }>;
  type ThresholdOptions = Optional<{ greyscale: boolean; grayscale: boolean }>;
  type ModulateOptions = Optional<Record<"brightness" | "saturation" | "hue" | "lightness", number>>;
  type FlattenOptions = Optional<{ background: Color }>;
  type Matrix3x3 = [number, number, number][];
  type Matrix4x4 = [number, number, number, number][];

  /** Tags by name, under the name of their directory, such as `IFD0`. */
  type Exif = Record<`IFD${number}`, Record<string, string>>;
  type WithIccProfileOptions = Optional<{ attach: boolean }>;
  type WriteableMetadata = Optional<{ orientation: number; density: number; icc: string; exif: Exif }>;

  /** With `force: false`, the options count only if the image is already in that format. */
  type OutputOptions = Optional<{ force: boolean }>;
  /** 1 to 100. `auto`, which sharp lacks, picks the quality that each picture needs. */
  type Quality = number | "auto";
  /** `loop` is 0 for ever, and `delay` is in milliseconds. */
  type AnimationOptions = Optional<{ loop: number; delay: number | number[] }>;
  type JpegOptions = OutputOptions & Optional<{
    quality: Quality;
    progressive: boolean;
    chromaSubsampling: "4:2:0" | "4:4:4";
    mozjpeg: boolean;
    optimiseScans: boolean;
    optimizeScans: boolean;
    optimiseCoding: boolean;
    optimizeCoding: boolean;
    overshootDeringing: boolean;
    trellisQuantisation: boolean;
    trellisQuantization: boolean;
    quantisationTable: number;
    quantizationTable: number;
  }>;
  type PngOptions = OutputOptions & Optional<{
    progressive: boolean;
    compressionLevel: number;
    adaptiveFiltering: boolean;
    /** Each of the options below implies it. */
    palette: boolean;
    quality: number;
    effort: number;
    colours: number;
    colors: number;
    dither: number;
  }>;
  type WebpOptions = OutputOptions & AnimationOptions & Optional<{
    quality: Quality;
    lossless: boolean;
    nearLossless: boolean;
    effort: number;
    alphaQuality: number;
    smartSubsample: boolean;
    smartDeblock: boolean;
    minSize: boolean;
    mixed: boolean;
    preset: "default" | "photo" | "picture" | "drawing" | "icon" | "text";
  }>;
  type GifOptions = OutputOptions & AnimationOptions & Optional<{
    progressive: boolean;
    colours: number;
    colors: number;
    dither: number;
    keepDuplicateFrames: boolean;
    reuse: boolean;
    effort: number;
    interFrameMaxError: number;
    interPaletteMaxError: number;
  }>;
  type TiffOptions = OutputOptions & Optional<{
    quality: number;
    compression: "none" | "jpeg" | "deflate" | "packbits" | "lzw";
    predictor: "none" | "horizontal";
    xres: number;
    yres: number;
    resolutionUnit: "inch" | "cm";
    bigtiff: boolean;
  }>;
  type AvifOptions = OutputOptions & Optional<{
    quality: Quality;
    lossless: boolean;
    effort: number;
    chromaSubsampling: "4:2:0" | "4:4:4";
    bitdepth: 8;
    tune: "auto" | "iq" | "psnr" | "ssim";
  }>;
  type HeifOptions = AvifOptions & { compression: "av1" };
  type RawOptions = Optional<{ depth: "uchar" }>;
  type FormatOptions = JpegOptions | PngOptions | WebpOptions | GifOptions | TiffOptions | AvifOptions | HeifOptions | RawOptions;
  type TimeoutOptions = { seconds: number };

  interface OutputInfo {
    /** AVIF is `heif`. */
    format: "jpeg" | "png" | "webp" | "gif" | "tiff" | "heif" | "raw";
    /** In bytes. */
    size: number;
    width: number;
    /** Of all the frames, one below the other. */
    height: number;
    channels: Channels;
    hasAlpha: boolean;
    premultiplied: boolean;
    depth?: "uchar";
    pages?: number;
    pageHeight?: number;
    cropOffsetLeft?: number;
    cropOffsetTop?: number;
    attentionX?: number;
    attentionY?: number;
    trimOffsetLeft?: number;
    trimOffsetTop?: number;
  }

  interface Metadata {
    /** AVIF and HEIC are `heif`, and `compression` tells them apart. */
    format: keyof FormatEnum | "bmp";
    mediaType?: string;
    /** In bytes, when the input is not a file. */
    size?: number;
    /** As stored. `autoOrient` has the upright size. */
    width: number;
    height: number;
    autoOrient: { width: number; height: number };
    orientation?: number;
    space: "srgb" | "rgb16" | "b-w" | "grey16" | "cmyk";
    channels: Channels | 5;
    depth: "uchar" | "ushort";
    bitsPerSample?: number;
    density?: number;
    resolutionUnit?: "inch" | "cm";
    chromaSubsampling?: string;
    compression?: "av1" | "hevc";
    isProgressive: boolean;
    isPalette: boolean;
    hasProfile: boolean;
    hasAlpha: boolean;
    pages?: number;
    pageHeight?: number;
    pagePrimary?: number;
    loop?: number;
    delay?: number[];
    background?: { r: number; g: number; b: number } | { gray: number };
    exif?: Buffer;
    icc?: Buffer;
    iptc?: Buffer;
    xmp?: Buffer;
    xmpAsString?: string;
    comments?: { keyword: string; text: string }[];
  }

  type ChannelStats = Record<"min" | "max" | "sum" | "squaresSum" | "mean" | "stdev" | "minX" | "minY" | "maxX" | "maxY", number>;
  type Stats = { channels: ChannelStats[]; isOpaque: boolean; entropy: number; sharpness: number; dominant: Record<"r" | "g" | "b", number> };

  type CacheOptions = Optional<Record<"memory" | "files" | "items", number>>;
  type CacheResult = { memory: Record<"current" | "high" | "max", number> } & Record<"files" | "items", Record<"current" | "max", number>>;
  /** How many images wait, and how many are being worked on. */
  type SharpCounters = { queue: number; process: number };
}

export = sharp;
