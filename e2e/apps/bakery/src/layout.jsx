import * as Dialog from "@radix-ui/react-dialog";
import { useEffect, useState } from "react";
import { Link, NavLink, Outlet } from "react-router";

const LINKS = { "/": "Home", "/prices": "Prices", "/questions": "Questions" };

const Icon = ({ d }) => (
  <svg width="24" height="24" fill="none" stroke="currentColor" strokeWidth="2" strokeLinecap="round">
    <path d={d} />
  </svg>
);

const Links = ({ onClick }) =>
  Object.entries(LINKS).map(([to, text]) => (
    <NavLink key={to} to={to} onClick={onClick} className={({ isActive }) => (isActive ? "font-bold text-amber-700" : "text-stone-600")}>
      {text}
    </NavLink>
  ));

function PhoneMenu() {
  const [isOpen, setOpen] = useState(false);
  return (
    <Dialog.Root open={isOpen} onOpenChange={setOpen}>
      <Dialog.Trigger aria-label="Open the menu" className="md:hidden">
        <Icon d="M4 6h16M4 12h16M4 18h16" />
      </Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-40 bg-black/60" />
        <Dialog.Content aria-describedby={undefined} className="fixed inset-y-0 right-0 z-50 w-64 animate-[slide-in_.3s] bg-white p-6 outline-none">
          <Dialog.Title className="mb-6 text-lg font-bold">Where to?</Dialog.Title>
          <nav className="flex flex-col gap-4">
            <Links onClick={() => setOpen(false)} />
          </nav>
          <Dialog.Close aria-label="Close the menu" className="absolute top-6 right-6 outline-none">
            <Icon d="M6 6l12 12M18 6L6 18" />
          </Dialog.Close>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

export function Layout() {
  const [isScrolled, setScrolled] = useState(false);
  useEffect(() => {
    const follow = () => setScrolled(scrollY > 50);
    addEventListener("scroll", follow);
    return () => removeEventListener("scroll", follow);
  }, []);
  return (
    <div className="flex min-h-screen flex-col bg-amber-50 text-stone-900">
      <header className={`sticky top-0 z-10 flex items-center justify-between px-6 py-4 ${isScrolled ? "bg-white shadow" : "bg-transparent"}`}>
        <Link to="/" className="text-xl font-bold">Harbour Bakery</Link>
        <nav className="hidden gap-8 md:flex">
          <Links />
        </nav>
        <PhoneMenu />
      </header>
      <main className="mx-auto w-full max-w-3xl grow space-y-8 px-6 py-10">
        <Outlet />
      </main>
      <footer className="bg-stone-900 p-6 text-stone-300">
        <p>Baked by the quay since dawn. <Link to="/faq" className="underline">Ask us</Link></p>
      </footer>
    </div>
  );
}
