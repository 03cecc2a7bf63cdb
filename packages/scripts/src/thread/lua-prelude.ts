/** Builds `g`, runs the script, and returns its Answer as JSON. */
export const PRELUDE = String.raw`
local host = host
_G.host = nil
local ARRAY, NULL = {}, setmetatable({}, { __tostring = function() return 'null' end })
local function array(items) return setmetatable(items or {}, ARRAY) end

local LONG = { __tostring = function(long) return long.digits end }
local function nearest(value)
  if getmetatable(value) ~= LONG then return value end
  if not value.digits:find('[.eE]') then error(value.digits .. ' is beyond the integers that Lua computes with', 3) end
  return tonumber(value.digits)
end
for name, sign in pairs { add = '+', sub = '-', mul = '*', div = '/', idiv = '//', mod = '%', pow = '^', lt = '<', le = '<=' } do
  LONG['__' .. name] = load('local n = ... return function(a, b) return n(a)' .. sign .. 'n(b) end')(nearest)
end
-- Lua's own functions take a long fraction for the nearest float.
local function takingLong(own)
  return function(...)
    local args = table.pack(...)
    for at = 1, args.n do args[at] = nearest(args[at]) end
    return own(table.unpack(args, 1, args.n))
  end
end
local format, toNumber = string.format, tonumber
local function digitsOf(value) if getmetatable(value) == LONG then return value.digits end return value end
local function formatLong(pattern, ...)
  local args, at = table.pack(...), 0
  for kind in tostring(pattern):gmatch('%%[-+ #%d.]*(.)') do
    if kind ~= '%' then
      at = at + 1
      args[at] = (kind:find('[sq]') and digitsOf or nearest)(args[at])
    end
  end
  return format(pattern, table.unpack(args, 1, args.n))
end
local isAdapted = false
local function adapt()
  if isAdapted then return end
  isAdapted = true
  for name, own in pairs(math) do
    if type(own) == 'function' and name ~= 'type' then math[name] = takingLong(own) end
  end
  string.format, tonumber = formatLong, function(value, ...) return toNumber(nearest(value), ...) end
end
local function long(digits)
  adapt()
  return setmetatable({ digits = digits }, LONG)
end
function LONG.__unm(a) return long((('-' .. a.digits):gsub('^%-%-', ''))) end
function LONG.__eq(a, b) return a.digits == b.digits end
function LONG.__concat(a, b) return tostring(a) .. tostring(b) end

local function shortest(float)
  for digits = 15, 17 do
    local text = ('%.' .. digits .. 'g'):format(float)
    if digits == 17 or tonumber(text) == float then return text end
  end
end

local function quote(text)
  if not utf8.len(text) then error('text that is not UTF-8 cannot be passed on', 0) end
  return '"' .. text:gsub('[\0-\31"\\]', function(mark) return ('\\u%04x'):format(mark:byte()) end) .. '"'
end

local function encode(value, depth)
  local kind = type(value)
  if value == nil or value == NULL then return 'null' end
  if kind == 'string' then return quote(value) end
  if kind == 'boolean' or math.type(value) == 'integer' then return tostring(value) end
  if kind == 'number' then return value - value == 0 and shortest(value) or 'null' end
  if getmetatable(value) == LONG then return value.digits end
  if kind ~= 'table' then error('a ' .. kind .. ' cannot be passed on as JSON', 0) end
  if depth > 100 then error('a table holds itself, or is nested more than 100 deep', 0) end
  local keys, parts, isList = {}, {}, true
  for key in pairs(value) do keys[#keys + 1] = key end
  for at = 1, #keys do isList = isList and value[at] ~= nil end
  if isList and (#keys > 0 or getmetatable(value) == ARRAY) then
    for at = 1, #keys do parts[at] = encode(value[at], depth + 1) end
    return '[' .. table.concat(parts, ',') .. ']'
  end
  table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
  for at, key in ipairs(keys) do parts[at] = quote(tostring(key)) .. ':' .. encode(value[key], depth + 1) end
  return '{' .. table.concat(parts, ',') .. '}'
end

local function ask(kind, value, name)
  return assert(load('return ' .. host(kind, encode(value, 0), name or ''), '=data', 't', { A = array, N = NULL, X = long }))()
end

local job = ask('job')
local FAILURE = {
  __tostring = function(failure) return failure.message end,
  __concat = function(a, b) return tostring(a) .. tostring(b) end,
}

g = { input = job.input, trigger = job.trigger, null = NULL, array = array }
for _, call in ipairs(job.calls) do
  local owner = g
  for part in call.name:gmatch('([^.]+)%.') do
    owner[part] = owner[part] or {}
    owner = owner[part]
  end
  owner[call.name:match('[^.]+$')] = function(...)
    local args = array { ... }
    for at = 1, select('#', ...) do
      if args[at] == nil then args[at] = NULL end
    end
    local answer = ask('call', args, call.name)
    if answer.failure then error(setmetatable(answer.failure, FAILURE)) end
    return answer.value
  end
end

function print(...)
  local parts = table.pack(...)
  for at = 1, parts.n do parts[at] = tostring(parts[at]) end
  ask('print', table.concat(parts, '\t'))
end

function os.exit() error('a script ends by returning, not by os.exit', 2) end

local function compile(file, source)
  local chunk, fault = load((source:gsub('^#', '--')), '@' .. file, 't')
  return chunk or error(fault, 0)
end

package.searchers = {
  package.searchers[1],
  function(name)
    local found = ask('find', nil, name)
    return found.missing or compile(found.file, found.source), found.file
  end,
}

local function place()
  for level = 2, 200 do
    local frame = debug.getinfo(level, 'Sl')
    if not frame then break end
    if frame.source:sub(1, 1) == '@' then return frame.source:sub(2) .. ':' .. frame.currentline end
  end
  return job.path
end

local function explain(thrown)
  local fields = type(thrown) == 'table' and thrown or {}
  local message = tostring(fields.message or thrown)
  if not utf8.len(message) then message = message:gsub('[\128-\255]', '?') end
  if not message:find('^[^\n]-%.lua:%d+:') then message = place() .. ': ' .. message end
  local code = type(fields.code) == 'string' and fields.code or 'script'
  return { code = code, message = message, isPermanent = fields.isPermanent == true or fields.retryable == false }
end

local isDone, outcome = xpcall(function()
  local result = compile(job.path, job.source)()
  local main = rawget(_G, 'main')
  if type(main) == 'function' then result = main(job.input) end
  return encode(result, 0)
end, explain)
if isDone then return encode({ json = outcome }, 0) end
-- Lua calls no handler when it is out of memory.
if type(outcome) ~= 'table' then outcome = { code = 'limit', message = job.path .. ': ' .. outcome, isPermanent = true } end
return encode({ failure = outcome }, 0)
`;
