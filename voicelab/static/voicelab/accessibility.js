// Gives screen readers and the keyboard what the markup of Unfold and its widgets leaves out.

addEventListener("load", () => {
  (document.querySelector("#main") ?? document.querySelector("#page"))?.setAttribute("role", "main");
  for (const region of document.querySelectorAll(".simplebar-content-wrapper")) {
    region.setAttribute("aria-label", region.closest("#main") ? "List" : "Sidebar");
    if (region.closest("#main")) region.setAttribute("role", "group");
  }
  // Select2 draws its widgets when jQuery is ready, which may be later than this.
  window.django?.jQuery?.(() => {
    for (const widget of document.querySelectorAll(".select2-container")) {
      const name = widget.parentElement.querySelector("select")?.labels[0]?.textContent.trim() || "Choose";
      for (const part of widget.querySelectorAll("[role=combobox], [role=textbox], input")) part.setAttribute("aria-label", name);
    }
  });
});
