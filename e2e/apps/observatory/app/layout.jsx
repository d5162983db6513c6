import "./style.css";

import { Header } from "./header.jsx";

export const metadata = { title: "Hill Observatory", description: "Public nights at a small telescope", icons: "data:," };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <Header />
        <main>{children}</main>
      </body>
    </html>
  );
}
