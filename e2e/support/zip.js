// Zips made byte by byte, so that a test can put in what no zip tool would.
import { crc32 } from "node:zlib";

/** Each value is a file's content, or `{ content, mode, size }` to set its Unix mode or the size that it claims. */
export function zip(files) {
  const [bodies, list] = [[], []];
  let offset = 0;
  for (const [path, file] of Object.entries(files)) {
    const [name, content] = [Buffer.from(path), Buffer.from(file.content ?? file)];
    const shared = Buffer.alloc(26);
    shared.writeUInt16LE(20, 0);
    shared.writeUInt16LE(0x21, 8);
    [crc32(content), content.length, file.size ?? content.length].forEach((value, index) => shared.writeUInt32LE(value, 10 + 4 * index));
    shared.writeUInt16LE(name.length, 22);
    const place = Buffer.alloc(14);
    place.writeUInt16LE(file.mode ?? 0o100644, 8);
    place.writeUInt32LE(offset, 10);
    bodies.push(Buffer.from("PK\x03\x04"), shared, name, content);
    list.push(Buffer.from("PK\x01\x02\x14\x03"), shared, place, name);
    offset += 30 + name.length + content.length;
  }
  const [directory, end] = [Buffer.concat(list), Buffer.alloc(18)];
  end.writeUInt16LE(list.length / 4, 4);
  end.writeUInt16LE(list.length / 4, 6);
  end.writeUInt32LE(directory.length, 8);
  end.writeUInt32LE(offset, 12);
  return Buffer.concat([...bodies, directory, Buffer.from("PK\x05\x06"), end]);
}

export const site = (heading = "Hello", more = {}) => zip({ "index.html": `<!doctype html><title>Shop</title><h1>${heading}</h1>`, ...more });
