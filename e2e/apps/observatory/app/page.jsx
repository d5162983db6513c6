"use client";

import { useRouter } from "next/navigation";

export default function Home() {
  const router = useRouter();
  return (
    <>
      <h1>See the rings for yourself</h1>
      <p>The dome opens on every clear Friday.</p>
      <button onClick={() => router.push("/visit")}>Plan a visit</button>
    </>
  );
}
