"use strict";

function sortBy(heading) {
  const table = heading.closest("table");
  const flipped = { ascending: "descending", descending: "ascending" };
  const order = flipped[heading.getAttribute("aria-sort")] || heading.dataset.first;
  const key = (row) => row.cells[heading.cellIndex].dataset.key;
  const numeric = heading.classList.contains("right");
  const compare = (a, b) => (numeric ? a - b : a.localeCompare(b));
  const sign = order === "ascending" ? 1 : -1;
  // A missing score is last in either direction.
  const rows = [...table.tBodies[0].rows].sort(
    (a, b) => !key(a) - !key(b) || sign * compare(key(a), key(b)),
  );
  table.tBodies[0].append(...rows);
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
}

function connect(slider) {
  const stops = JSON.parse(slider.dataset.stops);
  const input = slider.querySelector("input");
  const reset = slider.querySelector("button");
  const show = () => {
    const [threshold, counts, shares, scores] = stops[input.value];
    slider.querySelector("output").textContent = threshold;
    input.setAttribute("aria-valuetext", threshold);
    slider.querySelectorAll("tbody td").forEach((cell, index) => {
      cell.textContent = counts[index];
      cell.style.setProperty("--share", shares[index]);
    });
    slider.querySelectorAll("dd").forEach((cell, index) => (cell.textContent = scores[index]));
  };
  input.addEventListener("input", show);
  reset.addEventListener("click", () => {
    input.value = input.defaultValue;
    show();
  });
  show();
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", (event) => event.target.closest("a") || sortBy(heading));
}
for (const opener of document.querySelectorAll("[data-opens]")) {
  const dialog = document.getElementById(opener.dataset.opens);
  opener.closest("tr").addEventListener("click", () => dialog.showModal());
  // A link leads out to the page, and the backdrop is the dialog's own.
  dialog.addEventListener("click", (event) => {
    const box = dialog.getBoundingClientRect();
    const beside = event.target === dialog && (event.x < box.left || event.x > box.right);
    if (beside || event.target.closest("a")) dialog.close();
  });
}
document.querySelectorAll("#slider").forEach(connect);
