"use client";

import { useEffect, useState } from "react";

export default function Visit() {
  const [isNarrow, setNarrow] = useState(false);
  useEffect(() => {
    const query = matchMedia("(width < 640px)");
    const follow = () => setNarrow(query.matches);
    follow();
    query.addEventListener("change", follow);
    return () => query.removeEventListener("change", follow);
  }, []);
  return (
    <>
      <h1>Visit</h1>
      <p>Bring a coat: the dome is as cold as the night.</p>
      {isNarrow ? <p>Dim your phone at the gate.</p> : <blockquote>Print this page, since there is no signal on the hill.</blockquote>}
    </>
  );
}
