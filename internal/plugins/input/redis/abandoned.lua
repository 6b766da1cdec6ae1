-- Returns the name and the receipt of each claim that is overdue, or whose name starts with ARGV[1].
local claims, prefix = redis.call('zrange', KEYS[1], 0, -1, 'withscores'), ARGV[1]
local now = redis.call('time')
local reply = {}
for i = 1, #claims, 2 do
  local name, deadline = claims[i], claims[i + 1]
  local own = prefix ~= '' and string.sub(name, 1, #prefix) == prefix
  if own or tonumber(deadline) < now[1] * 1e6 + now[2] then
    table.insert(reply, name)
    table.insert(reply, deadline)
  end
end
return reply
