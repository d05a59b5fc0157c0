#!lua
-- The first line has a full Redis refuse the script before it starts: Lua never rolls back.
local record, users, index, feed, feed_end, tokens = unpack(KEYS)
local user, expected, token = ARGV[1], ARGV[2], ARGV[3]
local entries_end = 5 + ARGV[4]
local appended_end = entries_end + ARGV[5]

-- A retry after a lost reply. Tokens are kept apart from the record, and for longer than any
-- retry, so that this holds even if the user has been written or erased since.
if redis.call('ZSCORE', tokens, token) then return 1 end

local held = redis.call('HMGET', record, '.version', '.index', '.feed')
if (held[1] or '') ~= expected then return 0 end

for _, entry in ipairs(held[2] and cmsgpack.unpack(held[2]) or {}) do
  redis.call('ZREM', index, entry)
end
local entries = {}
for i = 6, entries_end do
  redis.call('ZADD', index, 0, ARGV[i])
  table.insert(entries, ARGV[i])
end
local positions = held[3] and cmsgpack.unpack(held[3]) or {}
for i = entries_end + 1, appended_end do
  local position = redis.call('INCR', feed_end)
  redis.call('ZADD', feed, position, ARGV[i])
  table.insert(positions, position)
end
-- In chunks, because unpack cannot give more values than Lua's stack holds.
for i = appended_end + 1, #ARGV, 1000 do
  redis.call('HSET', record, unpack(ARGV, i, math.min(i + 999, #ARGV)))
end
redis.call('HSET', record,
  '.version', token, '.index', cmsgpack.pack(entries), '.feed', cmsgpack.pack(positions))
if not held[1] then redis.call('SADD', users, user) end

local now = redis.call('TIME')[1]
redis.call('ZADD', tokens, now, token)
redis.call('ZREMRANGEBYSCORE', tokens, '-inf', now - 300)
return 1
