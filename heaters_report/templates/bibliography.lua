-- The entries of BibTeX files, each given as its name and text.

local stringify = pandoc.utils.stringify

-- Reference managers write these, and pandoc does not know them.
local SIGNS = { textendash = "–", textemdash = "—", textbar = "|", textunderscore = "\\_", relax = "" }

local function refuse(file, reason)
  io.stderr:write("The bibliography ", file.name, " ", reason, "\n")
  os.exit(1)
end

return function(files)
  local entries, known = pandoc.List(), {}
  for _, file in ipairs(files) do
    local read, document = pcall(pandoc.read, file.text:gsub("\\(%a+)", SIGNS), "biblatex")
    if not read then refuse(file, "is not valid BibTeX: " .. tostring(document):gsub("\nstack traceback:.*", "")) end
    if #(document.meta.references or {}) == 0 and file.text:match("^%s*[^%s%%@]") then refuse(file, "holds no BibTeX entry") end
    for _, entry in ipairs(document.meta.references or {}) do
      local key, title = stringify(entry.id), stringify(entry.title or "")
      for _, field in ipairs({ "doi", "url" }) do -- dblp escapes their underscores
        entry[field] = entry[field] and stringify(entry[field]):gsub("\\_", "_")
      end
      if not known[key] then
        entries:insert(entry)
      elseif known[key]:lower() ~= title:lower() then
        refuse(file, "gives the key " .. key .. " to a second work")
      end
      known[key] = title
    end
  end
  return entries
end
