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

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} holders Separated by line feeds.
 * @property {{value: number, text: string}[]} figures
 */

const ROW_PIXELS = 24;
const ROWS_AT_ONCE = 200;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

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
  let hash = 0;
  for (const letter of bar.name) hash = (hash * 31 + letter.charCodeAt(0)) % 997;
  const ofJdk = /^(class )?(javax?|jdk|sun)\.|^[a-z]+(\[\])+$/.test(bar.name);
  return ofJdk ? `hsl(${195 + (hash % 30)} 60% ${78 + (hash % 8)}%)` : `hsl(${18 + (hash % 28)} 92% ${70 + (hash % 8)}%)`;
}

/** @type {(bar: Bar) => string} */
const labelOf = (bar) => `${bar.field ? `${bar.field} → ` : ""}${bar.name}`;

class FlameGraph {
  /**
   * @param {HTMLElement} list The tree, as a nested list. The graph takes its place.
   * @param {HTMLElement} top Its first item.
   */
  constructor(list, top) {
    this.root = readBar(top, null);
    /** @type {Bar[]} */
    this.all = [this.root];
    for (const bar of this.all) this.all.push(...bar.children);
    this.focus = this.root;
    /** @type {(bar: Bar) => boolean} */
    this.matches = () => false;
    this.bars = make("div", { id: "bars" });
    this.detail = make("div", { id: "detail", ariaLive: "polite" });
    this.found = make("output", {});
    this.search = make("input", { type: "search", placeholder: "Search the graph", ariaLabel: "Search the graph" });
    this.search.addEventListener("input", () => {
      const wanted = this.search.value.trim().toLowerCase();
      this.mark((bar) => wanted !== "" && labelOf(bar).toLowerCase().includes(wanted));
    });
    const reset = make("button", { className: "plain", onclick: () => this.reset() }, "Reset");
    this.frame = make("div", { id: "flame" }, make("div", { id: "controls" }, this.search, reset, this.found, this.detail), this.bars);
    list.replaceWith(this.frame);
    addEventListener("keydown", (event) => event.key === "Escape" && this.reset());
    addEventListener("popstate", (event) => this.draw(this.all[event.state?.bar ?? 0]));
    this.draw(this.root);
  }

  reset() {
    this.search.value = "";
    this.mark(() => false);
    if (this.focus !== this.root) this.zoom(this.root);
  }

  /** @param {Bar} bar */
  zoom(bar) {
    if (bar !== this.focus) history.pushState({ bar: this.all.indexOf(bar) }, "");
    this.draw(bar).focus({ preventScroll: true });
  }

  /** @param {string} name */
  showClass(name) {
    this.search.value = name;
    this.mark((bar) => bar.name === name);
    this.zoom(this.root);
    this.frame.scrollIntoView();
  }

  /** @param {(bar: Bar) => boolean} matches */
  mark(matches) {
    this.matches = matches;
    /** @type {(bar: Bar) => number} */
    const bytesIn = (bar) => (matches(bar) ? bar.bytes : bar.children.reduce((sum, child) => sum + bytesIn(child), 0));
    const count = this.all.filter(matches).length;
    this.found.value = this.search.value ? `${count} bar${count === 1 ? "" : "s"}, ${readable(bytesIn(this.root))}` : "";
    this.draw(this.focus);
  }

  /** @param {Bar} bar */
  describe(bar) {
    const objects = bar.count === 0 ? "" : `${bar.count.toLocaleString("en")} object${bar.count === 1 ? "" : "s"}, `;
    const share = ((100 * bar.bytes) / this.root.bytes).toFixed(1);
    return `${labelOf(bar)}: ${objects}${readable(bar.bytes)} in all (${share}% of ${this.root.name})`;
  }

  /** @type {(bar: Bar, row: number, left: number, width: number) => HTMLElement} */
  place(bar, row, left, width) {
    const button = make("button", { title: this.describe(bar), ariaLabel: this.describe(bar), onclick: () => this.zoom(bar) });
    // The name is cut first, and the size last.
    const name = labelOf(bar).replace(/\b(?:[a-z]\w*\.)+(?=[A-Z])/g, "");
    if (width * this.bars.clientWidth > 7000) button.append(make("span", {}, name), make("b", {}, readable(bar.bytes)));
    Object.assign(button.style, { top: `${row * ROW_PIXELS}px`, left: `${left}%`, width: `${width}%` });
    button.style.setProperty("--colour", colourOf(bar));
    button.classList.toggle("match", this.matches(bar));
    // The pointer has the tooltip, so the line stays while it moves away.
    button.addEventListener("focus", () => (this.detail.textContent = button.title));
    this.bars.append(button);
    return button;
  }

  /**
   * @param {Bar} focus
   * @returns {HTMLElement} Its button.
   */
  draw(focus) {
    this.focus = focus;
    let rows = 0;
    /** @type {(bar: Bar, row: number, left: number) => HTMLElement} */
    const descend = (bar, row, left) => {
      const button = this.place(bar, row, left, (100 * bar.bytes) / focus.bytes);
      rows = Math.max(rows, row + 1);
      for (const child of bar.children) {
        if (child.bytes * 1000 >= focus.bytes) descend(child, row + 1, left);
        left += (100 * child.bytes) / focus.bytes;
      }
      return button;
    };
    this.bars.replaceChildren();
    const above = [];
    for (let bar = focus.parent; bar !== null; bar = bar.parent) above.unshift(bar);
    above.forEach((bar, row) => this.place(bar, row, 0, 100).classList.add("above"));
    const focused = descend(focus, above.length, 0);
    this.bars.style.height = `${rows * ROW_PIXELS}px`;
    this.detail.textContent = this.describe(focus);
    return focused;
  }
}

