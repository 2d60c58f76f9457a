"use strict";

const SVG_TAGS = new Set(["svg", "path", "rect", "text", "image"]);
const NO_VALUE = 255;

// Names enter the page only here, as text nodes.
function make(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function stroke(trackers, rank, width) {
  return {
    "data-rank": rank,
    fill: "none",
    stroke: trackers[rank].colour,
    "stroke-width": width,
    "stroke-dasharray": trackers[rank].dashes.map((dash) => dash * width).join(" "),
    "vector-effect": "non-scaling-stroke",
  };
}

function timeline(trackers, sequence) {
  const left = 80, width = 1040, height = 110, gap = 20;
  const xOf = (index) => left + (width * index) / sequence.length;
  const svg = make("svg", { class: "timeline", role: "img", "aria-label": "Timeline" });
  const text = (x, y, anchor, words) => svg.append(make("text", { x, y, "text-anchor": anchor }, words));
  let top = 8;

  for (const [title, series] of [["Overlap", sequence.overlap], ["Confidence", sequence.confidence]]) {
    if (!series.some(Boolean)) continue;
    svg.append(make("rect", { x: left, y: top, width, height, fill: "white", stroke: "#ccc" }));
    text(left - 6, top + 9, "end", "1");
    text(left - 6, top + height / 2 + 4, "end", title);
    text(left - 6, top + height, "end", "0");
    series.forEach((packed, rank) => {
      const levels = Array.from(atob(packed), (character) => character.charCodeAt(0));
      const isSparse = levels.filter((level) => level === NO_VALUE).length > levels.length / 2;
      let path = "", pen = "M";
      levels.forEach((level, point) => {
        if (level !== NO_VALUE) {
          const x = left + (width * (point + 0.5)) / levels.length;
          path += `${pen}${x.toFixed(1)},${(top + height * (1 - level / (NO_VALUE - 1))).toFixed(1)}`;
          pen = "L";
        } else if (!isSparse) pen = "M";
      });
      svg.append(make("path", { d: path, ...stroke(trackers, rank, 1.4) }));
    });
    top += height + gap;
  }

  top -= gap - 6;
  sequence.lost.forEach((spans, rank) => {
    if (!spans.length) return;
    text(left - 6, top + 9, "end", `${rank + 1}. LOST`);
    for (const [start, length] of spans) {
      const bar = { x: xOf(start), y: top, width: Math.max(xOf(length) - left, 1), height: 9 };
      svg.append(make("rect", { ...bar, class: "lost", fill: trackers[rank].colour, "data-rank": rank }));
    }
    top += 13;
  });
  for (const frame of sequence.frames) {
    svg.append(make("path", { d: `M${xOf(frame.index + 0.5)},8V${top}`, stroke: "#999" }));
  }
  for (let step = 0; step <= 8; step++) {
    const index = Math.round((step * (sequence.length - 1)) / 8);
    text(xOf(index + 0.5), top + 12, "middle", String(sequence.first + index));
  }
  text(left - 20, top + 12, "end", "Frame");
  svg.setAttribute("viewBox", `0 0 ${left + width + 20} ${top + 20}`);
  return svg;
}

function picture(trackers, sequence, frame) {
  const [width, height] = frame.size;
  const svg = make("svg", { viewBox: `0 0 ${width} ${height}` });
  svg.append(make("image", { href: frame.image, width, height, preserveAspectRatio: "none" }));
  const outline = (box, look) =>
    box && svg.append(make("rect", { x: box[0], y: box[1], width: Math.max(box[2], 0), height: Math.max(box[3], 0), ...look }));
  const [truth, ...boxes] = frame.boxes;
  const plain = { fill: "none", "vector-effect": "non-scaling-stroke" };
  outline(truth, { ...plain, stroke: "black", "stroke-width": 4 });
  outline(truth, { ...plain, stroke: "white", "stroke-width": 2 });
  boxes.forEach((box, rank) => outline(box, stroke(trackers, rank, 2)));
  return make("figure", {}, svg, make("figcaption", {}, `Frame ${sequence.first + frame.index}`));
}

function detailRow(trackers, sequence, columns) {
  const cell = make("td", { colspan: columns });
  const entries = trackers.map((tracker, rank) => {
    const box = make("input", { type: "checkbox", checked: "" });
    box.addEventListener("change", () => {
      for (const mark of cell.querySelectorAll(`:not(.legend *)[data-rank="${rank}"]`)) {
        mark.toggleAttribute("data-hidden", !box.checked);
      }
    });
    const sample = make("svg", { width: 30, height: 10 }, make("path", { d: "M0,5H28", ...stroke(trackers, rank, 2) }));
    return make("label", {}, box, sample, ` ${rank + 1}. ${tracker.name}`);
  });
  cell.append(
    make("div", { class: "legend" }, ...entries),
    timeline(trackers, sequence),
    make("div", { class: "frames" }, ...sequence.frames.map((frame) => picture(trackers, sequence, frame))),
    make("p", { class: "note" }, sequence.instead || "The white box is the ground truth."),
  );
  return make("tr", { class: "detail" }, cell);
}

for (const section of document.querySelectorAll("section")) {
  const data = JSON.parse(section.querySelector("script").textContent);
  const table = section.querySelector(".sequences");
  const rows = [...table.tBodies[0].rows];
  const opened = new Map();

  for (const row of rows) {
    const toggle = () => {
      const wasOpen = opened.has(row);
      if (wasOpen) {
        opened.get(row).remove();
        opened.delete(row);
      } else {
        opened.set(row, detailRow(data.trackers, data.sequences[row.dataset.index], row.cells.length));
        row.after(opened.get(row));
      }
      row.setAttribute("aria-expanded", !wasOpen);
    };
    row.addEventListener("click", toggle);
    row.addEventListener("keydown", (event) => event.key === "Enter" && toggle());

    const scores = [...row.cells].slice(2);
    const best = Math.max(...scores.map((cell) => parseFloat(cell.textContent) || 0));
    for (const cell of scores) cell.classList.toggle("best", scores.length > 1 && parseFloat(cell.textContent) === best);
  }

  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const ascending = heading.getAttribute("aria-sort") !== "ascending";
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      const value = (row) => row.cells[column].textContent;
      const order = column === 0
        ? (a, b) => value(a).localeCompare(value(b), "en", { numeric: true })
        : (a, b) => (parseFloat(value(a)) || 0) - (parseFloat(value(b)) || 0);
      rows.sort((a, b) => (ascending ? order(a, b) : order(b, a)));
      table.tBodies[0].append(...rows.flatMap((row) => (opened.has(row) ? [row, opened.get(row)] : [row])));
    });
  });
}
