// Sphinx's own weights, but a chapter comes before the glossary, and both before the reference.
// A search for a name, such as Model.predict, finds that name's own entry first.
var Scorer = {
  score: ([page, title, , , score]) => {
    const words = new URLSearchParams(location.search).get("q")?.trim() ?? "";
    const isNamed = /[._A-Z]/.test(words) && title.startsWith("sts_nb.") && title.endsWith(`.${words}`);
    return score + (isNamed ? 200 : page.startsWith("notebooks/") ? 12 : page === "book/glossary" ? 6 : 0);
  },
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
