"use strict";

/**
 * @typedef {object} Bar
 * @property {string} field
 * @property {string} name
 * @property {number} bytes
 * @property {number} count
 * @property {Bar | null} parent
 * @property {Bar[]} children
 */

const ROW_PIXELS = 24;

/**
 * @param {number} bytes
 * @returns {string}
 */
function readable(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; bytes >= 1023.95 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit === 0 ? 0 : 1)} ${units[unit]}`;
}

/** @param {HTMLTableElement} table */
function makeSortable(table) {
  const headers = [...table.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const before = header.getAttribute("aria-sort");
      const ascending = before === null ? column === 0 : before === "descending";
      for (const other of headers) other.removeAttribute("aria-sort");
      header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      const rows = [...table.tBodies[0].rows].sort((a, b) => {
        const [x, y] = (ascending ? [a, b] : [b, a]).map((row) => row.cells[column]);
        if (column === 0) return (x.textContent ?? "").localeCompare(y.textContent ?? "");
        return Number(x.dataset.value) - Number(y.dataset.value);
      });
      for (const row of rows) table.tBodies[0].append(row);
    });
  });
}

/** @param {HTMLTableElement} table */
function makeSearchable(table) {
  const input = document.createElement("input");
  input.type = "search";
  input.placeholder = input.ariaLabel = "Search classes";
  const found = document.createElement("output");
  table.parentElement?.before(input, found);
  input.addEventListener("input", () => {
    const wanted = input.value.trim().toLowerCase();
    const rows = [...table.tBodies[0].rows];
    for (const row of rows) row.hidden = !(row.cells[0].textContent ?? "").toLowerCase().includes(wanted);
    found.value = wanted ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} listed classes` : "";
  });
}

/**
 * @param {HTMLElement} item
 * @param {Bar | null} parent
 * @returns {Bar}
 */
function readBar(item, parent) {
  /** @type {Bar} */
  const bar = {
    field: item.dataset.field ?? "",
    name: item.firstElementChild?.textContent ?? "",
    bytes: Number(item.dataset.bytes),
    count: Number(item.dataset.count),
    parent,
    children: [],
  };
  for (const child of item.querySelectorAll(":scope > ul > li")) {
    if (child instanceof HTMLElement) bar.children.push(readBar(child, bar));
  }
  return bar;
}

/**
 * The JDK's classes are cool and the application's warm; one class keeps one colour.
 * @param {Bar} bar
 * @returns {string}
 */
function colourOf(bar) {
  if (bar.parent === null) return "hsl(220 12% 82%)";
  let hash = 0;
  for (const letter of bar.name) hash = (hash * 31 + letter.charCodeAt(0)) % 997;
  const ofJdk = /^(class )?(javax?|jdk|sun)\.|^[a-z]+(\[\])+$/.test(bar.name);
  return ofJdk ? `hsl(${195 + (hash % 30)} 60% ${78 + (hash % 8)}%)` : `hsl(${18 + (hash % 28)} 92% ${70 + (hash % 8)}%)`;
}

/** @param {HTMLElement} list The retainers, as a nested list. The flame graph takes its place. */
function makeFlameGraph(list) {
  if (!(list.firstElementChild instanceof HTMLElement)) return;
  const root = readBar(list.firstElementChild, null);
  const [frame, bars, detail] = ["flame", "bars", "detail"].map((id) =>
    Object.assign(document.createElement("div"), { id }),
  );
  frame.append(bars, detail);
  list.replaceWith(frame);

  /** @param {Bar} bar */
  const describe = (bar) => {
    const share = ((100 * bar.bytes) / root.bytes).toFixed(1);
    const objects = `${bar.count.toLocaleString("en")} object${bar.count === 1 ? "" : "s"}`;
    return `${bar.field ? `${bar.field} → ` : ""}${bar.name}: ${objects}, ${readable(bar.bytes)} in all (${share}% of the heap)`;
  };

  /** @param {Bar} focus */
  const draw = (focus) => {
    let rows = 0;
    /** @type {(bar: Bar, row: number, left: number, width: number) => HTMLElement} */
    const place = (bar, row, left, width) => {
      const button = document.createElement("button");
      const name = bar.name.replace(/\b(?:[a-z]\w*\.)+/g, "");
      button.textContent = width < 1.5 ? "" : `${bar.field ? `${bar.field} → ` : ""}${name} · ${readable(bar.bytes)}`;
      button.title = describe(bar);
      Object.assign(button.style, {
        top: `${row * ROW_PIXELS}px`,
        left: `${left}%`,
        width: `${width}%`,
        background: colourOf(bar),
      });
      button.addEventListener("click", () => draw(bar).focus({ preventScroll: true }));
      for (const event of ["mouseenter", "focus"]) button.addEventListener(event, () => (detail.textContent = button.title));
      bars.append(button);
      rows = Math.max(rows, row + 1);
      return button;
    };
    /** @type {(bar: Bar, row: number, left: number) => HTMLElement} */
    const descend = (bar, row, left) => {
      const button = place(bar, row, left, (100 * bar.bytes) / focus.bytes);
      for (const child of bar.children) {
        if (child.bytes * 500 > focus.bytes) descend(child, row + 1, left);
        left += (100 * child.bytes) / focus.bytes;
      }
      return button;
    };

    bars.replaceChildren();
    const above = [];
    for (let bar = focus.parent; bar !== null; bar = bar.parent) above.unshift(bar);
    above.forEach((bar, row) => place(bar, row, 0, 100).classList.add("above"));
    const focused = descend(focus, above.length, 0);
    bars.style.height = `${rows * ROW_PIXELS}px`;
    detail.textContent = describe(focus);
    return focused;
  };
  draw(root);
}

for (const table of document.querySelectorAll("table")) {
  makeSortable(table);
  if (table.closest("#classes")) makeSearchable(table);
}
const tree = document.getElementById("tree");
if (tree) makeFlameGraph(tree);
