import sharp from "./index.cjs";

// TypeScript does not let `export *` reach into a module that has `export =`.
export type {
  AnimationOptions, AvailableFormatInfo, AvifOptions, Blend, BlurOptions, CacheOptions, CacheResult, ChannelStats, Channels, ClaheOptions,
  Color, Colour, ColourspaceEnum, Create, CreateRaw, Exif, ExtendOptions, ExtendWith, FailOnOptions, FitEnum, FlattenOptions, FormatEnum,
  FormatOptions, GifOptions, Gravity, GravityEnum, HeifOptions, JpegOptions, Kernel, KernelEnum, Matrix3x3, Matrix4x4, Metadata,
  ModulateOptions, NegateOptions, Noise, NormaliseOptions, OutputInfo, OutputOptions, OverlayOptions, PngOptions, Quality, RGBA, Raw,
  RawOptions, Region, ResizeOptions, RotateOptions, Sharp, SharpConstructor, SharpCounters, SharpInput, SharpOptions, SharpenOptions, Stats,
  StrategyEnum, ThresholdOptions, TiffOptions, TimeoutOptions, TrimOptions, WebpOptions, WithIccProfileOptions, WriteableMetadata,
} from "./index.cjs";
export default sharp;
