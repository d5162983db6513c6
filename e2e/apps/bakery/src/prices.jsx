import * as Tabs from "@radix-ui/react-tabs";

import { Title } from "./pages.jsx";

const SHELVES = { Loaves: "Any loaf costs four crowns.", Buns: "Two buns for a crown.", Cakes: "Cakes are sold by the slice." };

export default function Prices() {
  return (
    <>
      <Title>Prices</Title>
      <Tabs.Root defaultValue="Loaves" className="space-y-6">
        <Tabs.List className="flex gap-2">
          {Object.keys(SHELVES).map((shelf) => (
            <Tabs.Trigger key={shelf} value={shelf} className="rounded px-4 py-2 data-[state=active]:bg-amber-700 data-[state=active]:text-white">
              {shelf}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        {Object.entries(SHELVES).map(([shelf, text]) => (
          <Tabs.Content key={shelf} value={shelf} className="rounded-xl bg-white p-6">
            <p>{text}</p>
          </Tabs.Content>
        ))}
      </Tabs.Root>
    </>
  );
}
