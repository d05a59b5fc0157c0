-- It is sent under a first line of flags. With none, a full Redis refuses it before it starts:
-- Lua never rolls back.
local record, users, index, feed, cohorts, positions, tokens, marks = unpack(KEYS)
local user, cohort, expected, token, stride, age, user_mark, cohort_mark = unpack(ARGV, 1, 8)
local entries_end = 11 + 2 * ARGV[9]
local appended_end = entries_end + ARGV[10]
local removed_end = appended_end + ARGV[11]
local time = redis.call('TIME')
local now = time[1] + time[2] / 1e6

-- A retry after a lost reply. Tokens are kept apart from the record, and for longer than any
-- retry, so that this holds even if the user has been written or erased since.
if redis.call('ZSCORE', tokens, token) then return 1 end

for _, erased in ipairs(redis.call('ZMSCORE', marks, user_mark, cohort_mark)) do
  if erased and tonumber(erased) > now - age then return 1 end
end

local held = redis.call('HMGET', record, '.version', '.index', '.feed')
if (held[1] or '') ~= expected then return 0 end

-- In chunks, here and below, because unpack cannot give more values than Lua's stack holds.
local entries = held[2] and cmsgpack.unpack(held[2]) or {}
for start = 12, entries_end, 1000 do
  local old, new = {}, {}
  for i = start, math.min(start + 999, entries_end), 2 do
    local slot, entry = ARGV[i], ARGV[i + 1]
    old[#old + 1], entries[slot] = entries[slot], entry
    new[#new + 1], new[#new + 2] = '0', entry
  end
  if old[1] then redis.call('ZREM', index, unpack(old)) end
  redis.call('ZADD', index, unpack(new))
end
if appended_end > entries_end then
  local own = held[3] and cmsgpack.unpack(held[3]) or {}
  local position = redis.call('ZRANGE', positions, -1, -1)[1] or 0
  for i = entries_end + 1, appended_end do
    position = position + stride
    redis.call('ZADD', positions, position, position)
    redis.call('ZADD', feed, position, ARGV[i])
    table.insert(own, position)
  end
  redis.call('HSET', record, '.feed', cmsgpack.pack(own))
end
for i = appended_end + 1, removed_end, 1000 do
  redis.call('HDEL', record, unpack(ARGV, i, math.min(i + 999, removed_end)))
end
for _, part in ipairs({'.version', token, '.index', cmsgpack.pack(entries)}) do
  ARGV[#ARGV + 1] = part
end
for i = removed_end + 1, #ARGV, 1000 do
  redis.call('HSET', record, unpack(ARGV, i, math.min(i + 999, #ARGV)))
end
if not held[1] then
  redis.call('SADD', users, user)
  redis.call('SADD', cohorts, cohort)
end

redis.call('ZADD', tokens, time[1], token)
if stride % 16 == 0 then redis.call('ZREMRANGEBYSCORE', tokens, '-inf', time[1] - 300) end
return 1
