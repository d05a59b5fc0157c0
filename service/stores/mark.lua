#!lua flags=allow-oom
local marks, mark, seconds = KEYS[1], ARGV[1], ARGV[2]
local time = redis.call('TIME')
redis.call('ZREMRANGEBYSCORE', marks, '-inf', time[1] - seconds)
redis.call('ZADD', marks, time[1] + time[2] / 1e6, mark)
return redis.call('EXPIRE', marks, seconds)
