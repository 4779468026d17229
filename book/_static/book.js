// A table or a formula that is wider than the page says so. A table keeps its row names in view.
addEventListener("DOMContentLoaded", () => {
  const wide = ".sts-table > div, .pst-scrollable-table-container, div.math";
  for (const box of document.querySelectorAll(wide)) {
    const more = box.matches(".math") ? "Scroll for the rest →" : "Scroll for more columns →";
    const hint = document.createElement("div");
    hint.className = "sts-scroll-hint";
    box.before(hint);
    const update = () => {
      const beyond = box.scrollWidth - box.clientWidth;
      const names = box.querySelector("tbody tr > :first-child");
      hint.hidden = beyond < 2;
      hint.textContent = beyond - box.scrollLeft < 2 ? "← Scroll back" : more;
      box.classList.toggle("sts-scrolls", !hint.hidden);
      box.classList.toggle("sts-pinned", names?.offsetWidth < 0.6 * box.clientWidth);
    };
    box.addEventListener("scroll", update, { passive: true });
    const sizes = new ResizeObserver(update);
    [box, ...box.children].forEach((element) => sizes.observe(element));
    new MutationObserver(update).observe(box, { childList: true }); // MathJax comes later.
  }
  // On a phone, the page's contents open over it. Choosing a section must uncover that section.
  addEventListener("click", (event) => {
    if (event.target.closest("dialog a[href^='#']")) event.target.closest("dialog").close();
  });
});
