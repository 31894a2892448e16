// A pandoc template. pdf.lua calls the functions defined here.

#let accent = rgb("#1b4a7a")
#let text-width = 16cm

// MathJax has drawn the maths, in thousandths of an em. A piece has a `width` and an `svg`, with a wide margin.
#let drawing(piece, ascent, depth, unit) = box(width: piece.width * unit, height: (ascent + depth) * unit, place(
  top + left,
  dx: -20000 * unit,
  dy: -20000 * unit,
  image(bytes(piece.svg), format: "svg", width: (piece.width + 40000) * unit, height: (ascent + depth + 40000) * unit),
))
#let maths-unit = 0.97em / 1000
// It may reach into the gap between two lines. Its hidden `letters` stand for it in the PDF's bookmarks.
#let formula(ascent, depth, pieces, letters) = {
  let (above, below) = (calc.max(660, ascent - 430), calc.max(0, depth - 430))
  let slot(piece, gap) = box(width: (piece.width - gap) * maths-unit, height: (above + below) * maths-unit, baseline: below * maths-unit, {
    place(top + left, dy: (above - ascent) * maths-unit, drawing(piece, ascent, depth, maths-unit))
    if piece == pieces.first() { place(hide(letters)) }
  })
  for piece in pieces.slice(0, -1) { slot(piece, 222) + h(222 * maths-unit, weak: true) }
  slot(pieces.last(), 0)
}
// It is centred if its numbers leave room for that, and shrinks if it is too wide.
#let equation(ascent, depth, pieces, numbers) = layout(room => {
  let width = pieces.map(piece => piece.width).sum()
  let margin = if numbers == none { 0 } else { numbers.width + 1000 }
  let unit = calc.min(maths-unit.to-absolute(), room.width / calc.max(1, width + margin))
  let drawn(piece) = drawing(piece, ascent, depth, unit)
  let lines = stack(dir: ltr, ..pieces.map(drawn))
  if room.width.pt() == float.inf { return lines } // a table is measuring it
  block(width: 100%, height: (ascent + depth) * unit, {
    place(top + left, dx: calc.min((room.width - width * unit) / 2, room.width - (width + margin) * unit), lines)
    if numbers != none { place(top + right, drawn(numbers)) }
  })
})
#let displayed(body) = block(breakable: false, body)

#set document(title: $if(title)$[$title$]$else$none$endif$, author: $names$, date: none)
#set page(
  paper: "a4",
  margin: (x: (21cm - text-width) / 2, top: 2.7cm, bottom: 2.5cm),
  header: context if counter(page).get().first() > 1 {
    set text(size: 8.5pt, fill: luma(90))
    box(width: 1fr, smallcaps[$title$]) + h(2em) + counter(page).display()
  },
)
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", region: "gb")
#set smartquote(enabled: false) // pandoc has set them, and Typst would make a prime of "heater 1's"
#set par(justify: true, leading: 0.6em, spacing: 0.95em)
#set list(indent: 0.8em)
#set enum(indent: 0.8em)
#show link: set text(fill: accent)
#show quote.where(block: true): set pad(x: 2em)
#let horizontalrule = line(start: (25%, 0%), end: (75%, 0%), stroke: 0.5pt)

// What pagination.py measures the paper by.
#let report(..facts) = [#metadata(facts.named())<report>]
#let report-place() = context report(page: here().page(), y: here().position().y.pt())

#let breakable(word) = word.text.clusters().join(box())
#show regex("\\S{70,}"): breakable

#show heading: set par(justify: false)
#show heading: set text(hyphenate: false)
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): set text(size: 14pt)
#show heading.where(level: 2): set text(size: 11.5pt)
#show heading.where(level: 3): set text(size: 10.5pt, weight: "regular", style: "italic")
#let section(level, number, body) = heading(
  level: level,
  numbering: if number != "" { (..) => number + h(0.4em) },
  body,
)

#let is-long(code) = code.lines.len() > 10 or code.text.len() > 1200
#show raw.where(block: true): it => block(
  width: 100%,
  inset: (x: 7pt, y: 6pt),
  fill: if it.lang != none { luma(247) },
  stroke: (left: 0.8pt + luma(190)),
  breakable: is-long(it),
  {
    report(rigid: not is-long(it))
    set par(justify: false, leading: 0.5em)
    let longest = calc.max(1, ..it.lines.map(line => line.text.clusters().len()))
    // A letter is 0.602 of the size wide; a line too long for the smallest size wraps.
    set text(size: calc.max(6.5pt, calc.min(7.5pt, (text-width - 15pt) / 0.602 / longest)))
    show raw.line: line => if line.text.clusters().len() <= 110 { line } else {
      show regex("\\S"): letter => letter + box()
      line
    }
    it
  },
)

