-- Edits main.leia as a user would, and writes what it saw to seen.json.

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 10), "timed out waiting for " .. what)
end

local function session()
  local seen = {}
  vim.cmd.edit("main.leia")
  wait_for("diagnostics", function() return #vim.diagnostic.get(0) > 0 end)
  local fault = vim.diagnostic.get(0)[1]
  seen.fault = vim.api.nvim_buf_get_text(0, fault.lnum, fault.col, fault.end_lnum, fault.end_col, {})[1]

  vim.api.nvim_win_set_cursor(0, { fault.lnum + 1, fault.col })
  vim.lsp.buf.code_action({ apply = true, context = { only = { "quickfix" } } })
  wait_for("the quick fix", function() return #vim.diagnostic.get(0) == 0 end)

  vim.fn.search("texts\\.\\zssystem")
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local place = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local items = client:request_sync("textDocument/completion", place, 60000, 0).result
  seen.completions = vim.tbl_map(function(item) return item.label end, items)

  vim.lsp.buf.rename("rules")
  wait_for("the rename", function() return vim.fn.search("texts\\.rules", "nw") > 0 end)
  vim.lsp.buf.format({ timeout_ms = 60000 })
  vim.cmd.wall()

  vim.cmd.edit("ask.lmai")
  wait_for("lmai's diagnostics", function() return #vim.diagnostic.get(0) > 0 end)
  seen.lmai = vim.diagnostic.get(0)[1].code
  vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
end

local ok, failure = pcall(session)
if not ok then io.stderr:write(tostring(failure)) end
vim.cmd(ok and "qall!" or "cquit")
