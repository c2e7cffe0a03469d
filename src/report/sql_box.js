"use strict";

// The SQL box of `heapcensus explore`. Its history lasts as long as the tab, since a query may quote the heap.

const sqlForm = document.getElementById("sql");
const sqlBox = sqlForm?.querySelector("textarea");
if (sqlForm instanceof HTMLFormElement && sqlBox) {
  /** @type {string[]} */
  const earlier = JSON.parse(sessionStorage.getItem("queries") ?? "[]");
  const asked = sqlBox.defaultValue.trim();
  const queries = [...new Set([asked, ...earlier])].filter(Boolean).slice(0, 50);
  sessionStorage.setItem("queries", JSON.stringify(queries));
  for (const query of queries) {
    const link = Object.assign(document.createElement("a"), { href: `sql?q=${encodeURIComponent(query)}`, textContent: query });
    document.querySelector("#history ol")?.appendChild(document.createElement("li")).append(link);
  }
  sqlBox.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) sqlForm.requestSubmit();
  });
}
