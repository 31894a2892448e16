-- Sets the numbered document as calls into paper.typ.

local function quoted(text) return '"' .. (text or ""):gsub('[\\"]', "\\%0"):gsub("\n", "\\n") .. '"' end

local function is_marked_up(inline) return inline.t ~= "Str" and inline.t ~= "Space" end

-- Until it is written, a formula keeps its TeX, by which a table judges its length.
local marks = { Span = function(span) return span.attributes.mark and pandoc.RawInline("typst", span.attributes.mark) end }

local function typst(inlines)
  -- Most cells of a table are plain, and the writer takes a millisecond to start.
  if not inlines:find_if(is_marked_up) then return "[#" .. quoted(pandoc.utils.stringify(inlines)) .. "]" end
  local text = pandoc.write(pandoc.Pandoc(pandoc.Plain(inlines)):walk(marks), "typst-smart", { wrap_text = "none" })
  return "[" .. text:gsub("%s+$", "") .. "]"
end

local function typst_call(name, arguments, label)
  local tail = (label or "") ~= "" and " #label(" .. quoted(label) .. ")" or ";"
  return "#" .. name .. "(" .. table.concat(arguments, ", ") .. ")" .. tail
end

local function tuple(items)
  return "(" .. table.concat(items, ", ") .. (#items > 0 and ",)" or ")")
end

local function flat(blocks) return pandoc.utils.blocks_to_inlines(blocks) end

local function unwrapped(inline) return inline.content end

local function bold_words(strong)
  return strong.content:walk({ Str = function(word) return pandoc.Strong(word) end })
end

-- A cell's content, and its longest word.
local function typst_cell(blocks)
  local content, words, word = flat(blocks), pandoc.List(), pandoc.Inlines({})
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

-- Rows of cells without spans: a label over several columns is repeated, and other spans leave blanks.
local function unspanned(rows, columns, is_head)
  local grid = rows:map(function() return pandoc.List() end)
  for y, row in ipairs(rows) do
    local x = 1
    for _, cell in ipairs(row.cells) do
      while grid[y][x] do x = x + 1 end
      for below = y, math.min(y + cell.row_span - 1, #rows) do
        for right = x, x + cell.col_span - 1 do
          grid[below][right] = below == y and (right == x or is_head) and cell.contents or {}
        end
      end
    end
    for column = 1, columns do grid[y][column] = grid[y][column] or {} end
  end
  return grid
end

local function typst_table(grid)
  local rows = pandoc.List()
  for _, body in ipairs(grid.bodies) do rows:extend(body.head .. body.body) end
  local head = unspanned(grid.head.rows, #grid.colspecs, true)
  local body = unspanned(rows .. grid.foot.rows, #grid.colspecs, false)
  if #head + #body == 0 then return {} end
  local aligns = pandoc.List(grid.colspecs):map(function(spec, column)
    local worded = body:find_if(function(row) return pandoc.utils.stringify(row[column]):gsub("NaN", ""):match("%a%a") end)
    return ({ AlignLeft = "left", AlignRight = "right", AlignCenter = "center" })[spec[1]] or worded and "left" or "right"
  end)
  local cells = tuple((head .. body):map(function(row) return tuple(row:map(typst_cell)) end))
  local labels = math.max(1, grid.bodies[1] and grid.bodies[1].row_head_columns or 1)
  local sheet = ("(rows: %s, aligns: %s, heads: %d, labels: %d)"):format(cells, tuple(aligns), #head, labels)
  local caption = #grid.caption.long > 0 and typst(flat(grid.caption.long)) or "none"
  return pandoc.RawBlock("typst", typst_call("fitted-table", { sheet, quoted(grid.identifier), caption }))
end

local before_typst = {
  traverse = "topdown",
  Meta = function(meta)
    local names = pandoc.List(meta.author or {}):map(function(author) return quoted(pandoc.utils.stringify(author.name)) end)
    meta.names = pandoc.Inlines(pandoc.RawInline("typst", tuple(names)))
    return meta
  end,
  Div = function(div) return div.classes:includes("folded") and {} or nil end,
  Para = function(lone)
    if #lone.content ~= 1 or lone.content[1].t ~= "Image" then return nil end
    return pandoc.Para({ pandoc.RawInline("typst", "#align(center)["), lone.content[1], pandoc.RawInline("typst", "]") })
  end,
}

local for_typst = {
  Header = function(heading)
    local arguments = { heading.level, quoted(heading.attributes.number), typst(heading.content) }
    return pandoc.RawBlock("typst", typst_call("section", arguments, heading.identifier))
  end,
  Span = function(span)
    if span.classes:includes("equation") then
      return pandoc.RawInline("typst", typst_call("displayed", { typst(span.content) }, span.identifier))
    elseif span.classes:includes("anchor") then
      return pandoc.RawInline("typst", typst_call("metadata", { "none" }, span.identifier))
    end
    if not span.classes:includes("literal") then return nil end
    -- As strings, since markup would make a dash of "--".
    return span.content:walk({ Str = function(word) return pandoc.RawInline("typst", "#" .. quoted(word.text) .. ";") end })
  end,
  Image = function(image)
    if image.classes:includes("plot") then return nil end
    local width = (image.attributes.width or "auto"):gsub("%d$", "%0 * 0.75pt"):gsub("%%", "%% * text-width")
    local file = image.attributes.printed or image.src
    assert(io.open(file, "wb")):write((select(2, pandoc.mediabag.lookup(file)))):close()
    return pandoc.RawInline("typst", typst_call("picture", { quoted(file), width }))
  end,
  Figure = function(figure)
    local file = figure.content[1].content[1].src
    local caption, setting = flat(figure.caption.long), figure.attributes.setting
    if setting then
      local words = " (" .. setting .. ". The HTML version has a slider.)"
      caption:insert(pandoc.RawInline("typst", "#" .. quoted(words) .. ";"))
    end
    local arguments = { quoted(file), quoted(figure.identifier), typst(caption), "scale: 1" }
    return pandoc.RawBlock("typst", typst_call("plot", arguments))
  end,
  Table = typst_table,
  CodeBlock = function(code)
    local language = code.classes[1] == "python" and '"python"' or "none"
    return pandoc.RawBlock("typst", typst_call("raw", { quoted(code.text), "block: true", "lang: " .. language }))
  end,
  Div = function(div)
    local function raw(text) return pandoc.Blocks(pandoc.RawBlock("typst", text)) end
    if div.classes:includes("closing") then return raw("#closing[") .. div.content .. raw("]") end
    if div.attributes.place and #div.content > 0 then return raw("// from " .. div.attributes.place) .. div.content end
    if div.classes:includes("csl-entry") then
      return pandoc.RawBlock("typst", typst_call("reference", { typst(flat(div.content)) }, div.identifier))
    end
    return div.content
  end,
}

local function is_equation(inline)
  return inline and inline.t == "Span" and inline.classes:includes("equation")
end

-- Names each outermost block's kind, for pagination.py.
local function units(blocks, before)
  local marked = pandoc.Blocks({})
  for _, block in ipairs(blocks) do
    if block.t == "Div" and (block.classes:includes("part") or block.identifier == "refs") then
      block.content, before = units(block.content, before)
    else
      local announced = before and before.t == "Para" and pandoc.utils.stringify(before):match(":%s*$")
      local floats = block.t == "Figure" or block.t == "Table" and block.identifier ~= ""
      local opens = block.t == "Para" and not announced and pandoc.utils.stringify(block):match("^%u")
        and not is_equation(block.content:find_if(function(inline) return inline.t ~= "SoftBreak" end)) and not (before and before.t == "Para" and is_equation(before.content[#before.content]))
      local closes = block.t == "Div" and block.classes:includes("closing")
      local kind = block.t == "Header" and "heading" or closes and "closing"
        or floats and (announced and "pinned" or block.t:lower()) or opens and "text" or "sequel"
      marked:insert(pandoc.RawBlock("typst", "// unit " .. kind))
      before = block
    end
    marked:insert(block)
  end
  return marked, before
end

local function with_units(document)
  document.blocks = units(document.blocks)
  return document
end

return { before_typst, { Pandoc = with_units }, for_typst, marks }