#set figure(gap: 0.8em)
#show figure: set block(spacing: 1.6em)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: it => block(width: 100%, sticky: it.position == top, {
  set text(size: 9.2pt)
  set align(left)
  strong[#it.supplement #context it.counter.display(it.numbering).] + h(0.5em) + it.body
})

#let picture(file, width, scale: 1) = context {
  let size = measure(image(file, width: width))
  let factor = scale * calc.min(1, text-width / size.width, 19.5cm / size.height)
  box(report(rigid: true, picture: factor * size.height.pt()) + image(file, width: factor * size.width))
}
#let plot(file, name, caption, scale: 1) = {
  [#figure(picture(file, auto, scale: scale), kind: image, caption: caption) #label(name)]
}

// A sheet is a table's `rows` and `aligns`, with the numbers of its header rows and of its columns of labels.
#let gap(sheet) = if sheet.aligns.len() > 6 { 8pt } else { 11pt }
#let measured(sheet, size, part) = range(sheet.aligns.len()).map(x => sheet.rows.enumerate().map(((y, row)) => {
  let weight = if y < sheet.heads { "bold" } else { "regular" }
  measure(text(size: size, weight: weight, row.at(x).at(part))).width + 0.5pt
}))
#let narrowest(sheet, size) = measured(sheet, size, "word").map(column => calc.min(calc.max(..column), 26 * size))

// Each column gets its longest word, and a share of the rest that grows with the text that it holds.
#let column-widths(sheet, size, room) = {
  let lines = measured(sheet, size, "body")
  let most = lines.map(column => calc.max(..column))
  if most.sum() <= room { return most }
  let least = narrowest(sheet, size)
  // A short cell, such as a number with its interval, stays on one line if that leaves the rest enough room.
  let unbroken = lines.zip(least).map(((column, word)) => {
    let longest = calc.max(0pt, ..column.slice(sheet.heads))
    if longest < 8.5 * size { calc.max(word, longest) } else { word }
  })
  let chosen = if unbroken.sum() <= room { unbroken } else { least }
  for _ in lines {
    let spare = room - chosen.sum()
    let need = lines.zip(chosen, most).map(((column, now, cap)) => {
      if now < cap { calc.pow(calc.max(column.sum() - now * column.len() / 2, 1pt) / 1pt, 0.7) } else { 0 }
    })
    if spare <= 0pt or need.sum() == 0 { break }
    chosen = chosen.zip(need, most).map(((now, part, cap)) => calc.min(cap, now + spare * part / need.sum()))
  }
  chosen
}

#let room(sheet, width) = width - gap(sheet) * (sheet.aligns.len() - 1)
#let ruled(sheet, width, size) = {
  set text(size: size)
  set par(justify: false, leading: 0.45em)
  show regex("\\S{30,}"): breakable
  // Only a cell of very many words may run over a page's end.
  set table.cell(breakable: measured(sheet, size, "body").flatten().any(line => line > 20 * width))
  table(
    columns: column-widths(sheet, size, room(sheet, width)),
    column-gutter: gap(sheet),
    inset: (x: 0pt, y: 3.8pt),
    stroke: none,
    align: (x, y) => sheet.aligns.at(x) + if y < sheet.heads { bottom } else { top },
    table.hline(stroke: 0.8pt),
    ..if sheet.heads > 0 {
      let cells = sheet.rows.slice(0, sheet.heads).flatten().map(cell => strong(cell.body))
      (table.header(table.hline(stroke: 0.8pt), ..cells, table.hline(stroke: 0.4pt)),)
    },
    ..sheet.rows.slice(sheet.heads).flatten().map(cell => cell.body),
    table.hline(stroke: 0.8pt),
  )
}

