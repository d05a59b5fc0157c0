#!lua flags=allow-oom
local record, users, index, feed, cohorts = unpack(KEYS)
local user, cohort, expected = unpack(ARGV)
local held = redis.call('HMGET', record, '.version', '.index', '.feed')
if not held[1] then return 1 end
if expected and expected ~= held[1] then return 0 end

for _, entry in pairs(cmsgpack.unpack(held[2])) do
  redis.call('ZREM', index, entry)
end
for _, position in ipairs(held[3] and cmsgpack.unpack(held[3]) or {}) do
  redis.call('ZREMRANGEBYSCORE', feed, position, position)
end
redis.call('UNLINK', record)
redis.call('SREM', users, user)
if redis.call('EXISTS', users) == 0 then redis.call('SREM', cohorts, cohort) end
return 1
