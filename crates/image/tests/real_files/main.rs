//! Every kind of file in `docs/formats.md` comes out looking as it should.

mod animation;
mod card;
mod colour;
mod damaged;
mod fidelity;
mod framing;
mod jxl;
mod location;
mod metadata;
mod mutated;
mod outputs;
mod palette;
mod repack;
mod scenes;
mod shape;
mod stamp;
mod svg;
mod webp;
