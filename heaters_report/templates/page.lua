-- Sets the numbered document for page.html.

local function flat(blocks) return pandoc.utils.blocks_to_inlines(blocks) end

local function numbered_caption(float, name)
  if float.attributes.number then
    local opening = pandoc.Inlines({ pandoc.Strong(name .. " " .. float.attributes.number .. "."), pandoc.Space() })
    float.caption = pandoc.Caption({ pandoc.Plain(opening .. flat(float.caption.long)) })
  end
  return float
end

local for_html = {
  Meta = function(meta)
    meta.pagetitle = pandoc.Inlines(pandoc.utils.stringify(meta.title or meta.name))
    return meta
  end,
  -- Pandoc knows a few macros that MathJax does not; the page then shows pandoc's MathML.
  Math = function(maths)
    local spare = pandoc.Math(maths.mathtype, (maths.text:gsub("\\tag(%b{})", "\\qquad(\\text%1)")))
    local mathml = pandoc.write(pandoc.Pandoc(pandoc.Plain(spare)), "html", { html_math_method = "mathml" })
    local unseen = "<template>" .. mathml:gsub("<annotation.-</annotation>", "") .. "</template>"
    return { maths, pandoc.RawInline("html", unseen) }
  end,
  Header = function(heading)
    if heading.attributes.number then
      heading.content = { pandoc.Span(heading.attributes.number, { class = "number" }), pandoc.Space() } .. heading.content
      heading.attributes.number = nil
    end
    return heading
  end,
  Figure = function(figure) return numbered_caption(figure, "Figure") end,
  Table = function(grid) return pandoc.Div(numbered_caption(grid, "Table"), { class = "scrolls" }) end,
  Div = function(div)
    if div.classes:includes("folded") then return pandoc.Div(div.content, { class = "folded" }) end
    if div.classes:includes("exercise") then return pandoc.Div(div.content, { class = "exercise" }) end
    if div.classes:includes("part") then return div.content end
  end,
}

-- Neighbouring cells share one fold, or one box of exercises.
local function joined(blocks)
  local result = pandoc.Blocks({})
  for _, block in ipairs(blocks) do
    local last, class = result[#result], block.t == "Div" and block.classes[1]
    if (class == "folded" or class == "exercise") and last and last.t == "Div" and last.classes[1] == class then
      last.content:extend(block.content)
    else
      result:insert(block)
    end
  end
  return result
end

local function folded(div)
  if not div.classes:includes("folded") then return nil end
  local opening = pandoc.RawBlock("html", "<details><summary>Code</summary>")
  return pandoc.Blocks(opening) .. div.content .. { pandoc.RawBlock("html", "</details>") }
end

return { for_html, { Blocks = joined }, { Div = folded } }
