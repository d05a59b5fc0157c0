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

local entries = held[2] and cmsgpack.unpack(held[2]) or {}
for i = 12, entries_end, 2 do
  local slot, entry = ARGV[i], ARGV[i + 1]
  if entries[slot] then redis.call('ZREM', index, entries[slot]) end
  redis.call('ZADD', index, 0, entry)
  entries[slot] = entry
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
-- In chunks, because unpack cannot give more values than Lua's stack holds.
for i = appended_end + 1, removed_end, 1000 do
  redis.call('HDEL', record, unpack(ARGV, i, math.min(i + 999, removed_end)))
end
for i = removed_end + 1, #ARGV, 1000 do
  redis.call('HSET', record, unpack(ARGV, i, math.min(i + 999, #ARGV)))
end
redis.call('HSET', record, '.version', token, '.index', cmsgpack.pack(entries))
if not held[1] then
  redis.call('SADD', users, user)
  redis.call('SADD', cohorts, cohort)
end

redis.call('ZADD', tokens, time[1], token)
redis.call('ZREMRANGEBYSCORE', tokens, '-inf', time[1] - 300)
return 1
