// Gives screen readers and the keyboard what the markup of Unfold and its widgets leaves out.

addEventListener("load", () => {
  (document.querySelector("#main") ?? document.querySelector("#page"))?.setAttribute("role", "main");
  for (const region of document.querySelectorAll(".simplebar-content-wrapper")) {
    region.setAttribute("aria-label", region.closest("#main") ? "List" : "Sidebar");
    if (region.closest("#main")) region.setAttribute("role", "group");
  }
  for (const search of document.querySelectorAll(".select2-search__field")) search.setAttribute("aria-label", "Search");
  for (const select of document.querySelectorAll("select.select2-hidden-accessible")) {
    const box = select.nextElementSibling?.querySelector("[role=combobox]");
    box?.setAttribute("aria-label", select.labels[0]?.textContent.trim() ?? select.name);
  }
});
