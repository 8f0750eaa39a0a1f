-- Ordinary programs, one for each name in ordinary.test.js.
local function depth(n) return n == 0 and 0 or 1 + depth(n - 1) end

local cases = {
  ['hello'] = function() print('hello') end,
  ['args'] = function() print(table.concat(arg, '|')) end,
  ['env'] = function() print(os.getenv('GREETING')) end,
  ['unicode'] = function() print(utf8.len(io.read()), 'é€') end,
  ['large-input'] = function() local sum = 0 for n in io.lines(nil, 'n') do sum = sum + n end print(sum) end,
  ['large-output'] = function() for i = 0, 199999 do io.write(i, '\n') end end,
  ['echo'] = function() io.write(io.read('a')) end,
  ['no-input'] = function() print(io.read()) end,
  ['crlf-input'] = function() for line in io.lines() do print(#line) end end,
  ['stderr'] = function() print('out') io.stderr:write('err\n') end,
  ['exit-code'] = function() print('leaving') os.exit(3) end,
  ['uncaught'] = function() print('before') error('boom') end,
  ['crash'] = function() print('before') io.stdout:flush() os.execute('kill -SEGV $PPID') end,
  ['caught'] = function() print(pcall(error, 'bad', 0)) end,
  ['recursion'] = function() print(depth(150000)) end,
  ['threads'] = function() for n in coroutine.wrap(function() for i = 1, 8 do coroutine.yield(depth(i)) end end) do print(n) end end,
  ['sort'] = function() local all = {} for i = 1, 100000 do all[i] = i * 7919 % 100003 end table.sort(all) print(all[500]) end,
  ['map'] = function() local counts = {} for w in ('a b a c b a'):gmatch('%a') do counts[w] = (counts[w] or 0) + 1 end print(counts.a) end,
  ['integers'] = function() print(math.maxinteger + 1, -7 // 2, 1 << 62) end,
  ['floats'] = function() print(('%.6f'):format(math.sqrt(2)), 0.1 + 0.2) end,
  ['text'] = function() print(('a1b22c333'):gsub('%d+', '<%0>')) end,
  ['date'] = function() print(os.date('!%F %T', 1000000000)) end,
  ['random'] = function() math.randomseed(7) print(math.random(1000)) end,
  ['library'] = function() print(string.unpack('<i4', string.pack('<i4', -5)), load('return 6 * 7')()) end,
  ['files'] = function() io.open('note.txt', 'w'):write('kept'):close() print(io.open('note.txt'):read('a')) end,
  ['temporary-file'] = function() print(os.remove(os.tmpname())) end,
  ['subprocess'] = function() print(io.popen('echo child'):read('a'), os.execute('exit 2')) end,
  ['sleep'] = function() os.execute('sleep 0.02') print('woke') end,
  -- Lua has no sockets of its own, so this talks to a child through a pipe.
  ['loopback'] = function() local child = io.popen('cat', 'w') child:write('42\n') child:close() end,
  ['large-array'] = function() local all = {} for i = 1, 3000000 do all[i] = 2 end print(#all) end,
  ['at-exit'] = function() LAST = setmetatable({}, { __gc = function() print('last') end }) print('first') end,
}
cases[arg[1]]()
