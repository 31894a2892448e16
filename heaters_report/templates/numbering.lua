-- Numbers sections, equations, figures and tables, and turns the notebooks' links into references to them.

package.path = pandoc.path.directory(PANDOC_SCRIPT_FILE) .. "/?.lua"
local decoded, stringify, encode = require("markdown").decoded, pandoc.utils.stringify, pandoc.json.encode
local NAMES = { sec = "Section", app = "Appendix", eq = "Equation", fig = "Figure", tab = "Table" }

local FEWEST_HEADINGS_FOR_CONTENTS = 8
local ROWS = { align = true, alignat = true, eqnarray = true, flalign = true, gather = true }

local targets = {} -- by notebook, then by the anchor that Jupyter knows; "" is the notebook itself
local labelled = {} -- by label, in the whole paper: its target, and where it stands
local counts = { ids = 0, formulas = 0 }
local tagged = {} -- the numbers that a \tag has taken
local typed = {} -- by plain notebook, how many headings have a number of their own, as "2. Results" has
local neighbours = {} -- by notebook, the page of the other paper that holds it
local section, open = {}, {} -- the current section's number, and the levels of the headings that it is under
local titled, title -- whether the paper has a title yet, and the heading that became it
local bibliography, cited = {}, pandoc.List()
local problems = pandoc.List()

local function complain(part, message)
  problems:insert(part.attributes.place .. ": " .. message)
end

-- Quotes and dashes are typeset by now, so a heading is matched by its letters and digits alone.
local function anchor(text)
  return (decoded(text):gsub("\226\128.", ""):gsub("\u{a0}", ""):gsub("[^A-Za-z0-9\128-\255]", ""))
end

local function new_id(prefix)
  counts.ids = counts.ids + 1
  return prefix .. "_" .. counts.ids
end

local function register(part, name, target)
  local known = targets[part.attributes.notebook]
  target.teaching = part.classes:includes("teaching")
  local earlier = known[anchor(name)]
  known[anchor(name)] = earlier and (target.teaching or not earlier.teaching) and earlier or target
end

local function label(part, name, target)
  local earlier = labelled[name]
  if earlier then complain(part, "the label " .. name .. " is already used in " .. earlier.place) end
  labelled[name] = { place = part.attributes.place, target = target }
  register(part, name, target)
end

-- Teaching has a series of its own, so that all else has the same number in the PDF and on the page.
local function next_number(part, kind)
  local series = part.classes:includes("teaching") and "T" or ""
  repeat
    counts[series .. kind] = (counts[series .. kind] or 0) + 1
  until kind ~= "eq" or not tagged[series .. counts[series .. kind]]
  return series .. counts[series .. kind]
end

-- Where another paper finds a notebook, or a heading or label in it, whatever their numbers.
local function lasting_id(notebook, fragment)
  if fragment:match("^eq%-") or fragment:match("^fig%-") or fragment:match("^tab%-") then return fragment end
  return "nb-" .. anchor(notebook:match("[^/]*$")) .. (fragment ~= "" and "-" .. anchor(fragment) or "")
end

-- A heading's level is its depth among the others, so a paper may start at ## or skip a level.
local function number_heading(part, heading, appendix)
  if FORMAT ~= "typst" then heading.attributes.alias = lasting_id(part.attributes.notebook, "#" .. stringify(heading)) end
  if part.classes:includes("teaching") then
    heading.level, heading.identifier = 4, new_id("sec")
    register(part, stringify(heading), { id = heading.identifier })
    return heading
  elseif not titled and not appendix then
    titled, title = true, heading.content
    for _, name in ipairs({ "", stringify(heading) }) do register(part, name, {}) end
    return {}
  end
  while #open > 0 and open[#open] >= heading.level do table.remove(open) end
  table.insert(open, heading.level)
  heading.identifier = new_id("sec")
  if heading.level > 3 and #open > 1 then
    register(part, stringify(heading), { id = heading.identifier })
    return heading
  end
  heading.level = #open
  section = { table.unpack(section, 1, heading.level) }
  section[heading.level] = (section[heading.level] or 0) + 1
  local figures = { appendix and string.char(64 + section[1]) or section[1], table.unpack(section, 2) }
  local number = table.concat(figures, ".")
  if (typed[part.attributes.notebook] or 0) > 1 then
    number = stringify(heading):match("^([%d.]*%d)%.? ")
  else
    heading.attributes.number = number
  end
  local target = { id = heading.identifier, kind = appendix and "app" or "sec", number = number }
  register(part, "", target)
  register(part, stringify(heading), target)
  return heading
