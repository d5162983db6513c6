import sharp from "sharp";

export async function POST(request) {
  const upload = await request.arrayBuffer();
  return new Response(await sharp(upload).resize(40).webp().toBuffer());
}