/** A table that sorts, and that draws only some of its rows at a time, since it may have tens of thousands. */
class RowTable {
  /**
   * @param {HTMLTableElement} table
   * @param {FlameGraph | null} flame
   */
  constructor(table, flame) {
    this.body = table.tBodies[0];
    this.flame = flame;
    this.ofClasses = table.classList.contains("classes");
    this.headers = [...table.rows[0].cells];
    /** @type {Row[]} */
    this.rows = [...this.body.rows].map((row) => ({
      name: row.cells[0].textContent ?? "",
      holders: row.dataset.holders ?? "",
      figures: [...row.cells].slice(1).map((cell) => ({ value: Number(cell.dataset.value), text: cell.textContent?.trim() ?? "" })),
    }));
    const hidden = table.nextElementSibling?.matches(".more-rows") ? (table.nextElementSibling.textContent ?? "") : "";
    for (const line of hidden.split("\n").filter(Boolean)) {
      const [name, holders, ...cells] = line.split("\t");
      const figures = cells.map((cell) => ({ value: Number(cell.split("|")[0]), text: cell.split("|")[1] }));
      this.rows.push({ name, holders: holders.replaceAll("\v", "\n"), figures });
    }
    this.wanted = "";
    this.limit = ROWS_AT_ONCE;
    this.found = make("output", {});
    this.more = make("button", { className: "plain", onclick: () => this.draw(this.limit + 5 * ROWS_AT_ONCE) });
    table.after(this.more);
    this.headers.forEach((header, column) => header.append(make("button", { onclick: () => this.sort(column) }, ...header.childNodes)));
    if (this.ofClasses) {
      const input = make("input", { type: "search", placeholder: "Search classes", ariaLabel: "Search classes" });
      input.addEventListener("input", () => {
        this.wanted = input.value.trim().toLowerCase();
        this.draw(ROWS_AT_ONCE);
      });
      table.before(input, this.found);
    }
    this.draw(ROWS_AT_ONCE);
  }

  /** @param {number} column */
  sort(column) {
    const before = this.headers[column].getAttribute("aria-sort");
    const ascending = before === null ? column === 0 : before === "descending";
    for (const other of this.headers) other.removeAttribute("aria-sort");
    this.headers[column].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const { compare } = new Intl.Collator("en");
    this.rows.sort((a, b) => {
      const order = column === 0 ? compare(a.name, b.name) : a.figures[column - 1].value - b.figures[column - 1].value;
      return ascending ? order : -order;
    });
    this.draw(ROWS_AT_ONCE);
  }

  /** @param {number} limit */
  draw(limit) {
    this.limit = limit;
    const rows = this.rows.filter((row) => row.name.toLowerCase().includes(this.wanted));
    this.body.replaceChildren(...rows.slice(0, limit).map((row) => this.drawRow(row)));
    this.found.value = this.wanted ? `${rows.length.toLocaleString("en")} of ${this.rows.length.toLocaleString("en")} classes` : "";
    this.more.hidden = rows.length <= limit;
    this.more.textContent = `Show more of the other ${(rows.length - limit).toLocaleString("en")} rows`;
  }

  /** @param {Row} row */
  drawRow(row) {
    const line = make("tr", {}, make("td", {}, this.ofClasses ? make("button", { ariaExpanded: "false" }, row.name) : row.name));
    row.figures.forEach(({ value, text }, column) => {
      const cell = line.appendChild(make("td", { className: this.headers[column + 1].className }, text));
      if (cell.className === "share") cell.style.setProperty("--share", `${value * 100}%`);
    });
    if (this.ofClasses) line.addEventListener("click", () => this.toggleHolders(row, line));
    return line;
  }

  /** @type {(row: Row, line: HTMLTableRowElement) => void} */
  toggleHolders(row, line) {
    const open = line.nextElementSibling?.classList.contains("holders");
    line.querySelector("button")?.setAttribute("aria-expanded", String(!open));
    if (open) return line.nextElementSibling?.remove();
    const name = row.name.replace(/ \(loader .*\)$/, "");
    const bars = this.flame?.all.filter((bar) => bar.name === name) ?? [];
    const inGraph = bars.slice(0, 5).map((bar) => `${readable(bar.bytes)} under ${bar.parent?.name ?? ""} ${bar.field}`);
    const holders = row.holders ? row.holders.split("\n") : inGraph;
    const cell = make("td", { colSpan: this.headers.length }, holders.length > 0 ? "Held by:" : "This report does not tell who holds it.");
    cell.append(make("ul", {}, ...holders.map((text) => make("li", {}, text))));
    if (bars.length > 0) {
      const label = `Show its ${bars.length === 1 ? "bar" : `${bars.length} bars`} in the flame graph`;
      cell.append(make("button", { className: "plain", onclick: () => this.flame?.showClass(name) }, label));
    }
    line.after(make("tr", { className: "holders" }, cell));
  }
}

const tree = document.getElementById("tree");
const flame = tree?.firstElementChild instanceof HTMLElement ? new FlameGraph(tree, tree.firstElementChild) : null;
for (const table of document.querySelectorAll("table")) new RowTable(table, flame);
for (const ticket of document.querySelectorAll(".ticket")) {
  const button = make("button", { className: "plain" }, "Copy as text");
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(ticket.textContent ?? "");
    button.textContent = "Copied";
  });
  ticket.before(button);
}
