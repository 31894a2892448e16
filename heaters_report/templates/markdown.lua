-- Markdown and HTML as Jupyter shows them, with the TeX put back that tex.py took out.
-- What a paper cannot hold is an error, to which the caller adds the cell's name.

local MARKDOWN = "commonmark+footnotes+pipe_tables+strikeout+task_lists+smart"
local HIDDEN = "\u{e000}(%x+)\u{e001}"

local function set(words)
  local members = {}
  for word in words:gmatch("%S+") do members[word] = true end
  return members
end

local TAGS = set([[a abbr b big blockquote br caption center cite code col colgroup dd del details div dl dt em
  figcaption figure font h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre q s samp small span strike strong style
  sub summary sup table tbody td tfoot th thead tr tt u ul var]])
local LIVE_TAGS = set("audio canvas embed iframe object svg video")
local PICTURES = { ["image/png"] = "png", ["image/jpeg"] = "jpg", ["image/gif"] = "gif", ["image/svg+xml"] = "svg" }

local function warn(part, message) io.stderr:write("Warning: ", part.place or "a solution", ": ", message, "\n") end
local function unhexed(hex) return string.char(tonumber(hex, 16)) end
local function decoded(text) return (text:gsub("%%(%x%x)", unhexed)) end
local function token(hex) return pandoc.json.decode((hex:gsub("..", unhexed))) end
local function as_typed(text) return (text:gsub(HIDDEN, function(hex) return token(hex).source end)) end

local with_tex
local known = {} -- the bibliography's keys, which the reader fills in

-- The text with each known key in braces, where pandoc lets it hold any sign.
local function with_keys_marked(brackets)
  return (brackets:gsub("([%s%[;(-])@([^%s,;%]]+)", function(before, word)
    for last = #word, 1, -1 do
      local key, rest = word:sub(1, last), word:sub(last + 1)
      if known[key] and (rest:match("^%p*$") or rest == "'s") then return before .. "@{" .. key .. "}" .. rest end
    end
  end))
end

local function citation(found)
  local read = found.cite and pandoc.read(found.source, "latex")
    or pandoc.read(with_keys_marked(found.brackets), "markdown-raw_html-raw_tex")
  local inlines, cites = pandoc.utils.blocks_to_inlines(read.blocks), 0
  inlines = inlines:walk({
    Cite = function(cite)
      cites = cites + 1
      return pandoc.Cite(found.source, cite.citations)
    end,
  })
  if cites > 1 then error("in " .. found.source .. ", put a semicolon before each further work", 0) end
  return inlines:walk(with_tex)
end

-- Brackets with no known key, as in [thanks to @someone], go back into the Markdown, where they may even be a link.
-- If they hold nothing but keys, those are mistakes.
local function without_false_citations(text, part)
  return (text:gsub(HIDDEN, function(hex)
    local found = token(hex)
    if not found.brackets or with_keys_marked(found.brackets):find("@{") then return nil end
    if found.source:gsub("@%w[^%s,;%]]*", ""):match("^%[[%s;]*%]$") then return nil end
    warn(part, found.source .. " names no key of the bibliography, so it is no citation")
    return found.brackets
  end))
end

local function restored(found)
  if found.tex then return { pandoc.Math(found.display and "DisplayMath" or "InlineMath", found.tex) } end
  if found.cite or found.brackets then return citation(found) end
  error(found.source .. " is TeX outside maths: put it between dollars, or in backticks to print it", 0)
end

local function retyped(code)
  code.text = as_typed(code.text)
  return code
end

with_tex = {
  traverse = "topdown",
  Code = retyped,
  CodeBlock = retyped,
  Link = function(link)
    link.target, link.title = as_typed(link.target), as_typed(link.title)
    return link
  end,
  Str = function(word)
    if not word.text:find(HIDDEN) then return nil end
    local pieces = pandoc.Inlines({})
    local rest = word.text:gsub("(.-)" .. HIDDEN, function(before, hex)
      pieces:extend(pandoc.Inlines(before) .. restored(token(hex)))
      return ""
    end)
    return pieces .. pandoc.Inlines(rest), false
  end,
}

-- A picture's name depends only on its bytes.
local function kept(bytes, kind, extension)
  local file = "picture-" .. pandoc.utils.sha1(bytes) .. "." .. extension
  pandoc.mediabag.insert(file, kind, bytes)
  return file
end

