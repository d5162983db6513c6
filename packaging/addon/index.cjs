"use strict";
// Both paths are written out, so that tools which trace a server's files find them.
const { join } = require("node:path");

module.exports = {
  addon: require("./trimsail.node"),
  decoder: process.platform === "win32" ? join(__dirname, "trimsail-decoder.exe") : join(__dirname, "trimsail-decoder"),
};