end

local function tag_text(group)
  local tex = group:sub(2, -2):gsub("%$", "")
  if not tex:find("\\") then return tex end
  local _, text = pandoc.log.silence(function()
    return pandoc.write(pandoc.Pandoc(pandoc.Plain(pandoc.Math("InlineMath", tex))), "plain")
  end)
  return (text:gsub("%s+$", ""))
end

-- An equation is numbered if it has an anchor, a \label or a \tag; in `align` and its kin, each such row is.
-- For maths.js, a \label then holds its number.
local function number_equation(part, maths, anchored)
  local id, first = anchored or new_id("eq"), nil
  local function number_row(row)
    local tag = row:match("\\tag%*? *(%b{})")
    if not tag and not row:find("\\label *{") then return row end
    local number = tag and tag_text(tag) or next_number(part, "eq")
    first = first or number
    return (row:gsub("\\label *{(.-)}", function(name)
      if name ~= anchored then label(part, name, { id = id, kind = "eq", number = number }) end
      return tag and "" or "\\label{" .. number .. "}"
    end))
  end
  local by_row = ROWS[maths.text:match("^\\begin{(%a+)") or ""]
  local rows = by_row and maths.text:gsub("\\\\", "%0\n"):gsub("\\cr%f[%A]", "%0\n") or maths.text
  maths.text = rows:gsub("[^\n]+", number_row):gsub("\n", "")
  if anchored and not first then
    first = next_number(part, "eq")
    maths.text = maths.text .. " \\label{" .. first .. "}"
  end
  if anchored then label(part, anchored, { id = id, kind = "eq", number = first }) end
  return pandoc.Span(maths, { id = first and id, class = "equation" }), false
end

local function note_typed_numbers(part)
  part:walk({
    Math = function(maths)
      for tag in maths.text:gmatch("\\tag%*? *(%b{})") do tagged[tag_text(tag)] = true end
    end,
    Header = function(heading)
      local counted = part.attributes.plain and not part.classes:includes("exercise") and heading.level <= 3
      local notebook = part.attributes.notebook
      if counted and stringify(heading):match("^%d+%.[%d.]* ") then typed[notebook] = (typed[notebook] or 0) + 1 end
    end,
  })
end

local function number_part(part, appendix)
  local waiting -- the label of the next displayed equation
  local function number_float(float, kind)
    if float.identifier == "" then return nil end
    float.attributes.number = next_number(part, kind)
    label(part, float.identifier, { id = float.identifier, kind = kind, number = float.attributes.number })
    return float
  end
  part = part:walk({
    traverse = "topdown",
    Header = function(heading) return number_heading(part, heading, appendix) end,
    Figure = function(figure) return number_float(figure, "fig") end,
    Table = function(grid) return number_float(grid, "tab") end,
    Span = function(span)
      if not span.classes:includes("label") then return nil end
      if span.identifier:match("^eq%-[%w-]+$") then
        waiting = span.identifier
        return {}
      end
      local id = new_id("anchor")
      register(part, span.identifier, { id = id })
      local alias = FORMAT ~= "typst" and lasting_id(part.attributes.notebook, "#" .. span.identifier) or nil
      return pandoc.Span({}, { id = id, class = "anchor", alias = alias })
    end,
    Math = function(maths)
      if maths.mathtype ~= "DisplayMath" then return nil end
      local anchored = waiting
      waiting = nil
      return number_equation(part, maths, anchored)
    end,
  })
  if waiting then complain(part, "no displayed equation follows the label " .. waiting) end
  return part
end

local function only_on_the_page(part)
  local classes = part.classes
  return (classes:includes("exercise") or classes:includes("teaching")) and not classes:includes("in-print")
end

local function check_reach(part, target, name)
  if target.teaching and not only_on_the_page(part) then
    complain(part, name .. " is in a cell tagged `teaching`, which the PDF leaves out: link to it only from such a cell")
  end
end

