-- The whole bibliography, with each key as a heading that a notebook can link to.

function Pandoc(document)
  local blocks = pandoc.Blocks({
    pandoc.Header(1, "References"),
    pandoc.Para("The builder writes this page from the project's BibTeX files."),
  })
  pandoc.utils.citeproc(document):walk({
    Div = function(entry)
      local key = entry.identifier:match("^ref%-(.+)")
      if key then blocks:extend({ pandoc.Header(4, key), table.unpack(entry.content) }) end
    end,
  })
  return pandoc.Pandoc(blocks)
end
