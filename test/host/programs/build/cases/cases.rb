# Ordinary programs, one for each name in ordinary.test.js.
def depth(n) = n.zero? ? 0 : 1 + depth(n - 1)

case ARGV[0]
when 'hello' then puts 'hello'
when 'args' then puts ARGV.join('|')
when 'env' then puts ENV['GREETING']
when 'unicode' then puts "#{$stdin.gets.upcase} é€"
when 'large-input' then p $stdin.each_line.sum(&:to_i)
when 'large-output' then 200_000.times { |i| puts i }
when 'echo' then IO.copy_stream($stdin, $stdout)
when 'no-input' then p $stdin.gets
when 'crlf-input' then p $stdin.readlines(chomp: true)
when 'stderr' then puts 'out'; warn 'err'
when 'exit-code' then puts 'leaving'; exit 3
when 'uncaught' then puts 'before'; raise 'boom'
when 'crash' then puts 'before'; $stdout.flush; Process.kill('KILL', Process.pid)
when 'caught' then puts((Integer('x') rescue $!.message))
when 'recursion' then p depth(5000)
when 'threads' then p (1..8).map { |n| Thread.new { depth(n * 100) } }.sum(&:value), [1, 2].each.next
when 'sort' then p (0...100_000).map { |i| i * 7919 % 100_003 }.sort[500]
when 'map' then require 'json'; puts %w[a b a c b a].tally.to_json
when 'integers' then p 2**200, -7 / 2, Rational(3, 6)
when 'floats' then printf "%.6f %s\n", Math.sqrt(2), 0.1 + 0.2
when 'text' then puts 'a1b22c333'.gsub(/\d+/) { "<#{$&}>" }
when 'date' then require 'date'; puts Time.at(1_000_000_000).utc.to_date.next_month
when 'random' then require 'securerandom'; p Random.new(7).rand(1000), SecureRandom.hex.size
when 'library' then require 'digest'; require 'set'; p Digest::SHA256.hexdigest('abc'), Set[1, 1].size
when 'files' then File.write('note.txt', 'kept'); puts File.read('note.txt')
when 'temporary-file' then require 'tempfile'; p Tempfile.create { |file| file.write('abc') }
when 'subprocess' then puts `echo child`; p Process.wait2(fork { exit 2 })[1].exitstatus
when 'sleep' then sleep 0.02; puts 'woke'
when 'loopback'
  require 'socket'
  server = TCPServer.new('127.0.0.1', 0)
  TCPSocket.open('127.0.0.1', server.addr[1]) { |client| client.puts 42 }
  puts server.accept.gets
when 'large-array' then p Array.new(5_000_000, 2).sum
when 'at-exit' then at_exit { puts 'last' }; puts 'first'
end