local function reference(words, target)
  if not target.id then return words end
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
  local path = (notebook:match("^(.*/)") or "") .. decoded(relative):gsub("^%./", "")
  repeat
    local shortened
    path, shortened = path:gsub("[^/]+/%.%./", "", 1)
  until shortened == 0
  return path
end

-- The fewest letters to add, drop or change.
local function distance(a, b)
  local above = {}
  for j = 0, #b do above[j] = j end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1))
    end
    above = row
  end
  return above[#b]
end

local function suggestion(key)
  local nearest, least = "", math.huge
  for known in pairs(bibliography) do
    local far = distance(key:lower(), known:lower()) / math.max(#key, #known)
    if far < least or (far == least and known < nearest) then nearest, least = known, far end
  end
  return least <= 0.4 and "Did you mean '" .. nearest .. "'? " or ""
end

local function cite(part, key)
  if not bibliography[key] then
    complain(part, "no reference has the key " .. key .. ". " .. suggestion(key) .. "Is its file in the bibliography?")
  end
  cited:insert(pandoc.Citation(key, "NormalCitation"))
end

-- Either half will do, since a .py file has no .ipynb before its first build.
local function exists(notebook)
  return pandoc.path.exists(notebook .. ".py") or pandoc.path.exists(notebook .. ".ipynb")
end

-- A notebook that was written for Jupyter alone often comes without the others of its course.
local function dead(part, link, missing)
  local message = "the link " .. link.target .. " leads to no " .. missing
  if not part.attributes.plain then return complain(part, message) end
  io.stderr:write("Warning: ", part.attributes.place, ": ", message, ", so it keeps only its words\n")
end

local function resolve(part, link, whole)
  if link.target:match("^%a[%w+.-]+:") or link.classes:includes("resolved") then return nil end
  local file, fragment = link.target:match("^([^#]*)#?(.*)$")
  if file:match("references%.md$") then
    cite(part, decoded(fragment))
    return pandoc.Link(link.content, "#ref-" .. decoded(fragment))
  end
  local notebook = part.attributes.notebook
  local stem = file:match("^(.*)%.ipynb$") or file:match("^(.*)%.py$")
  -- The title and the abstract's opening words have no folder in which to look.
  local must_exist = stem and notebook ~= "" and (fragment ~= "" or (whole and stem:match("^%d[^/]*$")))
  if file ~= "" then notebook = beside(notebook, stem or file) end
  if targets[notebook] then
    local target = targets[notebook][anchor(fragment)]
    if target then return check_reach(part, target, link.target) or reference(link.content, target) end
    dead(part, link, "label or heading of that notebook")
  elseif neighbours[notebook] and FORMAT ~= "typst" then
    return pandoc.Link(link.content, neighbours[notebook] .. "#" .. lasting_id(notebook, fragment))
  elseif must_exist and not exists(notebook) then
    dead(part, link, "notebook")
  end
  return link.content
end

-- Fills in \ref and \eqref, and gives the formula the mark in whose place maths.py puts its drawing.
local function resolve_maths(part, maths)
  local link
  for command, form in pairs({ ref = "%s", eqref = "(%s)" }) do
    maths.text = maths.text:gsub("\\" .. command .. "{(.-)}", function(name)
      local target = (labelled[name] or {}).target
      if not target then return complain(part, "nothing has the label " .. name) or "0" end
      check_reach(part, target, name)
      local alone = maths.text:match("^\\%a+%b{}%s*$")
      link = alone and pandoc.Link(form:format(target.number), "#" .. target.id, "", { class = "resolved" })
      return "\\text{" .. form:format(target.number) .. "}"
    end)
  end
  if link then return link end
  counts.formulas = counts.formulas + 1
  local wish = '{"order": %d, "display": %s, "place": %s, "tex": %s}' -- the same in both formats, to be drawn once
  local mark = wish:format(counts.formulas, maths.mathtype == "DisplayMath", encode(part.attributes.place), encode(maths.text))
  mark = mark:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)
  return pandoc.Span(maths, { mark = "\u{e000}" .. mark .. "\u{e001}" })
end

local function with_marks(part)
  return part:walk({ Math = function(maths) return resolve_maths(part, maths) end })
end

local function with_links(part, whole)
  return part:walk({
    Link = function(link) return resolve(part, link, whole) end,
    Cite = function(citation)
      for _, each in ipairs(citation.citations) do cite(part, each.id) end
    end,
  })
end

-- Citeproc would drop a macro that it does not know, such as a journal's abbreviation, without a word.
local function check_entry(entry)
  local place = { classes = pandoc.List(), attributes = { place = "the reference " .. stringify(entry.id) } }
  for _, field in ipairs({ "title", "container-title", "publisher" }) do
    pandoc.Inlines(entry[field] or {}):walk({
      RawInline = function(raw) complain(place, "its " .. field .. " has an unknown macro: " .. raw.text) end,
    })
  end
end

-- No line ends inside an interval such as [174, 187].
local function whole_intervals(inlines)
  for index = 2, #inlines do
    local before = inlines[index - 1]
    local gap = inlines[index].t == "Space" or inlines[index].t == "SoftBreak"
    if gap and before.t == "Str" and before.text:match("%[[^%[%]A-Za-z]+,$") then
      inlines[index] = pandoc.Str("\u{a0}")
    end
  end
  return inlines
end

function Pandoc(document)
  local meta = document.meta
  local abstract, body, appendix = table.unpack(document.blocks)
  for _, entry in ipairs(meta.references) do bibliography[stringify(entry.id)] = entry end
  for _, paper in ipairs(meta.neighbours or {}) do
    paper.page = paper.name:gsub("[^%w_.-]", function(sign) return ("%%%02X"):format(sign:byte()) end) .. ".html"
    for _, notebook in ipairs(paper.notebooks) do neighbours[notebook] = paper.page end
  end
  titled = meta.title
  for _, part in ipairs(body.content .. appendix.content) do note_typed_numbers(part) end

  for _, division in ipairs({ body, appendix }) do
    section, open = {}, {}
    division.content = division.content:map(function(part)
      local notebook = part.attributes.notebook
      part.attributes.alias = not targets[notebook] and notebook ~= "" and lasting_id(notebook, "") or nil
      targets[notebook] = targets[notebook] or {}
      if not part.classes:includes("exercise") then return number_part(part, division == appendix) end
      return part:walk({ Header = function(heading) return pandoc.Para(pandoc.Strong(heading.content)) end })
    end)
  end
  if title then
    local heading = pandoc.Span(title, { place = "the first heading", notebook = "" })
    meta.title = with_links(with_marks(heading), false).content
  end
  for _, division in ipairs({ body, appendix, abstract }) do
    division.content = division.content:map(function(part)
      part = with_marks(part)
      if only_on_the_page(part) and FORMAT == "typst" then return pandoc.Div({}) end
      if part.classes:includes("in-print") and FORMAT == "typst" then
        part = part:walk({ Div = function(fold) return fold.classes:includes("details") and {} or nil end })
      end
      return with_links(part, meta.whole)
    end)
  end
  for _, citation in ipairs(cited) do check_entry(bibliography[citation.id] or { id = "" }) end
  if #problems > 0 then
    io.stderr:write(table.concat(problems, "\n"), "\n")
    os.exit(1)
  end

  local blocks = pandoc.Blocks(body.content)
  if #cited > 0 then
    local list = { pandoc.Header(1, "References", { id = "references" }), pandoc.Div({}, { id = "refs" }) }
    blocks:insert(pandoc.Div(list, { class = "part", place = "the bibliography" }))
  end
  document.blocks = blocks .. appendix.content
  local summaries = abstract.content:filter(function(part) return #part.content > 0 end)
  meta.abstract = #summaries > 0 and pandoc.utils.blocks_to_inlines(summaries, { pandoc.Space() }) or nil
  meta.nocite = pandoc.Inlines(pandoc.Cite({}, cited))
  local headings = 0
  body:walk({ Header = function(heading) headings = headings + (heading.level <= 2 and 1 or 0) end })
  meta.contents = headings >= FEWEST_HEADINGS_FOR_CONTENTS
  document = pandoc.utils.citeproc(document)
  document.meta.references, document.meta.nocite = nil, nil
  return document:walk({
    Cite = function(citation) return citation.content end,
    Inlines = whole_intervals,
    Div = function(div)
      return div.attributes.place == "the bibliography" and with_marks(div) or nil
    end,
  })
end
