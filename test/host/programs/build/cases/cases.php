<?php
// Ordinary programs, one for each name in ordinary.test.js.
function depth($n) { return $n == 0 ? 0 : 1 + depth($n - 1); }

switch ($argv[1]) {
  case 'hello': echo "hello\n"; break;
  case 'args': echo implode('|', array_slice($argv, 1)); break;
  case 'env': echo getenv('GREETING'); break;
  case 'unicode': echo preg_match_all('/./u', fgets(STDIN)), ' é€'; break;
  case 'large-input': for ($sum = 0; fscanf(STDIN, '%d', $n) == 1;) $sum += $n; echo $sum; break;
  case 'large-output': echo implode("\n", range(0, 199999)); break;
  case 'echo': echo file_get_contents('php://stdin'); break;
  case 'no-input': var_dump(fgets(STDIN)); break;
  case 'crlf-input': echo json_encode(file('php://stdin', FILE_IGNORE_NEW_LINES)); break;
  case 'stderr': echo "out\n"; fwrite(STDERR, "err\n"); break;
  case 'exit-code': echo "leaving\n"; exit(3);
  case 'uncaught': ini_set('display_errors', 'stderr'); echo "before\n"; throw new Exception('boom');
  case 'crash': echo "before\n"; exec('kill -KILL ' . getmypid()); sleep(5); break;
  case 'caught': try { intdiv(1, 0); } catch (DivisionByZeroError $error) { echo $error->getMessage(); } break;
  case 'recursion': echo depth(500000); break;
  case 'threads': $fiber = new Fiber(fn() => Fiber::suspend(depth(100))); echo $fiber->start(); break;
  case 'sort': $all = array_map(fn($i) => $i * 7919 % 100003, range(0, 99999)); sort($all); echo $all[500]; break;
  case 'map': echo json_encode(array_count_values(explode(' ', 'a b a c b a'))); break;
  case 'integers': var_dump(PHP_INT_MAX + 1, intdiv(-7, 2)); break;
  case 'floats': printf("%.6f %s\n", sqrt(2), 0.1 + 0.2); break;
  case 'text': echo preg_replace('/\d+/', '<$0>', 'a1b22c333'); var_dump(ctype_digit('123')); break;
  case 'date': echo (new DateTime('@1000000000'))->setTimezone(new DateTimeZone('Asia/Tokyo'))->format('c'); break;
  case 'random': mt_srand(7); echo mt_rand(0, 999), ' ', strlen(random_bytes(8)); break;
  case 'library': echo hash('sha256', 'abc'), ' ', implode(' ', get_loaded_extensions()); break;
  case 'files': file_put_contents('note.txt', 'kept'); readfile('note.txt'); break;
  case 'temporary-file': echo fwrite(tmpfile(), 'abc'); break;
  case 'subprocess': echo shell_exec('echo child'); break;
  case 'sleep': usleep(20000); echo 'woke'; break;
  case 'loopback':
    $server = stream_socket_server('tcp://127.0.0.1:0');
    fwrite(stream_socket_client('tcp://' . stream_socket_get_name($server, false)), "42\n");
    echo fgets(stream_socket_accept($server));
    break;
  case 'large-array': echo array_sum(array_fill(0, 3000000, 2)); break;
  case 'at-exit': register_shutdown_function(fn() => print('last')); echo "first\n"; break;
}
