// Sorts, filters and unfolds the table. Each model is one <tbody>, and no text is ever parsed as HTML.
"use strict";
{
  const table = document.getElementById("models");
  const search = document.getElementById("search");
  const status = document.getElementById("status");
  const bars = [...document.querySelectorAll("#chart button")];
  const headings = [...table.tHead.rows[0].cells];
  const models = [...table.tBodies];
  const texts = new Map(models.map((model) => [model, model.textContent.toLowerCase()]));
  const collator = new Intl.Collator(undefined, { numeric: true });
  let rule = null;

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const model of models) {
      model.hidden = !(
        words.every((word) => texts.get(model).includes(word)) &&
        (!status.value || model.dataset.status === status.value) &&
        (!rule || model.dataset.rules.split(" ").includes(rule))
      );
    }
    const shown = models.filter((model) => !model.hidden).length;
    document.getElementById("count").value = shown < models.length ? `${shown} of ${models.length}` : "";
  }

  function sortBy(heading) {
    const cell = (model) => model.rows[0].cells[heading.cellIndex];
    const numeric = models.some((model) => "key" in cell(model).dataset);
    // Numbers start with the largest, and text with A.
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
    const compare = numeric
      ? (a, b) => cell(a).dataset.key - cell(b).dataset.key
      : (a, b) => collator.compare(cell(a).textContent, cell(b).textContent);
    models.sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
    for (const model of models) table.append(model);
    for (const other of headings) other.ariaSort = null;
    heading.ariaSort = descending ? "descending" : "ascending";
  }

  function choose(bar) {
    rule = rule === bar.dataset.rule ? null : bar.dataset.rule;
    for (const other of bars) other.ariaPressed = other.dataset.rule === rule;
    filter();
  }

  search.addEventListener("input", filter);
  status.addEventListener("change", filter);
  for (const bar of bars) bar.addEventListener("click", () => choose(bar));
  for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));
  for (const button of table.querySelectorAll("td button")) {
    button.addEventListener("click", () => (button.ariaExpanded = button.ariaExpanded !== "true"));
  }
  sortBy(headings[1]);
}
