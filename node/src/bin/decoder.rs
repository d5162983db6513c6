//! Decodes one file for the addon. The young decoders run here, so that no file can take the host down with them.

fn main() -> std::io::Result<()> {
    trimsail_base::program::with_usual_stack(trimsail_image::isolation::serve)
}
