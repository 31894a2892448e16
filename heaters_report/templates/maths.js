// Sets TeX with MathJax, as Jupyter does, but with no browser. maths.py runs this after MathJax's own files.
// Lengths are in thousandths of an em.

const { adaptors, core, handlers, input, mathjax, output } = MathJax._;
const { TEXCLASS } = core.MmlTree.MmlNode;
const dom = adaptors.liteAdaptor.liteAdaptor();
handlers.html_ts.RegisterHTMLHandler(dom);

// These two would print a slip in red, and the third puts the author's links and styles into the page.
const LEFT_OUT = ["noerrors", "noundefined", "html"];
const MACROS = {
  require: ["", 1], // every package is loaded already
  // LaTeX's names for what MathJax has, and what later versions of it add.
  bm: "\\boldsymbol", mathbbm: "\\mathbb", mathds: "\\mathbb", footnotesize: "\\small",
  thickspace: "\\;", medspace: "\\:", allowbreak: "", nobreak: "",
  oiint: "\\mathop{∯}\\nolimits", iddots: "⋰", llbracket: "\\mathopen{[\\![}", rrbracket: "\\mathclose{]\\!]}",
};
const RULES = { "mjx-solid": "none", "mjx-dashed": "140", "mjx-dotted": "70 140" };
const LABEL_GAP = 800;

// dukpy gives each call from Python a megabyte of stack, which on Windows one fraction uses up. So MathJax's
// deepest recursions go on in a new call from Python when little is left. Such calls are slow.
const waiting = [];
const dive = calls => calls && 1 + dive(calls - 1);
const attempt = work => { try { return { value: work() }; } catch (error) { return { error }; } };
function afresh(owner, name) {
  const method = owner[name];
  let depth = 0;
  owner[name] = function (...given) {
    if (depth === 200) throw new Error("Nested too deeply");
    let outcome;
    waiting.push(() => { depth++; outcome = attempt(() => method.apply(this, given)); depth--; });
    attempt(() => dive(80)).error ? call_python("resume") : waiting.pop()();
    if (outcome.error) throw outcome.error;
    return outcome.value;
  };
}
afresh(input.tex.TexParser.default.prototype, "Parse");
afresh(output.common.Wrapper.CommonWrapper.prototype, "wrap");

// numbering.lua has put its number into each \label. It marks the nearest row that can bear one.
new input.tex.SymbolMap.CommandMap("numbers", { label: "Label" }, {
  Label(parser, name) {
    const { stack, currentTag } = parser.tags;
    const tag = parser.GetArgument(name);
    const row = [...stack, currentTag].findLast(each => each.taggable || !each.env);
    Object.assign(row, { tag, tagFormat: `(${tag})` });
  },
});
input.tex.Configuration.Configuration.create("numbers", { handler: { macro: ["numbers"] }, priority: 1 });

const tex = new input.tex_ts.TeX({
  packages: [...input.tex.AllPackages.AllPackages.filter(name => !LEFT_OUT.includes(name)), "numbers"],
  macros: MACROS,
  maxBuffer: 100000,
  formatError: (_, error) => { throw error; },
});
const svg = new output.svg_ts.SVG({ fontCache: "global", font: new output.svg.fonts.tex_ts.TeXFont() });
// MathJax's font has no accented letters. Each is drawn in another, and is as wide as its plain letter.
const guessSize = svg.measureTextNodeWithCache.bind(svg);
svg.measureTextNodeWithCache = (element, letter, variant, ...more) => {
  const plain = [...letter].length === 1 && svg.font.getChar(variant, letter.normalize("NFD").codePointAt(0));
  return plain ? { h: plain[0] + 0.25, d: 0.2, w: plain[2] } : guessSize(element, letter, variant, ...more);
};
const paper = mathjax.mathjax.document("", { InputJax: tex, OutputJax: svg });
const serializer = new core.MmlTree.SerializedMmlVisitor.SerializedMmlVisitor();
const node = (kind, children, attributes = {}) => tex.mmlFactory.create(kind, attributes, children);

