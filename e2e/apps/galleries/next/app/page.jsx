import Image from "next/image";

export default function Page() {
  return (
    <main>
      <Image src="/pictures/photo.jpg" alt="A sunset" width={128} height={85} />
      <Image src="/pictures/turned.jpg" alt="Boats, taken with the camera on its side" width={64} height={96} />
      <Image src="/pictures/logo.png" alt="A logo" width={48} height={48} />
      <Image src="/pictures/packed.avif" alt="Boats" width={64} height={43} />
    </main>
  );
}
