-- Reads BibTeX files as one page, with each key as a heading that a notebook can link to.

package.path = pandoc.path.directory(PANDOC_SCRIPT_FILE) .. "/?.lua"
local bibliography = require("bibliography")

function Reader(input)
  local blocks = pandoc.Blocks({
    pandoc.Header(1, "References"),
    pandoc.Para("The builder writes this page from the project's BibTeX files."),
  })
  local everything = pandoc.read("---\nnocite: '@*'\n---")
  everything.meta.references = bibliography(pandoc.json.decode(tostring(input)))
  pandoc.utils.citeproc(everything):walk({
    Div = function(entry)
      local key = entry.identifier:match("^ref%-(.+)")
      if key then blocks:extend({ pandoc.Header(4, key), table.unpack(entry.content) }) end
    end,
  })
  return pandoc.Pandoc(blocks)
end
