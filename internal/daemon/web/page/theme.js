// Light and dark. The page follows the system until the reader picks the other one.

import { byId } from "./dom.js";
import { recall, remember } from "./storage.js";

export function bindTheme() {
  const apply = () => (document.documentElement.style.colorScheme = recall("theme"));
  byId("theme").onclick = () => {
    const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
    remember("theme", recall("theme") === other ? "" : other);
    apply();
  };
  apply();
}
