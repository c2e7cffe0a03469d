"use strict";

/**
 * @typedef {object} Bar
 * @property {string} field
 * @property {string} name
 * @property {number} bytes
 * @property {number} count
 * @property {string} id Of one of its objects, in a dump.
 * @property {Bar | null} parent
 * @property {Bar[]} children
 */

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} holders Separated by line feeds.
  * @property {{value: number, text: string}[]} figures
 * @property {number} card The number of the card that tells more, or 0.
 * @property {Row[]} below The rows that belong to it.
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

/** Whether `heapcensus explore` serves this page, so that classes and objects have pages of their own. */
const IS_SERVED = document.getElementById("menu") !== null;

/** @type {(name: string, text: string) => HTMLAnchorElement} */
const classLink = (name, text) => make("a", { href: `class?name=${encodeURIComponent(name.replace(/ \(loader .*\)$/, ""))}` }, text);

/** @type {(text: string) => (Node | string)[]} */
const withLinks = (text) => text.split(/(?<= )(0x[0-9a-f]+)\b/).map((part, i) => (IS_SERVED && i % 2 === 1 ? make("a", { href: `object?id=${part}` }, part) : part));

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
    id: item.dataset.id ?? "",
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
    this.search.addEventListener("input", () => this.find());
    this.search.addEventListener("keydown", (event) => event.key === "Enter" && this.goToMatch());
    this.bars.addEventListener("keydown", (event) => this.move(event));
    /** @type {Map<Element, Bar>} */
    this.drawn = new Map();
    const reset = make("button", { className: "plain", onclick: () => this.reset() }, "Reset");
    this.frame = make("div", { id: "flame" }, make("div", { id: "controls" }, this.search, reset, this.found, this.detail), this.bars);
    list.replaceWith(this.frame);
    this.frame.addEventListener("keydown", (event) => event.key === "Escape" && this.reset());
    // A tab's entry in the history has no state, and keeps the zoom. A reload finds the state again.
    addEventListener("popstate", (event) => {
      if (event.state === null) return history.replaceState({ bar: this.all.indexOf(this.focus) }, "");
      const button = this.draw(this.all[event.state.bar] ?? this.root);
      const row = document.getElementById(event.state.row);
      (row ?? button).focus({ preventScroll: !row });
    });
    this.draw(this.all[history.state?.bar] ?? this.root);
    history.replaceState({ bar: this.all.indexOf(this.focus) }, "");
  }

  /** A verdict spells a field with its class, which is in the bar above. */
  find() {
    const wanted = this.search.value.trim().toLowerCase();
    this.mark((bar) => wanted !== "" && `${bar.parent?.name}.${labelOf(bar)}`.toLowerCase().indexOf(wanted, (bar.parent?.name.length ?? 9) + 2 - wanted.length) >= 0);
  }

  goToMatch() {
    const matches = this.all.filter(this.matches).sort((a, b) => b.bytes - a.bytes);
    if (matches.length === 0) return;
    this.zoom(matches[(matches.indexOf(this.focus) + 1) % matches.length]);
    this.search.focus();
  }

  /** @param {KeyboardEvent} event */
  move(event) {
    const bar = event.target instanceof Element ? this.drawn.get(event.target) : undefined;
    const siblings = bar?.parent?.children ?? [];
    const place = bar ? siblings.indexOf(bar) : 0;
    const next = { ArrowUp: bar?.parent, ArrowDown: bar?.children[0], ArrowLeft: siblings[place - 1], ArrowRight: siblings[place + 1] }[event.key];
    for (const [button, each] of this.drawn) {
      if (each !== next || !(button instanceof HTMLElement)) continue;
      event.preventDefault();
      button.focus();
    }
  }

  reset() {
    this.search.value = "";
    this.mark(() => false);
    if (this.focus !== this.root) this.zoom(this.root);
  }

  /** @param {Bar} bar */
  zoom(bar) {
    if (bar !== this.focus) history.pushState({ bar: this.all.indexOf(bar) }, "");
    const button = this.draw(bar);
    button.focus({ preventScroll: true });
    button.scrollIntoView({ block: "nearest" });
  }

  /** @type {(name: string, from: HTMLElement) => void} */
  showClass(name, from) {
    from.id ||= `row-${document.querySelectorAll("[id^=row-]").length}`;
    history.replaceState({ ...history.state, row: from.id }, "");
    history.pushState({ bar: 0 }, "");
    this.search.value = name;
    this.focus = this.root;
    this.mark((bar) => bar.name === name);
    this.frame.scrollIntoView();
    this.search.focus({ preventScroll: true });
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

  /** @param {Bar} bar */
  tell(bar) {
    this.detail.textContent = this.describe(bar);
    if (!IS_SERVED || bar.id === "") return;
    this.detail.append(" ", make("a", { href: `object?id=${bar.id}` }, bar.count === 1 ? "Open it" : "Open one of them"));
    if (!bar.name.startsWith("class ")) this.detail.append(" ", classLink(bar.name, "All of its class"));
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
    button.addEventListener("focus", () => this.tell(bar));
    this.bars.append(button);
    this.drawn.set(button, bar);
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
    this.drawn.clear();
    const above = [];
    for (let bar = focus.parent; bar !== null; bar = bar.parent) above.unshift(bar);
    above.forEach((bar, row) => this.place(bar, row, 0, 100).classList.add("above"));
    const focused = descend(focus, above.length, 0);
    this.bars.style.height = `${rows * ROW_PIXELS}px`;
    this.tell(focus);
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
    this.rows = [];
    for (const row of this.body.rows) {
      (row.classList.contains("below") ? this.rows[this.rows.length - 1].below : this.rows).push({
        name: row.cells[0].textContent ?? "",
        holders: row.dataset.holders ?? "",
        figures: [...row.cells].slice(1).map((cell) => ({ value: Number(cell.dataset.value), text: cell.textContent?.trim() ?? "" })),
        card: Number(row.dataset.card ?? 0),
        below: [],
      });
    }
    const hidden = table.nextElementSibling?.matches(".more-rows") ? (table.nextElementSibling.textContent ?? "") : "";
    for (const line of hidden.split("\n").filter(Boolean)) {
      const [name, holders, ...cells] = line.split("\t");
      const figures = cells.map((cell) => ({ value: Number(cell.split("|")[0]), text: cell.split("|")[1] }));
      this.rows.push({ name, holders: holders.replaceAll("\v", "\n"), figures, card: 0, below: [] });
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
      input.addEventListener("keydown", (event) => {
        if (event.key !== "Escape") return;
        input.value = "";
        input.dispatchEvent(new Event("input"));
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
    this.body.replaceChildren(...rows.slice(0, limit).flatMap((row) => [row, ...row.below]).map((row) => this.drawRow(row)));
    this.found.value = this.wanted ? `${rows.length.toLocaleString("en")} of ${this.rows.length.toLocaleString("en")} classes` : "";
    this.more.hidden = rows.length <= limit;
    this.more.textContent = `Show more of the other ${(rows.length - limit).toLocaleString("en")} rows`;
  }

  /** @param {Row} row */
  drawRow(row) {
    const opens = row.holders !== "" || this.barsOf(row).length > 0;
    const label = opens || row.card > 0 ? make("button", opens ? { ariaExpanded: "false" } : {}, row.name) : row.name;
    const line = make("tr", {}, make("td", {}, label));
    if (IS_SERVED && this.headers[0].textContent?.trim() === "Class") line.cells[0].append(" ", classLink(row.name, "instances"));
    row.figures.forEach(({ value, text }, column) => {
      const cell = line.appendChild(make("td", { className: this.headers[column + 1].className }, text));
      if (cell.className === "share") cell.style.setProperty("--share", `${value * 100}%`);
    });
    if (opens) line.addEventListener("click", () => this.toggleHolders(row, line));
    if (row.card > 0) line.addEventListener("click", () => this.showCard(row.card));
    return line;
  }

  /** @param {Row} row */
  barsOf(row) {
    const name = row.name.replace(/ \(loader .*\)$/, "");
    return this.ofClasses ? (this.flame?.all.filter((bar) => bar.name === name) ?? []) : [];
  }

  /** @param {number} number */
  showCard(number) {
    const section = this.body.closest("section");
    const heading = section?.querySelectorAll("h3")[number - 1];
    if (heading) location.hash = heading.id = `${section?.id}-${number}`;
  }

  /** @type {(row: Row, line: HTMLTableRowElement) => void} */
  toggleHolders(row, line) {
    const open = line.nextElementSibling?.classList.contains("holders");
    line.querySelector("button")?.setAttribute("aria-expanded", String(!open));
    if (open) return line.nextElementSibling?.remove();
    const bars = this.barsOf(row);
    const inGraph = bars.slice(0, 5).map((bar) => `${readable(bar.bytes)} under ${bar.parent?.name ?? ""} ${bar.field}`);
    const holders = row.holders ? row.holders.split("\n") : inGraph;
    const cell = make("td", { colSpan: this.headers.length }, this.ofClasses ? "Held by:" : "");
    cell.append(make("ul", {}, ...holders.map((text) => make("li", {}, text))));
    if (bars.length > 0) {
      const label = `Show its ${bars.length === 1 ? "bar" : `${bars.length} bars`} in the flame graph`;
      const button = cell.appendChild(make("button", { className: "plain" }, label));
      button.onclick = () => this.flame?.showClass(bars[0].name, button);
    }
    line.after(make("tr", { className: "holders" }, cell));
  }
}

const tree = document.getElementById("tree");
const flame = tree?.firstElementChild instanceof HTMLElement ? new FlameGraph(tree, tree.firstElementChild) : null;
for (const table of document.querySelectorAll("table")) new RowTable(table, flame);
for (const step of IS_SERVED ? document.querySelectorAll(".path li, h3") : []) {
  for (const text of [...step.childNodes]) {
    if (text instanceof Text) text.replaceWith(...withLinks(text.data));
  }
}

for (const ticket of document.querySelectorAll(".ticket")) {
  const button = make("button", { className: "plain" }, "Copy as text");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(ticket.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      ticket.removeAttribute("hidden");
      button.textContent = "This browser does not allow that; copy the text below";
    }
    setTimeout(() => (button.textContent = "Copy as text"), 3000);
  });
  ticket.before(button);
}
