-- Sets the numbered document for one format: calls into paper.typ, or markup for page.html.

local function typst(inlines)
  local text = pandoc.write(pandoc.Pandoc(pandoc.Plain(inlines)), "typst-smart", { wrap_text = "none" })
  return "[" .. text:gsub("%s+$", "") .. "]"
end

local function typst_call(name, arguments, label)
  local tail = (label or "") ~= "" and " <" .. label .. ">" or ""
  return "#" .. name .. "(" .. table.concat(arguments, ", ") .. ")" .. tail
end

local function tuple(items)
  return "(" .. table.concat(items, ", ") .. (#items > 0 and ",)" or ")")
end

local function flat(blocks) return pandoc.utils.blocks_to_inlines(blocks) end

local function quoted(text) return '"' .. (text or "") .. '"' end

local function unwrapped(inline) return inline.content end

local function bold_words(strong)
  return strong.content:walk({ Str = function(word) return pandoc.Strong(word) end })
end

-- A cell's content, and its longest word.
local function typst_cell(cell)
  local content, words, word = flat(cell.contents), pandoc.List(), pandoc.Inlines({})
  local loose = content:walk({ Link = unwrapped, Emph = unwrapped, Quoted = unwrapped, Strong = bold_words })
  for _, inline in ipairs(loose .. { pandoc.Space() }) do
    if inline.t == "Space" or inline.t == "LineBreak" then
      words:insert(word)
      word = pandoc.Inlines({})
    else
      word:insert(inline)
    end
  end
  words:sort(function(a, b) return #pandoc.utils.stringify(a) > #pandoc.utils.stringify(b) end)
  return "(body: " .. typst(content) .. ", word: " .. typst(words[1]) .. ")"
end

-- A figure early in a section goes to the foot of a page, so that it is never above the section's heading.
local PAGE = 2500 -- letters, roughly
local written = 0
local before_typst = {
  traverse = "topdown",
  Header = function(heading) written = heading.level == 1 and 0 or written end,
  Str = function(word) written = written + #word.text end,
  Figure = function(figure)
    figure.attributes.at = written < PAGE and "bottom" or "auto"
    written = PAGE
    return figure, false
  end,
}

local for_typst = {
  -- Typst leaves no gap between the columns of `cases`.
  Math = function(maths)
    maths.text = maths.text:gsub("\\begin{cases}.-\\end{cases}", function(cases) return cases:gsub("&", "&\\quad ") end)
    return maths
  end,
  Header = function(heading)
    local arguments = { heading.level, quoted(heading.attributes.number), typst(heading.content) }
    local flush = heading.level == 1 and "#place.flush()\n" or ""
    return pandoc.RawBlock("typst", flush .. typst_call("section", arguments, heading.identifier))
  end,
  Span = function(span)
    if not span.classes:includes("equation") then return nil end
    local arguments = { quoted(span.attributes.number), quoted(span.identifier), typst(span.content) }
    return pandoc.RawInline("typst", typst_call("equation", arguments))
  end,
  Figure = function(figure)
    local file = figure.content[1].content[1].src
    local arguments = { quoted(file), quoted(figure.identifier), typst(flat(figure.caption.long)), figure.attributes.at }
    return pandoc.RawBlock("typst", typst_call("plot", arguments))
  end,
  Table = function(grid)
    local rows = grid.head.rows .. (grid.bodies[1] and grid.bodies[1].body or {})
    local arguments = {
      tuple(rows:map(function(row) return tuple(row.cells:map(typst_cell)) end)),
      tuple(pandoc.List(grid.colspecs):map(function(spec) return spec[1] == "AlignRight" and "right" or "left" end)),
      quoted(grid.identifier),
      typst(flat(grid.caption.long)),
    }
    return pandoc.RawBlock("typst", typst_call("fitted-table", arguments))
  end,
  CodeBlock = function(code)
    local language = code.classes[1] == "python" and '"python"' or "none"
    local text = '"' .. code.text:gsub('[\\"]', "\\%0"):gsub("\n", "\\n") .. '"'
    return pandoc.RawBlock("typst", typst_call("raw", { text, "block: true", "lang: " .. language }))
  end,
  Div = function(div)
    if div.classes:includes("folded") then return {} end
    if div.classes:includes("csl-entry") then
      return pandoc.RawBlock("typst", typst_call("reference", { typst(flat(div.content)) }, div.identifier))
    end
    return div.content
  end,
}

local function numbered_caption(float, name)
  if float.attributes.number then
    local opening = pandoc.Inlines({ pandoc.Strong(name .. " " .. float.attributes.number .. "."), pandoc.Space() })
    float.caption = pandoc.Caption({ pandoc.Plain(opening .. flat(float.caption.long)) })
  end
  return float
end

local for_html = {
  Header = function(heading)
    if heading.attributes.number then
      heading.content = { pandoc.Span(heading.attributes.number, { class = "number" }), pandoc.Space() } .. heading.content
      heading.attributes.number = nil
    end
    return heading
  end,
  Figure = function(figure) return numbered_caption(figure, "Figure") end,
  Table = function(grid) return pandoc.Div(numbered_caption(grid, "Table"), { class = "scrolls" }) end,
  Div = function(div)
    if div.classes:includes("folded") then return pandoc.Div(div.content, { class = "folded" }) end
    if div.classes:includes("exercise") then return pandoc.Div(div.content, { class = "exercise" }) end
    if div.classes:includes("part") then return div.content end
  end,
}

-- Neighbouring cells share one fold, or one box of exercises.
local function joined(blocks)
  local result = pandoc.Blocks({})
  for _, block in ipairs(blocks) do
    local last, class = result[#result], block.t == "Div" and block.classes[1]
    if (class == "folded" or class == "exercise") and last and last.t == "Div" and last.classes[1] == class then
      last.content:extend(block.content)
    else
      result:insert(block)
    end
  end
  return result
end

local function folded(div)
  if not div.classes:includes("folded") then return nil end
  local opening = pandoc.RawBlock("html", "<details><summary>Code</summary>")
  return pandoc.Blocks(opening) .. div.content .. { pandoc.RawBlock("html", "</details>") }
end

-- No line ends inside an interval such as [174, 187].
local whole_intervals = {
  Inlines = function(inlines)
    for index = 2, #inlines do
      local before = inlines[index - 1]
      local gap = inlines[index].t == "Space" or inlines[index].t == "SoftBreak"
      if gap and before.t == "Str" and before.text:match("%[[^%[%]A-Za-z]+,$") then
        inlines[index] = pandoc.Str("\u{a0}")
      end
    end
    return inlines
  end,
}

if FORMAT == "typst" then return { whole_intervals, before_typst, for_typst } end
return { whole_intervals, for_html, { Blocks = joined }, { Div = folded } }
