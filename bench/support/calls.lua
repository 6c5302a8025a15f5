-- For wrk: tool calls with random keys, each reply checked against the key in its JSON-RPC id.
-- Arguments: the call's params with KEY for the key, the rows that it gives (1 or 50), the number of
-- people, the number of organisations, and a file with a bearer token for each organisation, if any.
local params, rows, people, organisations
local heads = {}
local threads = {}
right, wrong, sample = 0, 0, ""

function setup(thread)
  table.insert(threads, thread)
end

local function head(extra)
  return "POST " .. wrk.path .. " HTTP/1.1\r\nHost: " .. wrk.host .. ":" .. wrk.port ..
    "\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n" ..
    "MCP-Protocol-Version: 2025-06-18\r\n" .. extra .. "Content-Length: "
end

function init(args)
  params = { args[1]:match("^(.*)KEY(.*)$") }
  rows, people, organisations = tonumber(args[2]), tonumber(args[3]), tonumber(args[4])
  if args[5] then
    for token in io.lines(args[5]) do table.insert(heads, head("Authorization: Bearer " .. token .. "\r\n")) end
  else
    heads[1] = head("")
  end
end

function request()
  local key = math.random(rows == 1 and people or organisations)
  local body = '{"jsonrpc":"2.0","id":' .. key .. ',"method":"tools/call","params":' ..
    params[1] .. key .. params[2] .. "}"
  return heads[(key - 1) % #heads + 1] .. #body .. "\r\n\r\n" .. body
end

function response(status, _, body)
  local key = tonumber(body:match('^{"jsonrpc":"2.0","id":(%d+)'))
  local function has(row)
    return body:find("p" .. (key + row * organisations) .. "@example.org", 1, true)
  end
  if status == 200 and key and has(0) and has(rows - 1) and not has(rows) then
    right = right + 1
  else
    wrong, sample = wrong + 1, status .. " " .. body:sub(1, 300)
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("result %d %d %d %d %s", threads[1]:get("right"), failed, summary.duration,
    latency:percentile(99), threads[1]:get("sample")))
end
