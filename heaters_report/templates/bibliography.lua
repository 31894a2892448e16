-- The entries of BibTeX files, each given as its name and text.

local stringify = pandoc.utils.stringify

-- Reference managers write these, and pandoc does not know them.
local SIGNS = { textendash = "–", textemdash = "—", textbar = "|", textunderscore = "\\_", relax = "" }

local function refuse(file, reason)
  io.stderr:write("The bibliography ", file.name, " ", reason, "\n")
  os.exit(1)
end

-- Lua's own classes of letters and spaces depend on the locale, and may match half of a UTF-8 character.
local SPACE, LETTER = "[ \t\r\n]", "[A-Za-z]"
local VERBATIM = { doi = true, eprint = true, file = true, url = true }

-- Whether what stands between two dollars is maths, and not the words between two prices.
local function is_maths(inside, after)
  if inside == "" or inside:gsub("\\.", ""):gsub("%b{}", ""):find("[{}]") then return false end
  local commands = inside:find("\\" .. LETTER)
  local prices = inside:find("^[0-9]") and after:find("^[0-9]")
  if prices and (inside:find(SPACE .. "$") or not commands) then return false end
  local word, tight = LETTER .. LETTER, inside:find("^[^0-9 ]") and not inside:find(" $") and not after:find(LETTER)
  return commands or tight or inside:find("[_^=]") or not (inside:find(word .. SPACE) or inside:find(SPACE .. word))
end

-- A field as people type it, in the TeX that they meant.
local function as_tex(value, is_title)
  local pieces, at = {}, 1
  local function take(pattern, form)
    local found = value:match("^" .. pattern, at)
    if found then pieces[#pieces + 1], at = form and form(found) or found, at + #found end
    return found
  end
  local function escaped(text) return (text:gsub("\\?([%%$&#_])", "\\%1")) end
  local function linked(address) return "\\url{" .. address:gsub("\\", "") .. "}" end
  local function maths()
    local inside, after = value:match("^%$(.-[^\\])%$(.?)", at)
    return inside and not inside:find("^%$") and is_maths(inside, after) and take("%$.-[^\\]%$")
  end
  local function word() -- such as R&D or C#, which a change of case would spoil
    local found = is_title and value:match("^" .. LETTER .. "[A-Za-z0-9]*\\?[&#_][A-Za-z0-9&#_]*", at)
    return found and take(found, function() return "{" .. escaped(found) .. "}" end)
  end
  while at <= #value do
    local _ = take("\\url%b{}") or take("\\href%b{}") or take("\\%(.-\\%)") or take("\\ensuremath%b{}") or take("%$%$[^$]+%$%$")
      or take("\\" .. LETTER .. "+") or take("\\.")
      or take("https?://[^ \t\r\n{}]*[^ \t\r\n{}.,;)]", linked)
      or maths() or word() or take("[A-Za-z]+") or take("[0-9] ?%%", escaped)
      or take("%%\r?\n[ \t]*", function() return "" end) -- TeX's way to break a line without a space
      or take(".", escaped)
  end
  return table.concat(pieces)
end

-- A file with each field in TeX, and without the comments that stand between fields and entries.
local function mended(text)
  local pieces, at, depth, field, is_string = {}, 1, 0, "", false
  while at <= #text do
    local piece = text:match("^%%[^\n]*", at) or text:match("^[A-Za-z0-9_-]+", at) or text:sub(at, at)
    local value = depth > 0 and text:match("^%b{}", at)
    if depth > 0 and piece == '"' then
      local last = at + 1
      while last < #text and text:sub(last, last) ~= '"' do
        last = last + #(text:match("^%b{}", last) or text:match("^\\.", last) or " ")
      end
      value = text:sub(at, last)
    end
    at = at + #(value or piece)
    if value then
      local inside, is_title = value:sub(2, -2), field:find("title") or field == "journal"
      piece = piece .. ((VERBATIM[field] or is_string and inside:find("^https?://")) and inside or as_tex(inside, is_title)) .. value:sub(-1)
    elseif piece:find("^%%") then
      piece = ""
    elseif piece == "@" and depth == 0 then
      local opening = text:match("^" .. LETTER .. "+" .. SPACE .. "*{", at) or ""
      local comment = opening:lower():find("^comment") and text:match("^[^{]*%b{}", at)
      if comment then
        piece, at = comment:gsub("[^\n]", ""), at + #comment
      elseif opening ~= "" then
        piece, at, depth, is_string = piece .. opening, at + #opening, 1, opening:lower():find("^string")
      end
    elseif piece == "}" then
      depth = 0
    elseif text:find("^" .. SPACE .. "*=", at) and not piece:find(SPACE) then
      field = piece:lower()
    end
    pieces[#pieces + 1] = piece
  end
  return table.concat(pieces)
end

local function letters(text)
  local lower = pandoc.text.lower(stringify(text or ""))
  return (lower:gsub("[\0-/:-@[-`{-\127]", ""):gsub("–", ""):gsub("—", ""):gsub("’", ""))
end

-- What tells two works apart, in a form that does not depend on who exported the entry.
local function marks(entry)
  local found = { title = letters(entry.title), doi = letters(stringify(entry.doi or ""):match("10%..*")) }
  found.year = stringify(entry.issued or ""):match("[0-9]+")
  found.page, found.volume = stringify(entry.page or ""):match("[0-9]+"), letters(entry.volume)
  for place, name in ipairs(entry.author or entry.editor or {}) do
    local surname = stringify(name.family or name.literal or ""):match("[^ ]*$")
    found[place] = surname ~= "others" and letters(surname) or nil
  end
  if stringify(entry.type or "") == "chapter" then found.book = letters(entry["container-title"]) end
  return found
end

-- One entry may say less than the other, but nothing else.
local function same_work(one, other)
  for name, mark in pairs(one) do
    if mark ~= "" and (other[name] or "") ~= "" and other[name] ~= mark then return false end
  end
  return true
end

-- The style of the list would put capitals into an address.
local KEEP_CASE = {
  Link = function(link)
    if link.classes:includes("uri") then link.content = { pandoc.Str(link.target) } end
    return pandoc.Span(link, { class = "nocase" })
  end,
}

return function(files)
  local entries, known = pandoc.List(), {}
  for _, file in ipairs(files) do
    local read, document = pcall(pandoc.read, mended(file.text):gsub("\\([A-Za-z]+)", SIGNS), "biblatex")
    if not read then refuse(file, "is not valid BibTeX: " .. tostring(document):gsub("\nstack traceback:.*", "")) end
    if #(document.meta.references or {}) == 0 and file.text:match("^[ \t\r\n]*[^ \t\r\n%%@]") then refuse(file, "holds no BibTeX entry") end
    for _, entry in ipairs(document.meta.references or {}) do
      local key = stringify(entry.id)
      for _, field in ipairs({ "doi", "url" }) do -- dblp escapes their underscores
        entry[field] = entry[field] and stringify(entry[field]):gsub("\\_", "_")
      end
      for field, value in pairs(entry) do
        if pandoc.utils.type(value) == "Inlines" then entry[field] = value:walk(KEEP_CASE) end
      end
      if not known[key] then
        entries:insert(entry)
        known[key] = marks(entry)
      elseif not same_work(known[key], marks(entry)) then
        refuse(file, "gives the key " .. key .. " to a second work")
      end
    end
  end
  return entries
end
