-- Puts the items of a claim back at the head of the list, in their order, and returns their number.
-- With a receipt, it does so only if the claim has not been renewed since.
local list, claims, claim = KEYS[1], KEYS[2], KEYS[3]
if ARGV[1] ~= '' and tonumber(redis.call('zscore', claims, claim) or 0) ~= tonumber(ARGV[1]) then
  return 0
end
-- This changes nothing, but after it a server that is out of memory allows the moves.
redis.call('ltrim', claim, 0, -1)
local moved = 0
while redis.call('rpoplpush', claim, list) do
  moved = moved + 1
end
redis.call('zrem', claims, claim)
return moved
