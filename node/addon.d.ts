// These exist only once the addon is packed. package/lib/addon.cjs says what they export.
declare module "@trimsail/sharp-*";
declare module "*.node";

/** In a webpack bundle, this is the `require` of Node itself. */
declare const __non_webpack_require__: NodeJS.Require;
