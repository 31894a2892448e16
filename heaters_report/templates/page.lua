-- Sets the numbered document for page.html.

local downloads -- addresses, by a CSV file's name, a notebook's key, or "pdf"
local names = {} -- by label, as in "Figure 3"
local taken = {} -- the aliases that are in use
local BOXES = { folded = true, exercise = true, teaching = true }

local function flat(blocks) return pandoc.utils.blocks_to_inlines(blocks) end
local function raw(html) return pandoc.Blocks(pandoc.RawBlock("html", html)) end

local function download(words, address, name) return pandoc.Link(words, address, "", { download = name }) end

local function alias(element, holder)
  local id = element.attributes.alias
  element.attributes.alias = nil
  if not id or taken[id] then return pandoc.List() end
  taken[id] = true
  return pandoc.List({ holder({}, { id = id }) })
end

local function caption(float, kind)
  local words, number = flat(float.caption.long), float.attributes.number
  if not number then return words end
  names[float.identifier] = kind .. "\u{a0}" .. number
  return pandoc.Inlines({ pandoc.Strong(kind .. " " .. number .. "."), pandoc.Space() }) .. words
end

local function sources(figure)
  local links = pandoc.Inlines(pandoc.Link("Code", "#code-" .. figure.identifier))
  for file in figure.attributes.data:gmatch("%S+") do
    local key = file:sub(#figure.identifier + 2, -5):gsub("%-", " ")
    links:extend({ pandoc.Space(), download(key == "" and "Data" or "Data: " .. key, downloads[file], file) })
  end
  return pandoc.Span(links, { class = "sources" })
end

local function notebook_link(notebook)
  local name = notebook:match("[^/]*$") .. ".ipynb"
  return pandoc.Div(pandoc.Plain(download("Notebook: " .. name, downloads[notebook], name)), { class = "sources" })
end

-- A section opens with a link to its notebook, and so does a notebook that has no section of its own yet.
local function with_notebook(part)
  local notebook, blocks, linked = part.attributes.notebook, pandoc.Blocks({}), false
  for _, block in ipairs(part.content) do
    blocks:insert(block)
    if block.t == "Header" and block.level == 1 and downloads[notebook] then
      blocks:insert(notebook_link(notebook))
      linked = true
    end
  end
  if part.attributes.alias and not linked then blocks:insert(1, notebook_link(notebook)) end
  return blocks
end

local function fold(summary, blocks, class)
  local words = pandoc.Inlines(pandoc.RawInline("html", "<summary>")) .. summary .. { pandoc.RawInline("html", "</summary>") }
  return raw('<details class="' .. class .. '">') .. { pandoc.Plain(words) } .. blocks .. raw("</details>")
end

local front = {
  Meta = function(meta)
    downloads, meta.downloads = meta.downloads, nil
    meta.pdf = downloads.pdf
    meta.pagetitle = pandoc.Inlines(pandoc.utils.stringify(meta.title or meta.name))
    return meta
  end,
}

local for_html = {
  Header = function(heading)
    if heading.attributes.number then
      heading.content = { pandoc.Span(heading.attributes.number, { class = "number" }), pandoc.Space() } .. heading.content
      heading.attributes.number = nil
    end
    local lasting = alias(heading, pandoc.Div) -- unlike the heading's own id, it outlives a new section before it
    local place = "#" .. (lasting[1] or heading).identifier
    local here = pandoc.Link({}, place, "", { class = "here", ["aria-label"] = "Link to this heading" })
    heading.content = pandoc.Inlines(heading.content) .. { here }
    return lasting .. { heading }
  end,
  Span = function(span)
    if span.attributes.mark then return pandoc.RawInline("html", span.attributes.mark) end
    return alias(span, pandoc.Span) .. { span }
  end,
  Figure = function(figure)
    local words = caption(figure, "Figure") .. { pandoc.Space(), sources(figure) }
    return pandoc.Figure(figure.content[#figure.content], { pandoc.Plain(words) }, { id = figure.identifier })
  end,
  -- The caption stands outside what scrolls.
  Table = function(grid)
    local words, id = caption(grid, "Table"), grid.identifier
    grid.caption, grid.attr = pandoc.Caption(), pandoc.Attr()
    local heading = #words > 0 and pandoc.Blocks(pandoc.Div(pandoc.Plain(words), { class = "caption" })) or pandoc.Blocks({})
    return pandoc.Div(heading .. { pandoc.Div(grid, { class = "scrolls" }) }, { id = id, class = "table" })
  end,
  Div = function(div)
    local class = div.classes[#div.classes]
    if class == "details" then
      local titled = div.content[1] and div.content[1].t == "Div" and div.content[1].classes[1] == "summary"
      return fold(titled and flat(div.content:remove(1).content) or pandoc.Inlines("Details"), div.content, "aside")
    elseif div.classes:includes("part") then
      local blocks = with_notebook(div)
      return alias(div, pandoc.Div) .. (BOXES[class] and { pandoc.Div(blocks, { class = class }) } or blocks)
    end
  end,
}

-- Neighbouring cells share one fold, or one box of exercises or of teaching.
local function joined(blocks)
  local result = pandoc.Blocks({})
  for _, block in ipairs(blocks) do
    local last, class = result[#result], block.t == "Div" and block.classes[1]
    if BOXES[class] and last and last.t == "Div" and last.classes[1] == class then
      last.content = joined(last.content .. block.content)
    else
      result:insert(block)
    end
  end
  return result
end

local function folded(div)
  if not div.classes:includes("folded") then return nil end
  local made, writes = pandoc.List(), false
  div:walk({
    CodeBlock = function(code)
      for label in (code.attributes.makes or ""):gmatch("%S+") do
        writes = writes or label == "text"
        made[#made + 1] = names[label]
      end
    end,
  })
  local purpose = #made > 0 and table.concat(made, ", "):gsub(", ([^,]*)$", " and %1") or writes and "the next paragraph"
  return fold(pandoc.Inlines(purpose and "Code for " .. purpose or "Code"), div.content, "code")
end

local function anchored(code)
  local anchors = pandoc.Blocks({})
  for label in (code.attributes.makes or ""):gmatch("fig%-%S+") do anchors:insert(pandoc.Div({}, { id = "code-" .. label })) end
  code.attributes.makes = nil
  return anchors .. { code }
end

return { front, for_html, { Blocks = joined }, { Div = folded }, { CodeBlock = anchored } }
