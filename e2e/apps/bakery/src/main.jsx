import "./style.css";

import { lazy, Suspense } from "react";
import { createRoot } from "react-dom/client";
import { BrowserRouter, Navigate, Route, Routes } from "react-router";

import { Layout } from "./layout.jsx";
import { Bread, Home, Imprint, NotFound, Questions } from "./pages.jsx";

const Prices = lazy(() => import("./prices.jsx"));

createRoot(document.getElementById("root")).render(
  <BrowserRouter basename={import.meta.env.BASE_URL}>
    <Suspense fallback="Loading…">
      <Routes>
        <Route path="/" element={<Layout />}>
          <Route index element={<Home />} />
          <Route path="prices" element={<Prices />} />
          <Route path="questions" element={<Questions />} />
          <Route path="breads/:name" element={<Bread />} />
          <Route path="imprint" element={<Imprint />} />
          <Route path="faq" element={<Navigate to="/questions" replace />} />
          <Route path="*" element={<NotFound />} />
        </Route>
      </Routes>
    </Suspense>
  </BrowserRouter>,
);
