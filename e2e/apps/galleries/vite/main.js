import logo from "./pictures/logo.png?w=48";
import packed from "./pictures/packed.avif?w=64&format=webp";
import top from "./pictures/photo.jpg?w=120&h=40&fit=cover&position=top&grayscale";
import photo from "./pictures/photo.jpg?w=128;256&format=avif;webp&as=srcset";
import turned from "./pictures/turned.jpg?w=64&flop";

for (const srcset of [photo, top, turned, logo, packed]) globalThis.document.body.append(Object.assign(new globalThis.Image(), { srcset }));