// The table in the largest of `sizes` at which it fits `width`, or else cut into panels that repeat its labels.
#let fitted(sheet, width, sizes) = {
  let size = sizes.find(size => narrowest(sheet, size).sum() <= room(sheet, width) + 0.1pt)
  if size != none { return ruled(sheet, width, size) }
  let needs = narrowest(sheet, 8pt).map(need => need + 11pt)
  let labels = range(sheet.labels).filter(x => needs.slice(0, x + 1).sum() < width / 2)
  let panels = (labels,)
  for x in range(labels.len(), needs.len()) {
    if (..panels.last(), x).map(x => needs.at(x)).sum() > width { panels.push(labels) }
    panels.last().push(x)
  }
  for columns in panels {
    let pick(row) = columns.map(x => row.at(x))
    block(spacing: 1.2em, ruled((..sheet, rows: sheet.rows.map(pick), aligns: pick(sheet.aligns)), width, 8pt))
  }
}

// A long table runs over pages, and turns them sideways if it is also wide.
#let fitted-table(sheet, name, caption) = {
  let sizes = (9pt, 8.5pt, 8pt, 7pt, 6pt)
  if name == "" {
    return block(width: 100%, spacing: 1.6em, layout(room => align(center, {
      if caption != none { block(sticky: true, text(size: 9.2pt, caption)) }
      fitted(sheet, room.width, sizes)
    })))
  }
  context {
    let upright = fitted(sheet, text-width, sizes)
    let height = measure(upright).height
    let captioned(grid) = {
      show figure: set block(breakable: height > 15cm)
      [#figure(report(rigid: height <= 15cm) + grid, kind: table, caption: caption) #label(name)]
    }
    let crowded = measured(sheet, 9pt, "body").map(column => calc.max(..column)).sum() > room(sheet, text-width)
    if height > 30cm and sheet.aligns.len() > 4 and crowded {
      page(flipped: true, captioned(fitted(sheet, text-width + 8.7cm, (8.5pt, 7pt))))
    } else if height > 22cm {
      captioned(fitted(sheet, text-width, (8pt, 7pt, 6pt)))
    } else {
      captioned(upright)
    }
  }
}

#let author(name, affiliation) = context {
  set par(leading: 0.5em)
  let under = if affiliation != [] { block(above: 0.6em, text(size: 9.2pt, style: "italic", affiliation)) }
  let width = calc.min(text-width, calc.max(measure(smallcaps(name)).width, calc.min(7cm, measure(under).width)))
  let both = block(smallcaps(name)) + under
  box(width: width, baseline: measure(both, width: width).height - measure(smallcaps(name)).height, both)
}
#let closing(body) = context block(breakable: measure(body, width: text-width).height > 15cm, above: 2em, body)
#let reference(body) = block(spacing: 0.7em, text(size: 9.5pt, par(hanging-indent: 1.4em, justify: false, body)))

// front matter
// from the title, authors, abstract or changed parameters
$if(title)$
#v(0.8cm)
$endif$
#align(center, block(below: 2.2em, {
  set par(justify: false)
  $if(title)$block(text(size: 21pt, weight: "bold")[$title$])$endif$
  $if(subtitle)$block(above: 1.3em, text(size: 12.5pt)[$subtitle$])$endif$
  $if(author)$block(above: 1.8em, par(leading: 1em)[$for(author)$#author([$it.name$], [$it.affiliation$])$sep$#h(2em, weak: true)$endfor$])$endif$
}))

#pad(x: 1cm)[
  #set text(size: 9.8pt)
  $if(abstract)$
  *Abstract.* #h(0.3em) $abstract$
  $endif$

  $if(notice)$
  #block(width: 100%, inset: 8pt, fill: rgb("#fdf4dc"), par(justify: false)[$notice$])
  $endif$
]

$if(contents)$
#v(1em)
#heading(outlined: false)[Contents]
#context {
  set text(size: 9.3pt)
  set par(justify: false)
  show outline.entry.where(level: 1): set block(above: 0.9em)
  show outline.entry.where(level: 1): set text(weight: "bold")
  show outline.entry.where(level: 1): set outline.entry(fill: none)
  set outline.entry(fill: repeat(gap: 0.4em)[.])
  show link: set text(fill: black)
  let entries = outline(title: none, depth: if query(heading).len() > 50 { 1 } else { 2 })
  // Typst does not balance columns, so they are given half the height.
  let height = measure(entries, width: (text-width - 1cm) / 2).height
  block(height: if height < 30cm { height / 2 + 2em } else { auto }, columns(2, gutter: 1cm, entries))
}
#pagebreak(weak: true)
$endif$

$body$