local function picture(address, width, description, part)
  local name = address:match("^data:") and "in this cell" or address
  local attached = address:match("^attachment:(.*)")
  if attached then
    address = (part.attachments or {})[decoded(attached)]
    if not address then error("the picture " .. name .. " is missing: a .py file keeps no attachments", 0) end
  elseif address:match("^%a[%w+.-]+://") or address:match("^//") then
    warn(part, "a build downloads nothing, so the picture " .. name .. " became a link. To show it, save it beside the notebook.")
    local words = #description > 0 and pandoc.Inlines("Picture: ") .. description or pandoc.Inlines(address)
    return pandoc.Link(words, (address:gsub("^//", "https://")))
  elseif not address:match("^data:") and pandoc.path.is_relative(address) then
    address = pandoc.path.directory(part.notebook or ""):gsub("[%%#?]", function(sign)
      return ("%%%02x"):format(sign:byte())
    end) .. "/" .. address
  end
  local found, kind, bytes = pcall(pandoc.mediabag.fetch, address)
  if not found then error("the picture " .. name .. " cannot be read", 0) end
  if not PICTURES[kind] then error("the picture " .. name .. " is not PNG, JPEG, GIF or SVG", 0) end
  local printed = part.pdf and kept(select(2, pandoc.mediabag.fetch(part.pdf)), "application/pdf", "pdf")
  local attributes = { width = (width or ""):match("^[%d.]+%%?"), printed = printed }
  return pandoc.Image(description, kept(bytes, kind, PICTURES[kind]), "", attributes)
end

-- What HTML says stays; how it is styled does not.
local function from_html(page)
  local plain = page:gsub("<style.-</style>", ""):gsub("<details.->", '<div data-fold="details">'):gsub("</details>", "</div>")
  plain = plain:gsub("<summary.->(.-)</summary>", '<div data-fold="summary"><p><b>%1</b></p></div>')
  return pandoc.read(plain, "html-auto_identifiers").blocks:walk({
    Div = function(div)
      if div.attributes.fold then return pandoc.Div(div.content, { class = div.attributes.fold }) end
      local label = div.identifier ~= "" and pandoc.Plain(pandoc.Span({}, { id = div.identifier, class = "label" }))
      return pandoc.Blocks(label or {}) .. div.content
    end,
    Figure = function(figure) return figure.content .. figure.caption.long end,
    Table = function(grid)
      grid.attr = pandoc.Attr()
      return grid
    end,
    Span = function(span)
      if span.identifier ~= "" then return { pandoc.Span({}, { id = span.identifier, class = "label" }) } .. span.content end
      return span.classes:includes("mark") and span or span.content
    end,
  })
end

local function finished(blocks, part)
  return blocks:walk(with_tex):walk({
    Image = function(image) return picture(as_typed(image.src), image.attributes.width, image.caption, part) end,
    Link = function(link) -- around a picture on the web, as a badge is
      link.content = link.content:walk({ Link = function(inner) return inner.content end })
      return link
    end,
  })
end

local function blocks(text, part)
  local has_html = false
  -- A tag that is not HTML's, as in "a <name>" or "a<b and c>d", is text.
  local function sorted(raw)
    local label = raw.text:match('^<a id="([%w-]+)">$')
    if label then return pandoc.Span({}, { id = label, class = "label" }) end
    if raw.text:match("^<!%-%-.*%-%->%s*$") then return {} end
    if raw.t == "RawInline" and raw.text:match("^<%w+%s+[^=]*%w>$") then return pandoc.Str(raw.text) end
    for tag in raw.text:lower():gmatch("</?(%w+)") do
      if LIVE_TAGS[tag] then error("a paper cannot hold <" .. tag .. ">: show a picture instead", 0) end
      if not TAGS[tag] then return raw.t == "RawBlock" and pandoc.Para(raw.text) or pandoc.Str(raw.text) end
    end
    has_html = has_html or raw.text ~= "</a>"
  end
  local read = pandoc.read(without_false_citations(text, part) .. "\n", MARKDOWN).blocks:walk({ RawInline = sorted, RawBlock = sorted })
  if has_html then
    read = from_html(pandoc.write(pandoc.Pandoc(read), "html", { wrap_text = "none", highlight_method = "none" }))
  end
  return finished(read:walk({ RawInline = function() return {} end }), part)
end

return {
  blocks = blocks,
  decoded = decoded,
  known = known,
  picture = picture,
  html = function(page, part) return finished(from_html(page), part) end,
  -- The tag, which is dropped, keeps a caption that starts with "1." from being a list.
  inlines = function(text, part) return pandoc.utils.blocks_to_inlines(blocks("</a>" .. text, part)) end,
}
