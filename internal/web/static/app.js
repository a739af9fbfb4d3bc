// The pages' entry point. Each module looks for its own markup and does nothing without it.
import "./forms.js";
import "./library.js";
import "./select.js";
import "./player.js";
import "./review.js";
import "./crawler.js";
import "./run.js";
import "./space.js";
import "./upload.js";
import { $, on, onKey } from "./dom.js";

on("click", "#theme", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  // Switching back to the system's theme follows the system again.
  root.dataset.theme = next === system ? "" : next;
  document.cookie = `reelin_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
});

on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());

onKey({
  "?": () => $("#keys").showModal(),
  "/": () => ($("#search input") ? $("#search input").select() : location.assign("/#search")),
});
