"use strict";
// What webpack bundles in place of the package, since it cannot bundle an addon. Next leaves sharp out of its bundles by
// the name of its folder, which under pnpm is this package's own.
/* global __non_webpack_require__ */
const sharp = __non_webpack_require__("sharp");

if (!sharp.versions?.trimsail) throw new Error("@trimsail/sharp cannot be bundled. Install it under the name sharp, or mark it as external.");
module.exports = sharp;
