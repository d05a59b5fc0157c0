#!lua flags=allow-oom
local record, users, index, feed = unpack(KEYS)
local held = redis.call('HMGET', record, '.index', '.feed')
for _, entry in ipairs(held[1] and cmsgpack.unpack(held[1]) or {}) do
  redis.call('ZREM', index, entry)
end
for _, position in ipairs(held[2] and cmsgpack.unpack(held[2]) or {}) do
  redis.call('ZREMRANGEBYSCORE', feed, position, position)
end
redis.call('SREM', users, ARGV[1])
return redis.call('UNLINK', record)
