-- Releases the oldest items of a claim, adds to it from the head of the list, and renews it.
-- Returns the claim's new deadline, or '' if it is empty, and then the items that it gained.
local list, claims, claim = KEYS[1], KEYS[2], KEYS[3]
local receipt, release, count = ARGV[1], ARGV[2], tonumber(ARGV[3])
local room, longest, timeout = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
if redis.replicate_commands then redis.replicate_commands() end

-- Every step raises the deadline, so it shows whether the caller has seen the latest one.
local deadline = tonumber(redis.call('zscore', claims, claim) or 0)
if deadline ~= (tonumber(receipt) or 0) then
  return redis.error_reply('STALECLAIM the items in flight are not those that were claimed')
end

local items = {}
if count > 0 then
  for i, item in ipairs(redis.call('lrange', list, 0, count - 1)) do
    if room <= 0 then break end
    items[i] = item
    room = room - #item
  end
end

-- A server that is out of memory lets a script add data once it has written, so this write is first.
redis.call('ltrim', claim, release, -1)
if #items == 0 and redis.call('llen', claim) == 0 then
  redis.call('zrem', claims, claim)
  return {''}
end

-- A script that fails is not undone, so the items leave the list last.
local now = redis.call('time')
local reply = {string.format('%.0f', math.max(now[1] * 1e6 + now[2] + timeout, deadline + 1))}
redis.call('zadd', claims, reply[1], claim)
for first = 1, #items, 1000 do
  redis.call('rpush', claim, unpack(items, first, math.min(first + 999, #items)))
end
redis.call('ltrim', list, #items, -1)

for i, item in ipairs(items) do
  reply[i + 1] = #item > longest and string.sub(item, 1, longest) or item
end
return reply
