"use client";

import Link from "next/link";
import { useState } from "react";

const links = Object.entries({ "/": "Home", "/sky": "This month", "/visit": "Visit" }).map(([href, text]) => (
  <Link key={href} href={href}>{text}</Link>
));

export function Header() {
  const [isOpen, setOpen] = useState(false);
  return (
    <header>
      <strong>Hill Observatory</strong>
      <nav className="wide">{links}</nav>
      <button className="burger" onClick={() => setOpen(!isOpen)}>{isOpen ? "Close" : "Menu"}</button>
      {isOpen && <nav className="narrow">{links}</nav>}
    </header>
  );
}
