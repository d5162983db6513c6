// These exist only once the addon is packed. package/lib/addon.cjs says what they export.
declare module "@trimsail/sharp-*";
declare module "*.node";
