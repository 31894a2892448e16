-- Reads the builder's manuscript. Each part is parsed alone, as Jupyter does, so a slip stays in its cell.

os.setlocale("C", "ctype") -- in others, %s matches half of a letter such as "à". This holds for the filters too
package.path = pandoc.path.directory(PANDOC_SCRIPT_FILE) .. "/?.lua"
local bibliography, markdown = require("bibliography"), require("markdown")

local readers

-- A link in a solution starts from the solution's own file.
local function solution(link, parts)
  local file, blocks = link:match("^[^#]*"), pandoc.Blocks(pandoc.Div(pandoc.Plain("Solution"), { class = "summary" }))
  for _, part in ipairs(parts) do
    local read, more = pcall(readers[part.kind], part)
    blocks:extend(read and more or error("in the solution " .. link .. ": " .. tostring(more), 0))
  end
  return pandoc.Div(blocks, { class = "details" }):walk({
    Header = function(heading) return pandoc.Para(pandoc.Strong(heading.content)) end,
    Link = function(inner)
      if inner.target:match("^%a[%w+.-]+:") then return nil end
      inner.target = (inner.target:sub(1, 1) == "#" and file or file:match("^.*/") or "") .. inner.target
      return inner
    end,
  })
end

local function prose(part)
  local function with_solutions(paragraph)
    local folds, last = pandoc.Blocks({}), paragraph.content[#paragraph.content]
    paragraph = paragraph:walk({
      Link = function(link)
        for target, parts in pairs(part.solutions) do
          if markdown.decoded(target) == markdown.decoded(link.target) then
            folds:insert(solution(target, parts))
            return link == last and link.content[1].text == "Solution" and {} or link.content
          end
        end
      end,
    })
    return pandoc.Blocks(paragraph) .. folds
  end
  local blocks = markdown.blocks(part.text, part)
  return part.solutions and blocks:walk({ Para = with_solutions, Plain = with_solutions }) or blocks
end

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

readers = {
  prose = prose,
  abstract = prose,
  finding = function(part) return { pandoc.Div(prose(part), { class = "finding" }) } end,
  html = function(part) return markdown.html(part.text, part) end,
  refused = function(part) error(part.text, 0) end,
  code = function(part) return { pandoc.CodeBlock(part.text, { class = "python", makes = table.concat(part.makes or {}, " ") }) } end,
  printed = function(part) return part.text ~= "" and { pandoc.CodeBlock(part.text, { class = "printed" }) } or {} end,
  image = function(part)
    local image = markdown.picture(part.address, part.width, {}, part)
    image.classes = { part.drawn and "drawn" or nil }
    return { pandoc.Para(image) }
  end,
  closing = function(part)
    local blocks = #part.rows > 0 and { pandoc.Header(1, "Parameters and versions"), parameters(part.rows) } or {}
    if part.text ~= "" then table.insert(blocks, math.min(2, #blocks + 1), pandoc.Para(part.text)) end
    return #blocks > 0 and { pandoc.Div(blocks, { class = "closing" }) } or {}
  end,
  figure = function(part)
    local file, caption = "figures/" .. part.label .. ".svg", markdown.inlines(part.caption, part)
    local drawing = io.open(file) or error("the drawing of " .. part.label .. " is missing: run this notebook again", 0)
    drawing:close()
    local image = pandoc.Image(pandoc.utils.stringify(caption), file, "", { class = "plot" })
    local attributes = { id = part.label, data = table.concat(part.data or {}, " "), setting = part.setting }
    local content = { pandoc.Plain(image), part.slider and pandoc.RawBlock("html", part.slider) }
    return { pandoc.Figure(content, { pandoc.Plain(caption) }, attributes) }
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
    local classes = { "part", part.exercise and "exercise" or part.teaching and "teaching" or nil }
    if part.printed then table.insert(classes, 2, "in-print") end -- the last class names the box
    local origin = { notebook = part.notebook or "", place = part.place, plain = part.plain and "yes" or nil }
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
  local references = bibliography(manuscript.bibliography)
  for _, entry in ipairs(references) do markdown.known[pandoc.utils.stringify(entry.id)] = true end
  local body, appendix, abstract = parts(manuscript.body), parts(manuscript.appendix), parts(manuscript.abstract)
  if #problems > 0 then
    io.stderr:write(table.concat(problems, "\n"), "\n")
    os.exit(1)
  end
  local function given(text) return text:match("%S") and literal(text) or nil end
  return pandoc.Pandoc({ abstract, body, appendix }, {
    title = given(manuscript.title),
    subtitle = given(manuscript.subtitle),
    author = #manuscript.authors > 0 and pandoc.List(manuscript.authors):map(function(author)
      return { name = literal(author.name), affiliation = given(author.affiliation) }
    end) or nil,
    name = manuscript.notebooks[1],
    notice = notice(manuscript),
    references = references,
    neighbours = #manuscript.neighbours > 0 and pandoc.List(manuscript.neighbours):map(function(paper)
      return { name = paper.name, title = literal(paper.title), notebooks = paper.notebooks }
    end) or nil,
    downloads = manuscript.downloads,
    whole = manuscript.whole,
    lang = "en-GB",
    ["link-citations"] = true,
  })
end
