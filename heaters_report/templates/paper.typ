// A pandoc template. layout.lua calls the functions defined here.

#let accent = rgb("#1b4a7a")
#let text-width = 16cm

#set document(title: [$title$], author: "The heaters_lib developers", date: none)
#set page(
  paper: "a4",
  margin: (x: (21cm - text-width) / 2, top: 2.7cm, bottom: 2.5cm),
  header: context if counter(page).get().first() > 1 {
    set text(size: 8.5pt, fill: luma(90))
    smallcaps[$title$] + h(1fr) + counter(page).display()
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

#show math.equation: set text(size: 0.97em)
#show math.equation.where(block: true): it => layout(room => {
  let wanted = measure(math.equation(math.display(it.body))).width + if it.numbering == none { 0em } else { 5em }
  set text(size: 1em * calc.min(1, room.width / wanted.to-absolute()))
  it
})
#let equation(number, name, body) = {
  set math.equation(numbering: (..) => "(" + number + ")")
  [#block(width: 100%, body) #label(name)]
}

#show raw.where(block: true): it => block(
  width: 100%,
  inset: (x: 7pt, y: 6pt),
  fill: if it.lang != none { luma(247) },
  stroke: (left: 0.8pt + luma(190)),
  breakable: it.lines.len() > 10,
  {
    set par(justify: false, leading: 0.5em)
    let longest = calc.max(1, ..it.lines.map(line => line.text.clusters().len()))
    // A letter is 0.602 of the size wide; a line too long for the smallest size wraps.
    set text(size: calc.max(6.5pt, calc.min(7.5pt, (text-width - 15pt) / 0.602 / longest)))
    it
  },
)

#set figure(gap: 0.8em)
#show figure: set place(clearance: 1.6em)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: it => block(sticky: it.position == top, {
  set text(size: 9.2pt)
  set align(left)
  strong[#it.supplement #context it.counter.display(it.numbering).] + h(0.5em) + it.body
})

#let plot(file, name, caption, placement) = {
  let drawing = context {
    let size = measure(image(file))
    image(file, width: size.width * calc.min(1, text-width / size.width, 19.5cm / size.height))
  }
  [#figure(drawing, kind: image, caption: caption, placement: placement) #label(name)]
}

// Each column gets its longest word, and a share of the rest that grows with the text that it holds.
#let column-widths(rows, size, room) = {
  let columns = range(rows.first().len()).map(index => rows.map(row => row.at(index)))
  let widths(cells, part) = cells.enumerate().map(((row, cell)) => {
    measure(text(size: size, weight: if row == 0 { "bold" } else { "regular" }, cell.at(part))).width + 0.5pt
  })
  let lines = columns.map(cells => widths(cells, "body"))
  let least = columns.map(cells => calc.max(..widths(cells, "word")))
  let most = lines.map(column => calc.max(..column))
  if most.sum() <= room { return most }
  // A short cell, such as a number with its interval, stays on one line if that leaves the rest enough room.
  let unbroken = lines.zip(least).map(((column, word)) => {
    let longest = calc.max(0pt, ..column.slice(1))
    if longest < 8.5 * size { calc.max(word, longest) } else { word }
  })
  let chosen = if unbroken.sum() <= room { unbroken } else { least }
  for _ in columns {
    let spare = room - chosen.sum()
    let need = lines.zip(chosen, most).map(((column, now, cap)) => {
      if now < cap { calc.pow(calc.max(column.sum() - now * column.len() / 2, 1pt) / 1pt, 0.7) } else { 0 }
    })
    if spare <= 0pt or need.sum() == 0 { break }
    chosen = chosen.zip(need, most).map(((now, part, cap)) => calc.min(cap, now + spare * part / need.sum()))
  }
  chosen
}

// The table in the largest of `sizes` at which it fits `width`.
#let ruled(rows, aligns, width, sizes) = {
  let gap = if aligns.len() > 6 { 8pt } else { 11pt }
  let room = width - gap * (aligns.len() - 1)
  let size = (..sizes.filter(size => column-widths(rows, size, room).sum() <= room + 0.1pt), 5pt).first()
  set text(size: size)
  set par(justify: false, leading: 0.45em)
  set table.cell(breakable: false)
  table(
    columns: column-widths(rows, size, room),
    column-gutter: gap,
    inset: (x: 0pt, y: 3.8pt),
    stroke: none,
    align: (x, y) => aligns.at(x) + if y == 0 { bottom } else { top },
    table.header(
      table.hline(stroke: 0.8pt),
      ..rows.first().map(cell => strong(cell.body)),
      table.hline(stroke: 0.4pt),
    ),
    ..rows.slice(1).flatten().map(cell => cell.body),
    table.hline(stroke: 0.8pt),
  )
}

// A table stays where it is written. A long one runs over pages, and turns them sideways if it is also wide.
#let fitted-table(rows, aligns, name, caption) = context {
  let upright = ruled(rows, aligns, text-width, (9pt, 8.5pt, 8pt, 7pt, 6pt))
  let height = measure(upright).height
  let captioned(grid) = {
    show figure: set block(breakable: height > 15cm, spacing: 1.6em)
    [#figure(grid, kind: table, caption: caption) #label(name)]
  }
  if name == "" {
    block(width: 100%, spacing: 1.6em, align(center, upright))
  } else if height > 30cm and aligns.len() > 4 {
    page(flipped: true, captioned(ruled(rows, aligns, text-width + 8.7cm, (8.5pt, 7pt))))
  } else if height > 22cm {
    captioned(ruled(rows, aligns, text-width, (8pt, 7pt, 6pt)))
  } else {
    captioned(upright)
  }
}

#let reference(body) = block(spacing: 0.7em, text(size: 9.5pt, par(hanging-indent: 1.4em, justify: false, body)))

#align(center, {
  set par(justify: false)
  v(0.8cm)
  block(text(size: 21pt, weight: "bold")[$title$])
  block(above: 1.3em, text(size: 12.5pt)[$subtitle$])
  block(above: 1.8em, below: 2.2em, smallcaps[$author$])
})

#pad(x: 1cm)[
  #set text(size: 9.8pt)
  $if(abstract)$
  *Abstract.* #h(0.3em) $abstract$
  $endif$

  $if(notice)$
  #block(width: 100%, inset: 8pt, fill: rgb("#fdf4dc"), par(justify: false)[$notice$])
  $endif$
]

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
  block(height: height / 2 + 2em, columns(2, gutter: 1cm, entries))
}
#pagebreak(weak: true)

$body$
