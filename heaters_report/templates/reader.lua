-- Reads the builder's manuscript. Each part is parsed alone, as Jupyter does, so a slip stays in its cell.

local MARKDOWN = "commonmark+tex_math_dollars+pipe_tables+strikeout+smart"

-- Of raw HTML, only labels and line breaks mean something in a PDF; the rest stays text.
local raw_html = {
  RawInline = function(raw)
    local label = raw.text:match('^<a id="([%w-]+)">$')
    if label then return pandoc.Span({}, { id = label, class = "label" }) end
    if raw.text:match("^<br ?/?>$") then return pandoc.LineBreak() end
    if raw.text == "</a>" or raw.text:match("^<!%-%-") then return {} end
    return pandoc.Str(raw.text)
  end,
  RawBlock = function(raw)
    return raw.text:match("^<!%-%-") and {} or pandoc.Para(raw.text)
  end,
}

local function blocks(text)
  -- Jupyter takes displayed maths out first, so a line of it that starts with + is not a list.
  if not text:match("^```") then
    text = text:gsub("%$%$.-%$%$", function(maths) return (maths:gsub("\n", " ")) end)
  end
  return pandoc.read(text .. "\n", MARKDOWN).blocks:walk(raw_html)
end

local function inlines(text)
  -- The tag, which is dropped, keeps a caption that starts with "1." from being a list.
  return pandoc.utils.blocks_to_inlines(blocks("</a>" .. text))
end

local function code(part)
  local shown = { pandoc.CodeBlock(part.text, { class = "python" }) }
  if part.printed ~= "" then shown[2] = pandoc.CodeBlock(part.printed, { class = "printed" }) end
  return { pandoc.Div(shown, { class = part.kind }) }
end

local readers = {
  listing = code,
  folded = code,
  prose = function(part) return blocks(part.text) end,
  abstract = function(part) return blocks(part.text) end,
  closing = function(part)
    local open, close = pandoc.RawBlock("typst", "#block(breakable: false, above: 2em)["), pandoc.RawBlock("typst", "]")
    return { open } .. blocks(part.text) .. { close }
  end,
  figure = function(part)
    local image = pandoc.Image(inlines(part.caption), "figures/" .. part.label .. ".svg", "", { class = "plot" })
    return { pandoc.Figure(pandoc.Plain(image), { pandoc.Plain(inlines(part.caption)) }, { id = part.label }) }
  end,
  table = function(part)
    local grid = blocks(part.text)[2]
    grid.identifier, grid.caption = part.label, pandoc.Caption({ pandoc.Plain(inlines(part.caption)) })
    return { grid }
  end,
}

local function parts(list, class)
  local divs = pandoc.List(list):map(function(part)
    local classes = { "part", part.exercise and "exercise" or nil }
    local origin = { notebook = part.notebook, place = part.place }
    return pandoc.Div(readers[part.kind](part), pandoc.Attr("", classes, origin))
  end)
  return pandoc.Div(divs, { class = class })
end

function Reader(input)
  local manuscript = pandoc.json.decode(tostring(input))
  return pandoc.Pandoc({
    parts(manuscript.abstract, "abstract"),
    parts(manuscript.body, "body"),
    parts(manuscript.appendix, "appendix"),
  }, {
    title = inlines(manuscript.title),
    subtitle = inlines(manuscript.subtitle),
    author = "The heaters_lib developers",
    notice = manuscript.notice ~= "" and inlines(manuscript.notice) or nil,
    whole = manuscript.whole,
    lang = "en-GB",
  })
end
