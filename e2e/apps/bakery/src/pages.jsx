import * as Accordion from "@radix-ui/react-accordion";
import { useEffect, useRef, useState } from "react";
import { useNavigate, useParams } from "react-router";

const BREADS = { rye: "Dark, sour and good for a week.", spelt: "Light and nutty, with a thin crust." };
const ANSWERS = {
  "When do you open?": "At six, when the boats come in.",
  "Do you deliver?": "By bicycle, within the old town.",
  "Can I order ahead?": "Until noon on the day before.",
};

// As CSS-in-JS libraries do it: these rules are in no file and in no element's text.
document.head.appendChild(document.createElement("style")).sheet.insertRule(".badge { background: #14532d; color: white; padding: 8px 16px }");
const sheet = new CSSStyleSheet();
sheet.replaceSync(".rule { border-top: 6px dotted #b45309 }");
document.adoptedStyleSheets = [sheet];

export function Title({ children }) {
  useEffect(() => void (document.title = `${children} | Harbour Bakery`), [children]);
  return <h1 className="text-4xl font-bold">{children}</h1>;
}

/** Draws its content only once it has been scrolled to. */
function Reveal({ children }) {
  const [isSeen, setSeen] = useState(false);
  const box = useRef(null);
  useEffect(() => {
    const observer = new IntersectionObserver(([entry]) => entry.isIntersecting && setSeen(true));
    observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return <section ref={box} className={`min-h-24 transition duration-700 ${isSeen ? "" : "translate-y-8 opacity-0"}`}>{isSeen && children}</section>;
}

export function Home() {
  const navigate = useNavigate();
  return (
    <>
      <Title>Bread worth the early walk</Title>
      <p className="badge">Warm loaves every hour</p>
      <div className="grid gap-6 sm:grid-cols-2">
        {Object.entries(BREADS).map(([name, text]) => (
          <div key={name} onClick={() => navigate(`/breads/${name}`)} className="cursor-pointer rounded-xl bg-white p-6 shadow">
            <h2 className="text-2xl capitalize">{name}</h2>
            <p>{text}</p>
          </div>
        ))}
      </div>
      <img src={`${import.meta.env.BASE_URL}loaf.svg`} alt="A loaf" className="rule h-[900px] w-full" />
      <Reveal>
        <p className="text-2xl">Our starter is older than the lighthouse.</p>
      </Reveal>
    </>
  );
}

export function Bread() {
  const { name } = useParams();
  const [count, setCount] = useState(0);
  if (!BREADS[name]) return <NotFound />;
  return (
    <>
      <Title>{`Our ${name} loaf`}</Title>
      <p>{BREADS[name]}</p>
      <button onClick={() => setCount(count + 1)} className="rounded bg-amber-700 px-4 py-2 text-white">Add to basket</button>
      <p>In your basket: {count}</p>
    </>
  );
}

export const Questions = () => (
  <>
    <Title>Questions</Title>
    <Accordion.Root type="single" collapsible className="divide-y">
      {Object.entries(ANSWERS).map(([question, answer]) => (
        <Accordion.Item key={question} value={question} className="py-4">
          <Accordion.Header>
            <Accordion.Trigger className="data-[state=open]:font-bold">{question}</Accordion.Trigger>
          </Accordion.Header>
          <Accordion.Content>
            <p className="pt-2 text-stone-600">{answer}</p>
          </Accordion.Content>
        </Accordion.Item>
      ))}
    </Accordion.Root>
  </>
);

/** No page links here. */
export const Imprint = () => (
  <>
    <Title>Imprint</Title>
    <p>An invented bakery, made for a test.</p>
  </>
);

export const NotFound = () => <Title>That shelf is empty</Title>;
