-- Reads the builder's manuscript. Each part is parsed alone, as Jupyter does, so a slip stays in its cell.

package.path = pandoc.path.directory(PANDOC_SCRIPT_FILE) .. "/?.lua"
local bibliography, markdown = require("bibliography"), require("markdown")

local function prose(part) return markdown.blocks(part.text, part) end

-- Plain text: no sign in it is markup, and no quote or dash is changed.
local function literal(text) return pandoc.Inlines(pandoc.Span(text, { class = "literal" })) end

local function parameters(rows)
  local meanings = pandoc.List(rows):find_if(function(row) return row[3] ~= "" end)
  local function cells(name, value, meaning)
    return { { pandoc.Plain(name) }, { pandoc.Plain(value) }, meanings and { pandoc.Plain(meaning) } or nil }
  end
  local head = cells("Parameter", "Value", "Meaning")
  local body = pandoc.List(rows):map(function(row) return cells(pandoc.Code(row[1]), literal(row[2]), literal(row[3])) end)
  local function each(value) return pandoc.List(head):map(function() return value end) end
  return pandoc.utils.from_simple_table(pandoc.SimpleTable({}, each("AlignLeft"), each(0), head, body))
end

local readers = {
  prose = prose,
  abstract = prose,
  html = function(part) return markdown.html(part.text, part) end,
  refused = function(part) error(part.text, 0) end,
  code = function(part) return { pandoc.CodeBlock(part.text, { class = "python" }) } end,
  printed = function(part) return part.text ~= "" and { pandoc.CodeBlock(part.text, { class = "printed" }) } or {} end,
  image = function(part) return { pandoc.Para(markdown.picture(part.address, part.width, {}, part)) } end,
  closing = function(part)
    local blocks = #part.rows > 0 and { pandoc.Header(1, "Parameters and versions"), parameters(part.rows) } or {}
    if part.text ~= "" then table.insert(blocks, pandoc.Para(part.text)) end
    return #blocks > 0 and { pandoc.Div(blocks, { class = "closing" }) } or {}
  end,
  figure = function(part)
    local file, caption = "figures/" .. part.label .. ".svg", markdown.inlines(part.caption, part)
    local drawing = io.open(file) or error("the drawing of " .. part.label .. " is missing: run this notebook again", 0)
    drawing:close()
    local image = pandoc.Image(pandoc.utils.stringify(caption), file, "", { class = "plot" })
    return { pandoc.Figure(pandoc.Plain(image), { pandoc.Plain(caption) }, { id = part.label }) }
  end,
  table = function(part)
    local grid = markdown.blocks(part.text:match("\n\n(.*)"), part)[1]
    if not grid or grid.t ~= "Table" then error(part.label .. " has no columns", 0) end
    grid.identifier, grid.caption = part.label, pandoc.Caption({ pandoc.Plain(markdown.inlines(part.caption, part)) })
    for _, body in ipairs(grid.bodies) do body.row_head_columns = math.floor(part.levels or 1) end
    return { grid }
  end,
}

local problems = pandoc.List()

local function parts(list)
  return pandoc.Div(pandoc.List(list):map(function(part)
    local read, blocks = pcall(readers[part.kind], part)
    if not read then problems:insert(part.place .. ": " .. tostring(blocks):gsub("\nstack traceback:.*", "")) end
    if read and part.folded then blocks = { pandoc.Div(blocks, { class = "folded" }) } end
    local classes = { "part", part.exercise and "exercise" or nil }
    local origin = { notebook = part.notebook or "", place = part.place }
    return pandoc.Div(read and blocks or {}, pandoc.Attr("", classes, origin))
  end))
end

-- How this build differs from the paper as its files describe it.
local function notice(manuscript)
  local words = pandoc.Inlines({})
  local function announce(opening, items, ending)
    words:extend({ pandoc.Strong(opening) })
    for index, item in ipairs(items) do
      words:extend({ pandoc.Space(), pandoc.Code(item), pandoc.Str(index < #items and "," or ".") })
    end
    words:extend(pandoc.Inlines(ending))
  end
  if #manuscript.changed > 0 then
    announce("Built with other parameters than the defaults:", manuscript.changed, " Every result here was computed with them. ")
  end
  if not manuscript.whole then announce("Built from a choice of notebooks:", manuscript.notebooks, "") end
  return #words > 0 and words or nil
end

function Reader(input)
  local manuscript = pandoc.json.decode(tostring(input))
  local body, appendix, abstract = parts(manuscript.body), parts(manuscript.appendix), parts(manuscript.abstract)
  if #problems > 0 then
    io.stderr:write(table.concat(problems, "\n"), "\n")
    os.exit(1)
  end
  local function given(text) return text:match("%S") and literal(text) or nil end
  return pandoc.Pandoc({ abstract, body, appendix }, {
    title = given(manuscript.title),
    subtitle = given(manuscript.subtitle),
    author = #manuscript.authors > 0 and pandoc.List(manuscript.authors):map(literal) or nil,
    name = manuscript.notebooks[1],
    notice = notice(manuscript),
    references = bibliography(manuscript.bibliography),
    whole = manuscript.whole,
    lang = "en-GB",
    ["link-citations"] = true,
  })
end
