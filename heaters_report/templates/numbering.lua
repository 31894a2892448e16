-- Numbers sections, equations, figures and tables, and turns the notebooks' links into references to them.

local stringify = pandoc.utils.stringify
local NAMES = { sec = "Section", app = "Appendix", eq = "Equation", fig = "Figure", tab = "Table" }

local targets = {} -- by notebook, then by the anchor that Jupyter knows; "" is the notebook itself
local labelled = {} -- where each label was first used
local counts = { eq = 0, fig = 0, tab = 0, headings = 0 }
local section = { 0, 0, 0 }
local bibliography, cited = {}, pandoc.List()
local problems = pandoc.List()

local function complain(part, message)
  problems:insert(part.attributes.place .. ": " .. message)
end

-- Quotes and dashes are typeset by now, so a heading is matched by its letters and digits alone.
local function anchor(text)
  local decoded = text:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)
  return (decoded:gsub("[^A-Za-z0-9]", ""))
end

local function register(part, name, target)
  local known = targets[part.attributes.notebook]
  known[anchor(name)] = known[anchor(name)] or target
end

local function number(part, label, kind)
  if labelled[label] then complain(part, "the label " .. label .. " is already used in " .. labelled[label]) end
  labelled[label] = part.attributes.place
  counts[kind] = counts[kind] + 1
  register(part, label, { id = label, kind = kind, number = tostring(counts[kind]) })
  return tostring(counts[kind])
end

local function number_heading(part, heading, appendix)
  counts.headings = counts.headings + 1
  heading.identifier = "sec-" .. counts.headings
  if heading.level > #section then
    register(part, stringify(heading), { id = heading.identifier })
    return heading
  end
  if appendix and section[1] == 0 then heading.level = 1 end
  section[heading.level] = section[heading.level] + 1
  for deeper = heading.level + 1, #section do section[deeper] = 0 end
  local figures = { appendix and string.char(64 + section[1]) or section[1], table.unpack(section, 2, heading.level) }
  heading.attributes.number = table.concat(figures, ".")
  local target = { id = heading.identifier, kind = appendix and "app" or "sec", number = heading.attributes.number }
  register(part, "", target)
  register(part, stringify(heading), target)
  return heading
end

local function number_part(part, appendix)
  local waiting -- the label of the next displayed equation
  local function number_float(float, kind)
    if float.identifier ~= "" then float.attributes.number = number(part, float.identifier, kind) end
    return float
  end
  part = part:walk({
    traverse = "topdown",
    Header = function(heading) return number_heading(part, heading, appendix) end,
    Figure = function(figure) return number_float(figure, "fig") end,
    Table = function(grid) return number_float(grid, "tab") end,
    Span = function(span)
      waiting = span.identifier
      return {}
    end,
    Math = function(maths)
      if not waiting or maths.mathtype ~= "DisplayMath" then return nil end
      local attributes = { id = waiting, class = "equation", number = number(part, waiting, "eq") }
      waiting = nil
      return pandoc.Span(maths, attributes), false
    end,
  })
  if waiting then complain(part, "no displayed equation follows the label " .. waiting) end
  return part
end

local function reference(words, target)
  if not target.number then return pandoc.Link(words, "#" .. target.id) end
  local figures = target.kind == "eq" and "(" .. target.number .. ")" or target.number
  local named = NAMES[target.kind] .. "\u{a0}" .. figures
  local noun = stringify(words):lower():gsub("^the%s+", "")
  if noun == NAMES[target.kind]:lower() or (noun == "section" and target.kind == "app") then
    return pandoc.Link(named, "#" .. target.id)
  elseif target.kind == "eq" then
    return words .. { pandoc.Str("\u{a0}"), pandoc.Link(figures, "#" .. target.id) }
  end
  return words .. { pandoc.Space(), pandoc.Str("("), pandoc.Link(named, "#" .. target.id), pandoc.Str(")") }
end

local function beside(notebook, relative)
  local path = notebook:match("^(.*/)") .. relative:gsub("^%./", "")
  repeat
    local shortened
    path, shortened = path:gsub("[^/]+/%.%./", "", 1)
  until shortened == 0
  return path
end

local function resolve(part, link, whole)
  if link.target:match("^https?://") then return nil end
  local file, fragment = link.target:match("^([^#]*)#?(.*)$")
  if file:match("references%.md$") then
    if not bibliography[fragment] then complain(part, "no reference has the key " .. fragment) end
    cited:insert(pandoc.Citation(fragment, "NormalCitation"))
    return pandoc.Link(link.content, "#ref-" .. fragment)
  end
  local notebook = part.attributes.notebook
  if file ~= "" then notebook = beside(notebook, (file:gsub("%.ipynb$", ""))) end
  if targets[notebook] then
    local target = targets[notebook][anchor(fragment)]
    if target then return reference(link.content, target) end
    complain(part, "the link " .. link.target .. " leads to no label or heading of that notebook")
  elseif whole and file:match("^%d[^/]*%.ipynb$") then
    complain(part, "the link " .. link.target .. " leads to no notebook")
  end
  return link.content
end

local function check_maths(part, maths)
  local converted
  pandoc.log.silence(function() converted = pandoc.write(pandoc.Pandoc(pandoc.Plain(maths)), "typst") end)
  if converted:sub(1, 1) ~= "$" or maths.text:match("\\tag%A") then
    complain(part, "this maths has a slip, or a macro that cannot be typeset: " .. maths.text)
  end
end

function Pandoc(document)
  local abstract, body, appendix = table.unpack(document.blocks)
  document.meta.nocite = pandoc.read("[@*]").blocks[1].content
  for _, entry in ipairs(pandoc.utils.references(document)) do bibliography[entry.id] = true end

  for _, division in ipairs({ body, appendix }) do
    section = { 0, 0, 0 }
    division.content = division.content:map(function(part)
      targets[part.attributes.notebook] = targets[part.attributes.notebook] or {}
      if not part.classes:includes("exercise") then return number_part(part, division == appendix) end
      return part:walk({ Header = function(heading) return pandoc.Para(pandoc.Strong(heading.content)) end })
    end)
  end

  for _, division in ipairs({ abstract, body, appendix }) do
    division.content = division.content:map(function(part)
      if part.classes:includes("exercise") and FORMAT == "typst" then return pandoc.Div({}) end
      return part:walk({
        Link = function(link) return resolve(part, link, document.meta.whole) end,
        Math = function(maths) check_maths(part, maths) end,
        Image = function(image)
          if not image.classes:includes("plot") then complain(part, "show " .. image.src .. " with nb.figure") end
        end,
      })
    end)
  end
  if #problems > 0 then
    io.stderr:write(table.concat(problems, "\n"), "\n")
    os.exit(1)
  end

  local blocks = pandoc.Blocks(body.content)
  if #cited > 0 then
    blocks:extend({ pandoc.Header(1, "References", { id = "references" }), pandoc.Div({}, { id = "refs" }) })
  end
  document.blocks = blocks .. appendix.content
  document.meta.abstract = #abstract.content > 0 and pandoc.utils.blocks_to_inlines(abstract.content, { pandoc.Space() })
  document.meta.nocite = pandoc.Inlines(pandoc.Cite({}, cited))
  return pandoc.utils.citeproc(document)
end