// This version of MathJax ignores a \\ outside an environment, where earlier and later ones start a line.
function breakLines({ math, data }) {
  const isBreak = child => child.isKind("mspace") && child.attributes.get("linebreak") === "newline";
  for (const row of new Set(data.getList("mspace").filter(isBreak).map(space => space.parent))) {
    const lines = [[]];
    for (const child of row.childNodes) isBreak(child) ? lines.push([]) : lines.at(-1).push(child);
    const rows = lines.filter(line => line.length).map(line => node("mtr", [node("mtd", line)]));
    row.setChildren([node("mtable", rows, { displaystyle: math.display, rowspacing: "3pt" })]);
  }
}
tex.postFilters.add(breakLines, -7);

// What MathJax's style sheet would do, and nothing that only its scripts would read.
function restyle(element) {
  const dashes = RULES[dom.getAttribute(element, "class")];
  if (dashes) Object.assign(element.attributes, { fill: "none", "stroke-width": 70, "stroke-dasharray": dashes });
  for (const { name } of dom.allAttributes(element)) {
    if (/^(data-|id$|class$)/.test(name)) dom.removeAttribute(element, name);
  }
  dom.childNodes(element).filter(child => child.attributes).forEach(restyle);
  return element;
}

const offset = element => Number(/translate\(([-\d.]+)/.exec(dom.getAttribute(element, "transform"))?.[1] ?? 0);
const piece = (elements, start, end) => ({ start, end, svg: elements.map(it => dom.outerHTML(restyle(it))).join("") });

// A line of text may end after a relation or an operator, as in TeX.
function cutAtOperators(nodes, elements, width) {
  const mayFollow = index => [TEXCLASS.REL, TEXCLASS.BIN].includes(nodes[index - 1].texClass)
    && nodes[index].texClass !== TEXCLASS.REL && offset(elements[index]) > 0;
  const cuts = [...nodes.keys()].filter(index => index === 0 || mayFollow(index));
  return cuts.map((from, count) => {
    const to = cuts[count + 1];
    return piece(elements.slice(from, to), from && offset(elements[from]), to ? offset(elements[to]) : width);
  });
}

function setFormula(source, display) {
  const formula = new paper.options.MathItem(source, tex, display);
  formula.setMetrics(16, 16 * 0.442, 700, Infinity, 1); // an em, an ex and a line, in pixels
  formula.start.node = dom.body(paper.document);
  tex.reset();
  try {
    formula.compile(paper);
    formula.root.walkTree(each => { delete each.attributes?.getAllAttributes().href; });
    const nodes = [...formula.root.childNodes[0].childNodes];
    const mathml = serializer.visitTree(formula.root).replace(/\n */g, "");
    // Inside another node, a numbered table keeps its own width, and does not take the window's.
    formula.root.setChildren([node("mpadded", nodes)]);
    formula.root.setInheritedAttributes({}, display, 0, false);
    formula.typeset(paper);
    const drawing = dom.firstChild(formula.typesetRoot);
    const [, top, width, height] = dom.getAttribute(drawing, "viewBox").split(" ").map(Number);
    const elements = [...dom.childNodes(dom.tags(drawing, "g")[2])]; // after the drawing's own and the root's
    const marks = nodes.length === 1 && dom.childNodes(elements[0]).find(it => dom.getAttribute(it, "data-labels"));
    const sizes = { mathml, ascent: -top, depth: height + top };
    if (!marks) return { ...sizes, pieces: cutAtOperators(nodes, elements, width), numbers: null };
    dom.remove(marks);
    const edge = offset(marks);
    return { ...sizes, pieces: [piece(elements, 0, edge - LABEL_GAP)], numbers: piece([marks], edge, width) };
  } catch (error) {
    return { error: error.message };
  }
}

const glyphs = () => Object.fromEntries(svg.fontCache.cache);
