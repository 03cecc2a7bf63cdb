import { type BackendFactory, createRedisBackend, type RedisQueueBackend } from 'bullmq';
import { Moves } from './moves.ts';

const COMMAND = 'stepwellMoveJobs';
const KEYS = ['wait', 'prioritized', 'pc', 'active', 'marker', 'meta'] as const;

/** It keeps to the layout of BullMQ's own scripts, for which the token "0" takes no lock. It gives each taken job's id and data. */
const LUA = `
local call = redis.call
local wait, prioritized, counter, active, marker, meta = unpack(KEYS)
local prefix, now, moves = ARGV[1], ARGV[2], cjson.decode(ARGV[3])

local plain, ranked = {}, {}
for _, job in ipairs(moves.added) do
  local key, priority = prefix .. job.id, string.format("%d", job.priority)
  if call("EXISTS", key) == 0 then
    call("HSET", key, "name", "task", "data", job.data, "timestamp", now, "priority", priority)
    if job.priority == 0 then plain[#plain + 1] = job.id else
      ranked[#ranked + 1] = string.format("%d", job.priority * 0x100000000 + call("INCR", counter) % 0x100000000)
      ranked[#ranked + 1] = job.id
    end
  end
end
if #plain > 0 then call("LPUSH", wait, unpack(plain)) end
if #ranked > 0 then call("ZADD", prioritized, unpack(ranked)) end

local gone = {}
for _, job in ipairs(moves.done) do
  local key = prefix .. job.id
  local isHeld = job.token == "0" or call("GET", key .. ":lock") == job.token
  if isHeld and call("LREM", active, "-1", job.id) == 1 then
    gone[#gone + 1] = key
    if job.token ~= "0" then gone[#gone + 1] = key .. ":lock" end
  end
end
if #gone > 0 then call("DEL", unpack(gone)) end

local wanted, first, ids, taken = #moves.tokens, {}, {}, {}
if wanted > 0 and call("HEXISTS", meta, "paused") == 1 then wanted = 0 end
if wanted > 0 then
  local oldest = call("LRANGE", wait, -wanted, "-1")
  if #oldest > 0 then call("LTRIM", wait, "0", -#oldest - 1) end
  for at = #oldest, 1, -1 do first[#first + 1] = oldest[at] end
end
if #first < wanted then
  local best = call("ZPOPMIN", prioritized, wanted - #first)
  for at = 1, #best, 2 do first[#first + 1] = best[at] end
  if #first < wanted then call("DEL", counter) end
end
for _, id in ipairs(first) do
  -- Redis may have evicted the job.
  local data = call("HGET", prefix .. id, "data")
  if data then
    ids[#ids + 1] = id
    taken[#ids] = {id = id, data = data}
    local token = moves.tokens[#ids]
    if token ~= "0" then call("SET", prefix .. id .. ":lock", token, "PX", moves.lockMs) end
  end
end
if #ids > 0 then call("LPUSH", active, unpack(ids)) end

-- The marker wakes one waiting worker, which puts it back for the next.
if (#plain + #ranked + #first > 0) and call("EXISTS", wait, prioritized) > 0 then call("ZADD", marker, "0", "0") end
return #taken > 0 and cjson.encode(taken) or "[]"`;

export const redisMoves: BackendFactory<RedisQueueBackend> = (...given) => {
  const backend = createRedisBackend(...given);
  const keys = [...KEYS.map((name) => backend.toKey(name)), backend.toKey('')];
  return new Moves(async (moves) => {
    const client = await backend.client;
    if (!(COMMAND in client)) client.defineCommand(COMMAND, { lua: LUA, numberOfKeys: KEYS.length });
    return JSON.parse(await client.runCommand(COMMAND, [...keys, Date.now(), JSON.stringify(moves)]));
  }).takeOver(backend);
};
